# Figures, and the tables that are made with them.

from zcast.config.quasars import PAPER_CNN


include: "functions/figures.smk"


PAPER_REGRESSORS = [model for model in ("knn", PAPER_CNN) if model in QUASARS.regressors]
COMPARED_REGRESSORS = PAPER_REGRESSORS or QUASARS.regressors[:2]


rule plot_mock:
    """Figures 1 to 4 of Zhou et al.: the bands, the sample, stamps and fluxes."""
    input:
        dataset=rules.build_dataset.output,
        seds=rules.fit_seds.output,
        library=rules.ingest_library.output,
        passbands=SURVEY_PASSBANDS,
    output:
        mark_figures(RUN / "figures/mock", "Galaxies", "Mock"),
    log:
        RUN / "logs/plot_mock.log",
    benchmark:
        RUN / "benchmarks/plot_mock.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000, 1000),
        runtime=scale_runtime(10),
    params:
        **bind_step("plot_mock", magnitude_bands=GALAXIES.dataset.snr_bands),
    shell:
        STEP_SHELL


rule plot_redshifts:
    """Figures 6 to 11 of Zhou et al., and the learning curves."""
    input:
        dataset=rules.build_dataset.output,
        metrics=RUN / "galaxies/metrics.csv",
        residuals=[model / "residuals.h5" for model in GALAXY_MODELS],
        predictions=[model / "predictions" for model in GALAXY_MODELS],
        weights=[model / "weights" for model in GALAXY_MODELS],
    output:
        mark_figures(RUN / "figures/galaxies", "Galaxies", "Redshifts"),
    log:
        RUN / "logs/plot_redshifts.log",
    benchmark:
        RUN / "benchmarks/plot_redshifts.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10),
    params:
        **bind_step("plot_redshifts", models=GALAXIES.networks),
    shell:
        STEP_SHELL


rule make_products:
    """One model's tomographic bins and cut on odds, as tables and figures."""
    input:
        predictions=RUN / "galaxies/{model}/predictions",
        residuals=RUN / "galaxies/{model}/residuals.h5",
    output:
        mark_figures(RUN / "galaxies/{model}/products", "Galaxies", "Products of {model}"),
    log:
        RUN / "logs/make_products/{model}.log",
    benchmark:
        RUN / "benchmarks/make_products/{model}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1500),
        runtime=scale_runtime(10),
    params:
        **bind_step("make_products"),
    shell:
        STEP_SHELL


rule list_layers:
    """Tables 1 and 2 of Zhou et al. and A1 of Pasquet-Itam & Pasquet: one network's layers."""
    input:
        weights=rules.train.output,
    output:
        report(
            MODEL / "layers.csv", category="Layers", labels={"task": "{task}", "model": "{model}"}
        ),
    log:
        RUN / "logs/list_layers/{task}/{model}.log",
    benchmark:
        RUN / "benchmarks/list_layers/{task}/{model}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1500),
        runtime=scale_runtime(10),
    params:
        **bind_step("list_layers"),
    shell:
        STEP_SHELL


rule plot_quasars:
    """Figures 1, 2 and 5 to 11 of Pasquet-Itam & Pasquet, and the learning curves."""
    input:
        dataset=rules.ingest_stripe82.output,
        features=rules.extract_features.output,
        classes=expand(RUN / "quasars/class/{model}/predictions", model=QUASARS.classifiers),
        residuals=expand(rules.score_quasars.output.residuals, model=COMPARED_REGRESSORS),
        cnn_models=list_first_fold_models(PAPER_CNN),
    output:
        mark_figures(RUN / "figures/quasars", "Quasars", "Classes and redshifts"),
    log:
        RUN / "logs/plot_quasars.log",
    benchmark:
        RUN / "benchmarks/plot_quasars.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000, 3000),
        runtime=scale_runtime(10),
    params:
        **bind_step(
            "plot_quasars",
            regressors=COMPARED_REGRESSORS,
            selector=QUASARS.candidates.classifier,
            **select_settings(QUASARS, "classifiers", "area"),
        ),
    shell:
        STEP_SHELL
