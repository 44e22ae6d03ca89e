# The pages that gather scores, figures and provenance.

from zcast.config.quasars import PAPER_CNN
from zcast.config.registry import list_networks


include: "functions/report.smk"


TEMPLATES = ROOT / "workflow/report"
REPORT_MACROS = TEMPLATES / "macros.html.j2"
SCORE_TEXT = TEMPLATES / "scores.yaml"
STUDY_TEXT = TEMPLATES / "studies.yaml"
SHARED_SETTINGS = select_settings(CONFIG, "seed", "splits", "prediction", "calibration", "metrics")
IS_WHOLE_CATALOG = QUASARS.others == ("catalog",) and not SIMULATED
LIGHT_CURVE_NETWORKS = dict.fromkeys([PAPER_CNN, *list_networks("light_curves")])


localrules:
    write_report,
    write_results,


rule report_galaxies:
    """The galaxies' scores beside the paper's, with figures and provenance."""
    input:
        REPORT_MACROS,
        rules.export_photometry.output,
        **list_section_files("galaxies"),
        sources=[] if SIMULATED else RUN / "galaxies/sources.h5",
        dataset=rules.build_dataset.output,
        models=[model / "model" for model in GALAXY_MODELS],
        layers=[model / "layers.csv" for model in GALAXY_MODELS if model.name in ("mlp", "cnn")],
        figures=[
            *rules.plot_mock.output,
            *rules.plot_redshifts.output,
            GALAXY_MODELS[-1] / "products",
        ],
    output:
        section=RUN / "galaxies/section.html",
        provenance_section=RUN / "galaxies/section.provenance.html",
    log:
        RUN / "logs/report_galaxies.log",
    benchmark:
        RUN / "benchmarks/report_galaxies.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10),
    params:
        **bind_step("write_section", settings=SHARED_SETTINGS | {"galaxies": GALAXIES}),
    shell:
        STEP_SHELL


use rule report_galaxies as report_quasars with:
    input:
        REPORT_MACROS,
        **list_section_files("quasars"),
        sources=[] if SIMULATED else RUN / "quasars/sources.h5",
        dataset=rules.ingest_stripe82.output,
        models=[model for name in LIGHT_CURVE_NETWORKS for model in list_first_fold_models(name)],
        layers=[model.with_name("layers.csv") for model in list_first_fold_models(PAPER_CNN)[-1:]],
        figures=rules.plot_quasars.output,
        feature_study=rules.study_features.output,
        feature_searches=FEATURE_SEARCHES,
        candidates=rules.list_candidates.output,
    output:
        section=RUN / "quasars/section.html",
        provenance_section=RUN / "quasars/section.provenance.html",
    log:
        RUN / "logs/report_quasars.log",
    benchmark:
        RUN / "benchmarks/report_quasars.tsv"
    params:
        **bind_step("write_section", settings=SHARED_SETTINGS | {"quasars": QUASARS}),


rule write_report:
    """The headline table, then every section, then their provenance, on one page."""
    input:
        REPORT_MACROS,
        template=TEMPLATES / "report.html.j2",
        texts=SCORE_TEXT,
        metrics=rules.gather_metrics.output,
        sections=lambda w: list_variant_sections(w) + list_part_files("section.html"),
        provenance_sections=lambda _: list_part_files(
            "section.provenance.html", include_studies=False
        ),
    output:
        report(RUN / "report.html", category="Summary"),
    log:
        RUN / "logs/write_report.log",
    benchmark:
        RUN / "benchmarks/write_report.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(10),
    params:
        **bind_step(
            "write_page",
            template_values={"run_name": CONFIG.run, "is_whole_catalog": IS_WHOLE_CATALOG},
        ),
    shell:
        STEP_SHELL


use rule write_report as report_study with:
    input:
        REPORT_MACROS,
        template=TEMPLATES / "study.html.j2",
        texts=[SCORE_TEXT, STUDY_TEXT],
        metrics=rules.score_study.output,
        figures=rules.plot_study.output,
    output:
        RUN / "studies/{study}/section.html",
    log:
        RUN / "logs/report_study/{study}.log",
    benchmark:
        RUN / "benchmarks/report_study/{study}.tsv"
    params:
        **bind_step(
            "write_page",
            template_values=lambda w: {
                "study_name": w.study,
                "settings": STUDIES.get_study(w.study),
            },
        ),


use rule write_report as write_results with:
    input:
        template=TEMPLATES / "results.md.j2",
        texts=[SCORE_TEXT, STUDY_TEXT],
        metrics=rules.gather_metrics.output,
    output:
        RUN / "results.md",
    log:
        RUN / "logs/write_results.log",
    benchmark:
        RUN / "benchmarks/write_results.tsv"
    params:
        **bind_step(
            "write_page",
            template_values={
                "run_name": CONFIG.run,
                "seed": SEED,
                "recipe": CONFIG.training.recipe,
                "cnn_width": CONFIG.training.recipes[PAPER_CNN].width,
                "is_whole_catalog": IS_WHOLE_CATALOG,
                **select_settings(QUASARS, "folds", "cnn_folds"),
            },
        ),
