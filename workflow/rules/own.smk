# Your own data: training on it, and predicting for a catalogue of any size.

from zcast.config.registry import list_networks


include: "functions/own.smk"


PREDICT = CONFIG.predict
OWN_MODELS = [RUN / "own" / model for model in OWN.networks]
DEFAULT_MODEL = OWN_MODELS[0] if OWN.table else RUN / "galaxies" / list_networks("photometry")[0]


rule ingest_own:
    """Your labelled objects, validated and split."""
    input:
        lambda _: list_partition_files(OWN),
        unpack(lambda _: list_user_files(OWN)),
    output:
        RUN / "own/dataset.h5",
    log:
        RUN / "logs/ingest_own.log",
    benchmark:
        RUN / "benchmarks/ingest_own.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1500, 5000),
        runtime=scale_runtime(10, 10),
    params:
        **bind_step(
            "ingest_own",
            partitioned_table=lambda _: get_partitioned_table(OWN),
            splits=CONFIG.splits,
            seed=SEED,
            **select_settings(OWN, "target", "data_kind"),
        ),
    shell:
        STEP_SHELL


rule evaluate_own:
    """One network's metrics and figures on your test objects."""
    input:
        dataset=rules.ingest_own.output,
        predictions=RUN / "own/{model}/predictions",
    output:
        evaluation=mark_figures(RUN / "own/{model}/evaluation", "Your data", "{model}"),
        scores=RUN / "own/{model}/scores.csv",
    log:
        RUN / "logs/evaluate_own/{model}.log",
    benchmark:
        RUN / "benchmarks/evaluate_own/{model}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1500, 500),
        runtime=scale_runtime(10, 5),
    params:
        **bind_step("evaluate_own", resamples=CONFIG.metrics.resamples, seed=SEED),
    shell:
        STEP_SHELL


use rule report_galaxies as report_own with:
    input:
        REPORT_MACROS,
        **list_section_files("own"),
        dataset=rules.ingest_own.output,
        models=[model / "model" for model in OWN_MODELS],
        figures=[model / "evaluation" for model in OWN_MODELS[:1]],
    output:
        section=RUN / "own/section.html",
        provenance_section=RUN / "own/section.provenance.html",
    log:
        RUN / "logs/report_own.log",
    benchmark:
        RUN / "benchmarks/report_own.tsv"
    params:
        **bind_step("write_section", settings=SHARED_SETTINGS | {"own": OWN}),


rule predict_shard:
    """The catalogue and PDFs of one shard of the objects."""
    input:
        lambda wildcards: list_partition_files(PREDICT, wildcards.shard, PREDICT.shards),
        unpack(lambda _: list_user_files(PREDICT)),
        model=PREDICT.model or DEFAULT_MODEL / "model",
    output:
        temp(directory(RUN / "predict_shards/{shard}")),
    log:
        RUN / "logs/predict_shard/{shard}.log",
    benchmark:
        RUN / "benchmarks/predict_shard/{shard}.tsv"
    conda:
        CPU_ENV
    threads: 2
    resources:
        mem_mb=estimate_shard_memory,
        runtime=estimate_shard_runtime,
    params:
        **bind_step(
            "predict_shard",
            hashed_networks=list_networks(),
            config_section="predict",
            partitioned_table=lambda _: get_partitioned_table(PREDICT),
            **select_settings(PREDICT, "shards", "pdfs", "keep_columns"),
        ),
    shell:
        STEP_SHELL


rule merge_shards:
    """The whole catalogue and its PDFs, in the order of the input."""
    input:
        lambda _: list_partition_files(PREDICT),
        shards=expand(rules.predict_shard.output, shard=range(PREDICT.shards)),
    output:
        directory(RUN / "predictions"),
    log:
        RUN / "logs/merge_shards.log",
    benchmark:
        RUN / "benchmarks/merge_shards.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(3000),
        runtime=scale_runtime(10, 2),
    params:
        **bind_step(
            "merge_shards",
            config_section="predict",
            partitioned_table=lambda _: get_partitioned_table(PREDICT),
            **select_settings(PREDICT, "pdfs", "format"),
        ),
    shell:
        STEP_SHELL
