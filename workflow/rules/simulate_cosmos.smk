# The stand-in COSMOS files of a simulated run: all that the galaxy rules have requested.


rule simulate_cosmos:
    """A stand-in for every galaxy download, in the same format and under the same name."""
    output:
        GALAXY_SOURCES.list_simulated_paths(),
    log:
        RUN / "logs/simulate_cosmos.log",
    benchmark:
        RUN / "benchmarks/simulate_cosmos.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(2000),
        runtime=scale_runtime(10),
    params:
        **bind_step(
            "simulate_cosmos",
            directory=GALAXY_SOURCES.directory,
            catalog_map=CATALOG,
            passband_names=GALAXIES.catalog_passband_files + SURVEY.passband_files,
            library=LIBRARY,
            mosaic=GALAXIES.mosaic,
            galaxies_per_tile=CONFIG.simulate.galaxies_per_tile,
            seed=SEED,
            **select_settings(GALAXIES.seds, "ebv", "lyman_alpha_escape"),
            **select_settings(GALAXIES.stamps, "psf_fwhm", "noise_correlation"),
        ),
    shell:
        STEP_SHELL
