# Mock survey images, the fluxes measured on them, and the dataset that networks train on.

# The settings of `build_dataset`, some of which the studies vary.
SELECTION = {
    "paper_depth_count": GALAXIES.paper_depth_count,
    "data_kind": "simulated" if SIMULATED else "mock",
    "seed": SEED,
    **select_settings(GALAXIES.dataset, "stamp_size", "min_snr", "snr_bands"),
}


rule observe_stamps:
    """One shard of stamps in every band, with the survey's PSF and noise."""
    input:
        morphologies=MORPHOLOGIES,
        seds=rules.fit_seds.output,
        passbands=SURVEY_PASSBANDS,
    output:
        RUN / "galaxies/stamps/{shard}.h5",
    log:
        RUN / "logs/observe_stamps/{shard}.log",
    benchmark:
        RUN / "benchmarks/observe_stamps/{shard}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10, 10),
    params:
        **bind_step("observe_stamps", survey=SURVEY, seed=SEED),
    shell:
        STEP_SHELL


rule measure_fluxes:
    """Kron-aperture fluxes and errors for one shard of stamps."""
    input:
        stamps=rules.observe_stamps.output,
    output:
        RUN / "galaxies/fluxes/{shard}.h5",
    log:
        RUN / "logs/measure_fluxes/{shard}.log",
    benchmark:
        RUN / "benchmarks/measure_fluxes/{shard}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10, 2),
    params:
        **bind_step("measure_fluxes", aperture=GALAXIES.aperture),
    shell:
        STEP_SHELL


rule build_dataset:
    """Fluxes, errors, fixed-size stamps and splits of the galaxies above the SNR cut."""
    input:
        fluxes=expand(rules.measure_fluxes.output, shard=SHARDS),
        stamps=expand(rules.observe_stamps.output, shard=SHARDS),
        catalog=rules.ingest_catalog.output,
        splits=rules.split_objects.output,
    output:
        RUN / "galaxies/dataset.h5",
    log:
        RUN / "logs/build_dataset.log",
    benchmark:
        RUN / "benchmarks/build_dataset.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000, 400),
        runtime=scale_runtime(10, 1),
    params:
        **bind_step("build_dataset", **SELECTION),
    shell:
        STEP_SHELL


rule export_photometry:
    """The dataset's fluxes as a plain table, for `zcast train` or another program."""
    input:
        dataset=rules.build_dataset.output,
    output:
        RUN / "galaxies/photometry.parquet",
    log:
        RUN / "logs/export_photometry.log",
    benchmark:
        RUN / "benchmarks/export_photometry.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10),
    params:
        **bind_step("export_photometry"),
    shell:
        STEP_SHELL
