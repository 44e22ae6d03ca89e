"""The route from a rule's files and settings to the parameters of its step."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Literal

import pytest
from pydantic import ValidationError

from zcast.config.base import WORKFLOW_ROOT
from zcast.config.sections import SplitsConfig
from zcast.workflow.resources import MAX_RUNTIME_MINUTES, scale_memory, scale_runtime
from zcast.workflow.runner import bind_arguments


def run_example(
    table: Path,
    shards: list[Path],
    stamps: Path | None,
    *,
    splits: SplitsConfig,
    shard: int,
    target: Literal["class", "redshift"] = "redshift",
):
    """A step's signature."""


def test_arguments_are_converted_to_their_annotations():
    files = [("table", "a b"), ("shards", "0"), ("shards", "1"), ("stamps", "c")]
    context = {"shard": "3", "target": "class", "unused": "x"}
    assert bind_arguments(run_example, files, {"splits": {"test": 0.5}}, context) == {
        "table": Path("a b"),
        "shards": [Path("0"), Path("1")],
        "stamps": Path("c"),
        "splits": SplitsConfig(test=0.5),
        "shard": 3,
        "target": "class",
    }


def test_absent_files_need_no_placeholder():
    arguments = bind_arguments(run_example, [("table", "a")], {}, {})
    assert arguments == {"table": Path("a"), "shards": [], "stamps": None}


def test_files_and_settings_override_wildcards():
    context = {"table": "wildcard", "shard": "1"}
    arguments = bind_arguments(run_example, [("table", "a")], {"shard": 2}, context)
    assert (arguments["table"], arguments["shard"]) == (Path("a"), 2)


@pytest.mark.parametrize(
    ("files", "settings", "error_type", "message"),
    [
        ([("tabel", "a")], {}, TypeError, "no parameters .'tabel'"),
        ([], {"sede": 1}, TypeError, "no parameters .'sede'"),
        ([("table", "a"), ("table", "b")], {}, TypeError, "table takes one path"),
        ([("table", "a")], {"table": "b"}, TypeError, "both files and settings"),
        ([], {"target": "mass"}, ValidationError, "'class' or 'redshift'"),
    ],
)
def test_mismatch_with_signature_is_refused(files, settings, error_type, message):
    with pytest.raises(error_type, match=message):
        bind_arguments(run_example, files, settings, {})


def test_resources_scale_with_input_size_and_attempt(tmp_path):
    (tmp_path / "weights").write_bytes(bytes(1000))
    inputs = [str(tmp_path), str(tmp_path / "made by the group")]
    assert scale_memory(100, 2e7)(None, inputs, 2) == 240
    assert scale_runtime(10, 2e6)(None, inputs, 2) == 24
    assert scale_runtime(1000)(None, inputs, 2) == MAX_RUNTIME_MINUTES


STEP = """
import json
from pathlib import Path
from zcast.core.errors import InputError
from zcast.core.provenance import Provenance

def main(parts: list[Path], curve: Path, output: Path, text: str, name: str, gpu: int,
         provenance: Provenance):
    if name == "invalid":
        raise InputError("pass `light_curves=`")
    output.write_text(repr([[path.read_text() for path in parts], text, gpu, provenance.seed]))
"""
SNAKEFILE = """
import sys
sys.path.insert(0, f"{workflow.basedir}/src")
from zcast.workflow.commands import TRAINING_SHELL, StepBinder, configure_environment
from zcast.workflow.sources import Sources, read_source_table
configure_environment()
SOURCES = Sources(read_source_table(Path("sources.tsv")), Path("mirror"), {})
CURVE = SOURCES.resolve_path("curve")
SOURCES.resolve_path("unrelated")
bind_step = StepBinder(7, {"part": SOURCES}).bind_step

rule example:
    input:
        parts=sorted(Path("parts").iterdir()),
        curve=CURVE,
    output: "-out put's/{name}.txt"
    log: "a log's/{name}.log"
    resources: gpu_count=config.get("gpu", 0), allow_cpu=1
    params: **bind_step("example", text=TEXT, config_section="predict")
    shell: TRAINING_SHELL
"""
TEXT = """{braces} 'single' "double" $HOME `true` a=b \\"""
PART_COUNT = 800  # their names total more than the 128 KiB that Linux allows per argument


def run_snakemake(directory, name, *options):
    command = [sys.executable, "-m", "snakemake", "--cores", "1", *options]
    command += ["--", f"-out put's/{name}.txt"]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True)


@pytest.fixture
def example_workflow(tmp_path):
    directory = tmp_path / "it's a {run}"
    shutil.copytree(WORKFLOW_ROOT / "workflow/src", directory / "src")
    (directory / "src/zcast/workflow/steps/example.py").write_text(STEP)
    (directory / "Snakefile").write_text(f"TEXT = {TEXT!r}\n{SNAKEFILE}")
    sha256 = hashlib.sha256(b"curve").hexdigest()
    rows = ["name\turl\tsha256\tcredit", f"curve\t\t{sha256}\t", f"unrelated\t\t{sha256}\t"]
    (directory / "sources.tsv").write_text("\n".join(rows))
    for name in ("mirror", "parts"):
        (directory / name).mkdir()
    (directory / "mirror/curve").write_text("curve")
    for index in range(PART_COUNT):
        (directory / "parts" / f"{index:03} {TEXT[9:]}{'x' * 150}").write_text(str(index))
    return directory


@pytest.mark.slow
def test_shell_line_passes_any_text_and_ignores_directory_and_resources(example_workflow):
    process = run_snakemake(example_workflow, "valid", "--config", "gpu=2")
    assert process.returncode == 0, process.stderr[-2000:]
    expected = [[str(index) for index in range(PART_COUNT)], TEXT, 2, 7]
    assert (example_workflow / "-out put's/valid.txt").read_text() == repr(expected)
    moved = example_workflow.rename(example_workflow.with_name("moved"))
    assert "Nothing to be done" in run_snakemake(moved, "valid").stderr


@pytest.mark.slow
def test_input_error_and_bad_checksum_end_the_log(example_workflow):
    assert run_snakemake(example_workflow, "invalid").returncode == 1
    log = (example_workflow / "a log's/invalid.log").read_text()
    assert log == "error: pass predict.light_curves\n"

    (example_workflow / "mirror/curve").write_text("corrupt")
    assert run_snakemake(example_workflow, "valid").returncode == 1
    log = (example_workflow / "a log's/valid.log").read_text()
    assert log.startswith("error: mirror/curve: its checksum differs")
