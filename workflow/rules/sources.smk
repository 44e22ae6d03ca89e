# Downloading the files that the other rules read, and recording their checksums.

from zcast.workflow.preflight import report_planned_downloads
from zcast.workflow.sources import get_source_size, make_download_pattern, read_source_sizes

SOURCE_SIZES = read_source_sizes(ROOT / "resources/sources.tsv")
report_planned_downloads(
    workflow,
    lambda name: get_source_size(SOURCE_SIZES, name),
    is_base_implicit="extends" not in config,
)


localrules:
    download,


rule download:
    """One file of resources/sources.tsv. It runs where Snakemake does, since nodes lack a network."""
    output:
        DOWNLOAD_DIRECTORY / "{name}",
    log:
        DOWNLOAD_DIRECTORY / "logs/{name}.log",
    benchmark:
        DOWNLOAD_DIRECTORY / "benchmarks/{name}.tsv"
    wildcard_constraints:
        name=make_download_pattern(SOURCES.values()),
    retries: 3
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(240),
    params:
        **bind_step(
            "download",
            is_hashed=False,
            url=lambda w: SOURCES["galaxies"].get_record(w.name).url,
            sha256=lambda w: SOURCES["galaxies"].get_record(w.name).sha256,
        ),
    shell:
        STEP_SHELL


rule check_sources:
    """The checksum and credit of every source file of one part, for the report."""
    input:
        files=lambda w: list(SOURCES[w.part].used.values()),
    output:
        RUN / "{part}/sources.h5",
    log:
        RUN / "logs/check_sources/{part}.log",
    benchmark:
        RUN / "benchmarks/check_sources/{part}.tsv"
    priority: 2
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(10, 1),
    params:
        **bind_step("check_sources", records=lambda w: SOURCES[w.part].list_records()),
    shell:
        STEP_SHELL
