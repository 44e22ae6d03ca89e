# From the Stripe 82 files to light curves, their features, and each fold's dataset.

SAMPLE_FILES = {
    key: SOURCES["quasars"].resolve_path(name) for key, name in QUASARS.list_sample_files().items()
}
DR14_QUASARS = SOURCES["quasars"].resolve_path(QUASARS.files.later_quasars)


rule ingest_stripe82:
    """Every source's light curves, labelled, and cleaned and dereddened by one rule."""
    input:
        files=list(SAMPLE_FILES.values()),
    output:
        RUN / "quasars/dataset.h5",
    log:
        RUN / "logs/ingest_stripe82.log",
    benchmark:
        RUN / "benchmarks/ingest_stripe82.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000, 12000),
        runtime=scale_runtime(10, 40),
    params:
        **bind_step(
            "ingest_stripe82",
            keys=list(SAMPLE_FILES),
            data_kind="simulated" if SIMULATED else "real",
            seed=SEED,
        ),
    shell:
        STEP_SHELL


rule extract_features:
    """Colours and variability features of every object."""
    input:
        dataset=rules.ingest_stripe82.output,
    output:
        RUN / "quasars/features.h5",
    log:
        RUN / "logs/extract_features.log",
    benchmark:
        RUN / "benchmarks/extract_features.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000, 6000),
        runtime=scale_runtime(10, 20),
    params:
        **bind_step("extract_features"),
    shell:
        STEP_SHELL


rule split_fold:
    """One fold's dataset, split by object before any time shift."""
    input:
        dataset=rules.ingest_stripe82.output,
    output:
        FOLD / "dataset.h5",
    log:
        RUN / "logs/split_fold/{target}/{fold}.log",
    benchmark:
        RUN / "benchmarks/split_fold/{target}/{fold}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(500, 3000),
        runtime=scale_runtime(10, 5),
    params:
        **bind_step(
            "split_fold",
            fold_offset=lambda wildcards: int(wildcards.fold) / QUASARS.folds,
            fractions=lambda wildcards: QUASARS.resolve_splits(wildcards.target, CONFIG.splits),
            unlabelled_test=QUASARS.get_unlabelled_test_fraction(),
            seed=SEED,
        ),
    shell:
        STEP_SHELL
