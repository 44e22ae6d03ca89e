# Variants and repeats (docs/variants.md). The rules of networks.smk train and calibrate them, so
# that settings by rule name, such as a GPU request, apply. Their other steps are derived here.

from zcast.config.quasars import PAPER_CNN

VARIANT_DIRECTORY = RUN / "variants/{variant_name}"
REPEAT_QUASARS = VARIANT_DIRECTORY / "seed{training_seed}/quasars"


wildcard_constraints:
    variant_name=VARIANT_PLAN.name_pattern,
    training_seed=r"\d+",
    compared_task="|".join(["own", *TASK_LABELS]),


localrules:
    report_variants,


use rule measure_fluxes as measure_variant_fluxes with:
    output:
        VARIANT_DIRECTORY / "galaxies/fluxes/{shard}.h5",
    log:
        RUN / "logs/measure_variant_fluxes/{variant_name}/{shard}.log",
    benchmark:
        RUN / "benchmarks/measure_variant_fluxes/{variant_name}/{shard}.tsv"
    params:
        **bind_step("measure_fluxes", aperture=lambda w: get_job_config(w).galaxies.aperture),


use rule build_dataset as build_variant_dataset with:
    input:
        **dict(rules.build_dataset.input.items()) | {"fluxes": list_variant_fluxes},
    output:
        VARIANT_DIRECTORY / "galaxies/dataset.h5",
    log:
        RUN / "logs/build_variant_dataset/{variant_name}.log",
    benchmark:
        RUN / "benchmarks/build_variant_dataset/{variant_name}.tsv"
    params:
        **bind_step(
            "build_dataset",
            **SELECTION
            | {
                "stamp_size": lambda w: get_job_config(w).galaxies.dataset.stamp_size,
                "min_snr": lambda w: get_job_config(w).galaxies.dataset.min_snr,
                "snr_bands": lambda w: get_job_config(w).galaxies.dataset.snr_bands,
            },
        ),


use rule ingest_own as ingest_own_variant with:
    input:
        unpack(lambda w: list_user_files(get_job_config(w).own)),
    output:
        VARIANT_DIRECTORY / "own/dataset.h5",
    log:
        RUN / "logs/ingest_own_variant/{variant_name}.log",
    benchmark:
        RUN / "benchmarks/ingest_own_variant/{variant_name}.tsv"


use rule fit_regressor as fit_variant_regressor with:
    output:
        directory(REPEAT_QUASARS / "redshift/fold{fold}/{model}/predictions"),
    log:
        RUN / "logs/fit_variant_regressor/{variant_name}/seed{training_seed}/{fold}/{model}.log",
    benchmark:
        RUN
        / "benchmarks/fit_variant_regressor/{variant_name}/seed{training_seed}/{fold}/{model}.tsv"
    params:
        **bind_step(
            "fit_regressor",
            method=select_calibration_method,
            grid_step=lambda w: get_job_config(w).prediction.grid_step,
            seed=SEED,
        ),


use rule switch_redshifts as switch_variant_redshifts with:
    input:
        knn=lambda w: locate_fold_file(w, "predictions", "redshift", w.fold, "knn"),
        cnn=lambda w: locate_fold_file(w, "predictions", "redshift", w.fold, PAPER_CNN),
    output:
        directory(REPEAT_QUASARS / "redshift/fold{fold}/knn_cnn/predictions"),
    log:
        RUN / "logs/switch_variant_redshifts/{variant_name}/seed{training_seed}/{fold}.log",
    benchmark:
        RUN / "benchmarks/switch_variant_redshifts/{variant_name}/seed{training_seed}/{fold}.tsv"


use rule select_quasars as select_variant_quasars with:
    input:
        dataset=CLASS_FOLD / "dataset.h5",
        raw_outputs=lambda w: [
            locate_fold_file(w, "outputs", "class", w.fold, member)
            for member in get_members(w.model)
        ],
    output:
        directory(REPEAT_QUASARS / "class/fold{fold}/{model}/predictions"),
    log:
        RUN / "logs/select_variant_quasars/{variant_name}/seed{training_seed}/{fold}/{model}.log",
    benchmark:
        RUN
        / "benchmarks/select_variant_quasars/{variant_name}/seed{training_seed}/{fold}/{model}.tsv"


use rule merge_folds as merge_variant_folds with:
    input:
        folds=lambda w: [
            locate_fold_file(w, "predictions", w.target, fold, w.model)
            for fold in range(QUASARS.get_fold_count(w.model))
        ],
    output:
        directory(REPEAT_QUASARS / "{target}/{model}/predictions"),
    log:
        RUN / "logs/merge_variant_folds/{variant_name}/seed{training_seed}/{target}/{model}.log",
    benchmark:
        RUN
        / "benchmarks/merge_variant_folds/{variant_name}/seed{training_seed}/{target}/{model}.tsv"


rule compare_variant:
    """One model's paired differences from the baseline, over every training seed."""
    input:
        unpack(list_compared_files),
    output:
        VARIANT_DIRECTORY / "{compared_task}/{model}/comparison.csv",
    log:
        RUN / "logs/compare_variant/{variant_name}/{compared_task}/{model}.log",
    benchmark:
        RUN / "benchmarks/compare_variant/{variant_name}/{compared_task}/{model}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1500, 300),
        runtime=scale_runtime(10 * CONFIG.repeats, 5),
    params:
        **bind_step(
            "compare_variant",
            task_label=lambda w: TASK_LABELS.get(w.compared_task, OWN.target),
            **SCORING,
        ),
    shell:
        STEP_SHELL


rule report_variants:
    """Every comparison in one table, and their section of the report."""
    input:
        template=TEMPLATES / "variants.html.j2",
        texts=SCORE_TEXT,
        comparisons=list_comparisons,
    output:
        table=RUN / "variants/comparison.csv",
        section=RUN / "variants/section.html",
    log:
        RUN / "logs/report_variants.log",
    benchmark:
        RUN / "benchmarks/report_variants.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(10),
    params:
        **bind_step("report_variants", variants=CONFIG.variants),
    shell:
        STEP_SHELL
