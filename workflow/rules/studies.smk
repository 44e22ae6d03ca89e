# The galaxy networks on other datasets. Each is a task, so the usual rules train and score it.

from zcast.config.registry import get_point_estimate


include: "functions/studies.smk"


VARIANTS = STUDIES.list_variants(**select_settings(GALAXIES.dataset, "min_snr", "stamp_size"))
VARIANT_DATASET = RUN / "studies/{study}/{variant}/dataset.h5"


use rule build_dataset as rebuild_dataset with:
    output:
        VARIANT_DATASET,
    log:
        RUN / "logs/rebuild_dataset/{study}/{variant}.log",
    benchmark:
        RUN / "benchmarks/rebuild_dataset/{study}/{variant}.tsv"
    wildcard_constraints:
        study="snr|stamp_size",
    resources:
        mem_mb=scale_memory(3000, 1000),
        runtime=scale_runtime(10, 1),
    params:
        **bind_step(
            "build_dataset",
            **SELECTION
            | {
                "min_snr": lambda w: get_variant(w).min_snr,
                "stamp_size": lambda w: get_variant(w).stamp_size,
            },
        ),


rule thin_dataset:
    """The same test galaxies, with fewer or brighter galaxies in the other splits."""
    input:
        dataset=rules.build_dataset.output,
    output:
        VARIANT_DATASET,
    log:
        RUN / "logs/thin_dataset/{study}/{variant}.log",
    benchmark:
        RUN / "benchmarks/thin_dataset/{study}/{variant}.tsv"
    wildcard_constraints:
        study="training_size|bright",
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000, 2200),
        runtime=scale_runtime(10, 1),
    params:
        **bind_step(
            "thin_dataset", subsampling=get_variant, band=GALAXIES.survey.reference_band, seed=SEED
        ),
    shell:
        STEP_SHELL


rule score_study:
    """One study's metrics, with the run's own networks as its baseline."""
    input:
        unpack(list_study_files),
    output:
        RUN / "studies/{study}/metrics.csv",
    log:
        RUN / "logs/score_study/{study}.log",
    benchmark:
        RUN / "benchmarks/score_study/{study}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(20),
    params:
        **bind_step(
            "score_study",
            variants=lambda w: list(VARIANTS[w.study]),
            estimates=get_study_estimates,
            band=GALAXIES.survey.reference_band,
            **SCORING,
        ),
    shell:
        STEP_SHELL


rule plot_study:
    """One study's figure. That of `snr` is figure 12 of Zhou et al."""
    input:
        metrics=rules.score_study.output,
    output:
        mark_figures(RUN / "figures/{study}", "Studies", "{study}"),
    log:
        RUN / "logs/plot_study/{study}.log",
    benchmark:
        RUN / "benchmarks/plot_study/{study}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10),
    params:
        **bind_step("plot_study"),
    shell:
        STEP_SHELL
