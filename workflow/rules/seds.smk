# From a photometric catalogue to each galaxy's true fluxes in the survey's bands.

GALAXY_SOURCES = SOURCES["galaxies"]
CATALOG = GALAXIES.catalog
SURVEY = GALAXIES.survey
LIBRARY = GALAXIES.seds.library
CATALOG_PASSBANDS = GALAXY_SOURCES.resolve_paths(GALAXIES.catalog_passband_files)
SURVEY_PASSBANDS = GALAXY_SOURCES.resolve_paths(SURVEY.passband_files)


rule ingest_library:
    """Templates with dust and emission lines, and the IGM, on one wavelength grid."""
    input:
        templates=GALAXY_SOURCES.resolve_paths(LIBRARY.templates),
        dust=GALAXY_SOURCES.resolve_paths(LIBRARY.dust_files),
        igm=GALAXY_SOURCES.resolve_paths(LIBRARY.igm_files),
    output:
        RUN / "galaxies/library.h5",
    log:
        RUN / "logs/ingest_library.log",
    benchmark:
        RUN / "benchmarks/ingest_library.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10),
    params:
        **bind_step(
            "ingest_library",
            dust_template_ranges=LIBRARY.dust_template_ranges,
            igm_step=LIBRARY.igm.step,
            **select_settings(GALAXIES.seds, "ebv", "lyman_alpha_escape"),
        ),
    shell:
        STEP_SHELL


if CATALOG.format == "eazy":

    rule ingest_catalog:
        """Synthetic photometry from the spectra of EAZY runs."""
        input:
            runs=GALAXY_SOURCES.resolve_paths(GALAXIES.catalog_files),
            library=rules.ingest_library.output,
            passbands=CATALOG_PASSBANDS,
        output:
            RUN / "galaxies/catalog.h5",
        log:
            RUN / "logs/ingest_catalog.log",
        benchmark:
            RUN / "benchmarks/ingest_catalog.tsv"
        conda:
            CPU_ENV
        resources:
            mem_mb=scale_memory(1500, 5000),
            runtime=scale_runtime(10, 10),
        params:
            **bind_step(
                "ingest_eazy",
                bands=list(CATALOG.bands),
                cuts=GALAXIES.cuts,
                **select_settings(CATALOG, "error_fraction", "error_floor"),
            ),
        shell:
            STEP_SHELL

else:

    rule ingest_catalog:
        """Total fluxes and redshifts of the galaxies that pass the area and quality cuts."""
        input:
            tables=GALAXY_SOURCES.resolve_paths(GALAXIES.catalog_files),
        output:
            RUN / "galaxies/catalog.h5",
        log:
            RUN / "logs/ingest_catalog.log",
        benchmark:
            RUN / "benchmarks/ingest_catalog.tsv"
        conda:
            CPU_ENV
        resources:
            mem_mb=scale_memory(1500, 5000),
            runtime=scale_runtime(10, 10),
        params:
            **bind_step(
                "ingest_catalog",
                # The step does not use `area`, so a change of it must not rerun the whole mock.
                catalog_map=CATALOG.model_copy(update={"area": 1.0}),
                cuts=GALAXIES.cuts,
            ),
        shell:
            STEP_SHELL


rule fit_seds:
    """The best template at each galaxy's redshift, through the survey's bands."""
    input:
        catalog=rules.ingest_catalog.output,
        library=rules.ingest_library.output,
        catalog_passbands=CATALOG_PASSBANDS,
        survey_passbands=SURVEY_PASSBANDS,
    output:
        RUN / "galaxies/seds.h5",
    log:
        RUN / "logs/fit_seds.log",
    benchmark:
        RUN / "benchmarks/fit_seds.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000, 10000),
        runtime=scale_runtime(10, 20),
    params:
        **bind_step(
            "fit_seds",
            reference_band_index=SURVEY.get_band_index(SURVEY.reference_band),
            **select_settings(GALAXIES.seds, "error_floor", "magnitude_range"),
        ),
    shell:
        STEP_SHELL


rule split_objects:
    """Train, validation, calibration or test, for every catalogue galaxy."""
    input:
        catalog=rules.ingest_catalog.output,
    output:
        RUN / "galaxies/splits.h5",
    log:
        RUN / "logs/split_objects.log",
    benchmark:
        RUN / "benchmarks/split_objects.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10),
    params:
        **bind_step("split_objects", fractions=CONFIG.splits, seed=SEED),
    shell:
        STEP_SHELL
