# Metrics with their intervals.

from zcast.config.registry import IDEAL_MODELS, get_point_estimate

SCORING = {"seed": SEED, "resamples": CONFIG.metrics.resamples}
SHARED_FOLD_COUNT = QUASARS.cnn_folds if QUASARS.cnn_folds < QUASARS.folds else None
SCORED_GALAXY_MODELS = [*GALAXIES.networks, *(IDEAL_MODELS if GALAXIES.ideal else ())]
SCORE_TABLES = {
    "own": expand(RUN / "own/{model}/scores.csv", model=OWN.networks),
    "galaxies": expand(RUN / "galaxies/{model}/scores.csv", model=SCORED_GALAXY_MODELS),
    "quasars": [
        *expand(RUN / "quasars/redshift/{model}/scores.csv", model=QUASARS.regressors),
        *expand(RUN / "quasars/class/{model}/scores.csv", model=QUASARS.classifiers),
    ],
}


localrules:
    gather_metrics,


rule score_galaxies:
    """One model's metrics, and each test galaxy's residuals."""
    input:
        dataset=DATASET,
        predictions=MODEL / "predictions",
    output:
        table=MODEL / "scores.csv",
        residuals=MODEL / "residuals.h5",
    log:
        RUN / "logs/score_galaxies/{task}/{model}.log",
    benchmark:
        RUN / "benchmarks/score_galaxies/{task}/{model}.tsv"
    wildcard_constraints:
        task=MOCK_TASKS,
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000, 1000),
        runtime=scale_runtime(10),
    params:
        **bind_step(
            "score_redshifts",
            task_label="galaxy_redshift",
            estimate=lambda w: get_point_estimate(w.model),
            subset="paper_depth",
            **SCORING,
        ),
    shell:
        STEP_SHELL


rule score_quasars:
    """One model's redshift metrics over its folds, and each quasar's residuals."""
    input:
        dataset=rules.ingest_stripe82.output,
        predictions=RUN / "quasars/redshift/{model}/predictions",
    output:
        table=RUN / "quasars/redshift/{model}/scores.csv",
        residuals=RUN / "quasars/redshift/{model}/residuals.h5",
    log:
        RUN / "logs/score_quasars/{model}.log",
    benchmark:
        RUN / "benchmarks/score_quasars/{model}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1500, 3000),
        runtime=scale_runtime(10),
    params:
        **bind_step(
            "score_redshifts",
            task_label="quasar_redshift",
            estimate=lambda w: get_point_estimate(w.model),
            subset="paper_subset",
            shared_fold_count=SHARED_FOLD_COUNT,
            **SCORING,
        ),
    shell:
        STEP_SHELL


rule score_classes:
    """One classifier's metrics over its folds."""
    input:
        dataset=rules.ingest_stripe82.output,
        predictions=RUN / "quasars/class/{model}/predictions",
    output:
        RUN / "quasars/class/{model}/scores.csv",
    log:
        RUN / "logs/score_classes/{model}.log",
    benchmark:
        RUN / "benchmarks/score_classes/{model}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10),
    params:
        **bind_step("score_classes", shared_fold_count=SHARED_FOLD_COUNT, **SCORING),
    shell:
        STEP_SHELL


rule gather_scores:
    """The scores of the galaxies', the quasars' or your own models in one table."""
    input:
        tables=lookup(dpath="{part}", within=SCORE_TABLES),
    output:
        RUN / "{part}/metrics.csv",
    log:
        RUN / "logs/gather_scores/{part}.log",
    benchmark:
        RUN / "benchmarks/gather_scores/{part}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(10),
    params:
        **bind_step("gather_metrics"),
    shell:
        STEP_SHELL


rule gather_metrics:
    """Every score of the run in one table."""
    input:
        tables=lambda _: list_part_files("metrics.csv"),
    output:
        report(RUN / "metrics.csv", category="Summary"),
    log:
        RUN / "logs/gather_metrics.log",
    benchmark:
        RUN / "benchmarks/gather_metrics.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(10),
    params:
        **bind_step("gather_metrics"),
    shell:
        STEP_SHELL
