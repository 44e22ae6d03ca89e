# From each fold's predictions to selected quasars and the candidate catalogue.


include: "functions/candidates.smk"


rule select_quasars:
    """One classifier's test catalogue, with a threshold from the calibration split."""
    input:
        dataset=CLASS_FOLD / "dataset.h5",
        raw_outputs=list_classifier_outputs,
    output:
        directory(CLASS_FOLD / "{model}/predictions"),
    log:
        RUN / "logs/select_quasars/{fold}/{model}.log",
    benchmark:
        RUN / "benchmarks/select_quasars/{fold}/{model}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10),
    params:
        **bind_step("select_quasars", recall=QUASARS.candidates.recall),
    shell:
        STEP_SHELL


rule merge_folds:
    """One model's predictions over all its folds."""
    input:
        folds=list_fold_predictions,
    output:
        directory(RUN / "quasars/{target}/{model}/predictions"),
    log:
        RUN / "logs/merge_folds/{target}/{model}.log",
    benchmark:
        RUN / "benchmarks/merge_folds/{target}/{model}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(500, 4000),
        runtime=scale_runtime(10),
    params:
        **bind_step("merge_folds"),
    shell:
        STEP_SHELL


rule list_candidates:
    """Unlabelled objects selected as quasars, with positions, probabilities and redshifts."""
    input:
        dataset=rules.ingest_stripe82.output,
        classes=RUN / "quasars/class" / QUASARS.candidates.classifier / "predictions",
        redshifts=RUN / "quasars/redshift" / QUASARS.candidates.regressor / "predictions",
        dr14_quasars=DR14_QUASARS,
    output:
        RUN / "quasars/candidates.parquet",
    log:
        RUN / "logs/list_candidates.log",
    benchmark:
        RUN / "benchmarks/list_candidates.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10),
    params:
        **bind_step("list_candidates"),
    shell:
        STEP_SHELL
