# The classical quasar models, and the paper's rule that combines the kNN with the CNN.

from zcast.config.quasars import get_members, list_classical_models

CLASS_FOLD = RUN / "quasars/class/fold{fold}"
REDSHIFT_FOLD = RUN / "quasars/redshift/fold{fold}"
FEATURE_SEARCH = REDSHIFT_FOLD / "{model}/feature_search.csv"
FEATURE_SEARCHES = expand(
    FEATURE_SEARCH, model=QUASARS.list_searched_models(), fold=range(QUASARS.folds)
)
KNN_PREDICTIONS, CNN_PREDICTIONS = (
    REDSHIFT_FOLD / member / "predictions" for member in get_members("knn_cnn")
)


rule fit_forest:
    """The random forest's class probabilities, for one fold."""
    input:
        dataset=CLASS_FOLD / "dataset.h5",
        features=rules.extract_features.output,
    output:
        CLASS_FOLD / "forest/outputs.h5",
    log:
        RUN / "logs/fit_forest/{fold}.log",
    benchmark:
        RUN / "benchmarks/fit_forest/{fold}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000, 3000),
        runtime=scale_runtime(10, 60),
    params:
        **bind_step("fit_forest", seed=SEED),
    shell:
        STEP_SHELL


rule search_features:
    """One classical model's redshift error with each combination of features, for one fold."""
    input:
        dataset=REDSHIFT_FOLD / "dataset.h5",
        features=rules.extract_features.output,
    output:
        FEATURE_SEARCH,
    log:
        RUN / "logs/search_features/{fold}/{model}.log",
    benchmark:
        RUN / "benchmarks/search_features/{fold}/{model}.tsv"
    wildcard_constraints:
        model="|".join(list_classical_models("redshift")),
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(2500, 3000),
        runtime=scale_runtime(90),
    params:
        **bind_step("search_features", seed=SEED),
    shell:
        STEP_SHELL


rule fit_regressor:
    """One classical model's calibrated redshifts, for one fold."""
    input:
        dataset=REDSHIFT_FOLD / "dataset.h5",
        features=rules.extract_features.output,
        feature_search=FEATURE_SEARCH if QUASARS.feature_search else [],
    output:
        directory(REDSHIFT_FOLD / "{model}/predictions"),
    log:
        RUN / "logs/fit_regressor/{fold}/{model}.log",
    benchmark:
        RUN / "benchmarks/fit_regressor/{fold}/{model}.tsv"
    wildcard_constraints:
        model="|".join(list_classical_models("redshift")),
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(2500, 15000),
        runtime=scale_runtime(15, 50),
    params:
        **bind_step(
            "fit_regressor",
            method=select_calibration_method,
            grid_step=CONFIG.prediction.grid_step,
            seed=SEED,
        ),
    shell:
        STEP_SHELL


rule switch_redshifts:
    """The paper's kNN + CNN rule, for one fold."""
    input:
        knn=KNN_PREDICTIONS,
        cnn=CNN_PREDICTIONS,
    output:
        directory(REDSHIFT_FOLD / "knn_cnn/predictions"),
    log:
        RUN / "logs/switch_redshifts/{fold}.log",
    benchmark:
        RUN / "benchmarks/switch_redshifts/{fold}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10),
    params:
        **bind_step("switch_redshifts", threshold=QUASARS.knn_above),
    shell:
        STEP_SHELL


rule study_features:
    """The paper's Table 1: the kNN with each set of features."""
    input:
        folds=expand(REDSHIFT_FOLD / "dataset.h5", fold=range(QUASARS.folds)),
        features=rules.extract_features.output,
    output:
        RUN / "quasars/feature_study.h5",
    log:
        RUN / "logs/study_features.log",
    benchmark:
        RUN / "benchmarks/study_features.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(2000),
        runtime=scale_runtime(10),
    params:
        **bind_step("study_features", resamples=CONFIG.metrics.resamples, seed=SEED),
    shell:
        STEP_SHELL
