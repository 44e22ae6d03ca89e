"""The download size and the GPU check that precede a run, and Snakemake's own report."""

import re
import zipfile

import pytest

from zcast.workflow.sources import (
    SourceSize,
    format_download_size,
    get_source_size,
    read_source_sizes,
)

# A small stand-in for the workflow, with the real rule names and hooks. Its target uses two
# downloads: `old` for a finished result and `new` for a training.
SNAKEFILE = """
import sys
sys.path.insert(0, workflow.basedir + "/workflow/src")
from zcast.workflow.commands import configure_environment
from zcast.workflow.gpu_requests import configure_gpu_requests
from zcast.workflow.preflight import check_gpu_before_downloads
configure_environment()

onstart:
    check_gpu_before_downloads(workflow)

rule download:
    output: "{name}.source"
    shell: "echo download {wildcards.name} >> events; touch {output}"

rule copy_source:
    input: "old.source"
    output: "old.result"
    shell: "touch {output}"

rule train:
    input: "new.source", "old.result"
    output: "weights"
    resources: allow_cpu=config.get("allow_cpu", 0)
    shell: "echo train >> events; touch {output}"

rule check_device:
    shell: "echo check {resources.gpu_count} >> events; test -e gpu"

configure_gpu_requests(workflow, "train")
configure_gpu_requests(workflow, "check_device")
"""


def test_sizes_may_be_estimated_shared_or_missing(tmp_path):
    table = tmp_path / "sources.tsv"
    table.write_text("name\tcredit\tbytes\na\t\t2500000\ntiles/*\t\t~1700000000\nb\t\t\nc\t\n")
    sizes = read_source_sizes(table)
    exact, tile, empty, absent = (get_source_size(sizes, n) for n in ("a", "tiles/1", "b", "c"))
    assert (exact, empty, absent) == (SourceSize(2_500_000, False), None, None)
    assert format_download_size([exact]) == "1 file, 2.5 MB"
    assert format_download_size([tile, tile]) == "2 files, about 3.4 GB"
    assert format_download_size([exact, None]) == "2 files, 2.5 MB without the 1 of unknown size"
    assert format_download_size([None]) == "1 file of unknown size"


@pytest.mark.slow
def test_dry_run_prints_the_size_of_the_planned_downloads(project):
    (project.directory / "one.yaml").write_text("{run: one, seed: 1}")
    plan = project.run_snakemake("--configfile", "one.yaml", "--dry-run")
    assert re.search(r"To download: \d+ files, about 12\d\.\d GB.*\n.* add `extends: public`", plan)
    assert "check_device" not in plan

    plan = project.run_snakemake("light_curves", "--config", "extends=public", "--dry-run")
    assert re.search(r"To download: \d+ files, (about )?\d+\.\d MB\.\n\n", plan)
    assert "results/public/quasars/dataset.h5" in plan


@pytest.mark.slow
def test_gpu_check_precedes_downloads_and_repeats_none(project):
    (project.directory / "Snakefile").write_text(SNAKEFILE)
    event_path = project.directory / "events"

    def collect_events(*arguments, expect_success=True):
        event_path.write_text("")
        project.run_snakemake(*arguments, "--resources", "gpu=1", expect_success=expect_success)
        return event_path.read_text().splitlines()

    assert collect_events("old.result") == ["download old"]
    (project.directory / "old.source").unlink()
    assert collect_events("weights", "--retries", "2", expect_success=False) == ["check 1"]
    (project.directory / "gpu").touch()
    assert collect_events("weights", "--until", "train") == ["check 1", "download new", "train"]
    assert collect_events("weights", "--force") == ["train"]
    for name in ("new.source", "weights"):
        (project.directory / name).unlink()
    assert collect_events("weights", "--config", "allow_cpu=1") == ["download new", "train"]


@pytest.mark.slow
def test_snakemake_report_holds_figures_and_tables(demo, tmp_path):
    demo.run_snakemake("--report", tmp_path / "report.zip")
    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        names = {name.rpartition("/")[2] for name in archive.namelist()}
    assert {"stamps.png", "pit.png", "sky.png", "nz.csv", "layers.csv", "metrics.csv"} <= names
