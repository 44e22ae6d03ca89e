"""The time and peak memory of each stage and of its baseline, on a small and a large input.

Usage: python tests/benchmarks/speed.py RUN DATA WORK_DIRECTORY PYTHON_WITH_RAIL [CASE ...]

RUN is a finished `public` run, and DATA the directory of its survey files. Each implementation is
measured in a subprocess, so that its peak memory is its own. A child's peak includes its parent's
memory at the fork, so this module imports only the standard library.
"""

import importlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

BENCHMARK_DIRECTORY = Path(__file__).absolute().parent
sys.path.append(str(BENCHMARK_DIRECTORY.parent))  # for the tests' modules support and sed_fits

# A workload is repeated until either limit is reached, and its minimum time is reported.
MAX_REPEAT_SECONDS = 8
MAX_REPEAT_COUNT = 5
IMPLEMENTATIONS = ("baseline", "zcast")
WORKER_OPTION = "--side"


class Case(NamedTuple):
    """`module.function(paths, size, implementation, *arguments)` returns the workload to time.

    `paths` is a `BenchmarkPaths`, and `implementation` one of `IMPLEMENTATIONS`. The workload takes
    no arguments. It returns None, or a dict of figures to print, in which "seconds" and "GB"
    replace the measured time and peak memory.
    """

    module: str
    function: str
    sizes: tuple[int, ...]
    arguments: tuple[object, ...] = ()


CASES = {
    # The size of a training step is the paper's batch size.
    "loop_mlp": Case("speed_networks", "prepare_training_step", (2048,), ("mlp",)),
    "loop_cnn": Case("speed_networks", "prepare_training_step", (1024,), ("cnn",)),
    "pdfs_mlp": Case("speed_networks", "prepare_pdfs", (600, 6000), ("mlp",)),
    "pdfs_cnn": Case("speed_networks", "prepare_pdfs", (50, 500), ("cnn",)),
    "pdfs_hybrid": Case("speed_networks", "prepare_pdfs", (50, 500), ("hybrid",)),
    "pdfs_transfer": Case("speed_networks", "prepare_pdfs", (50, 500), ("transfer",)),
    "stamp_net": Case("speed_networks", "prepare_stamp_net", (50, 500)),
    # `predict` reads the models that `train` writes.
    "train": Case("speed_commands", "prepare_training", (1022, 10225)),
    "predict": Case("speed_commands", "prepare_prediction", (10**5, 10**6)),
    "seds": Case("speed_mock", "prepare_sed_fits", (10**4, 10**5)),
    "tile": Case("speed_mock", "prepare_tile_photometry", (100, 1000)),
}


class BenchmarkPaths(NamedTuple):
    """The command line's paths, made absolute. None where a script has no use for one."""

    run_directory: Path | None
    data_directory: Path
    work_directory: Path
    rail_python: Path | None


class ProcessMeasurement(NamedTuple):
    stdout: str
    seconds: float  # wall-clock
    peak_gigabytes: float
    cpu_seconds: float


def measure_process(command, **popen_options):
    """Run `command`, a sequence of arguments. A non-zero exit raises `CalledProcessError`."""
    arguments = [str(argument) for argument in command]
    start = time.perf_counter()
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, **popen_options) as process:
        stdout = process.stdout.read()
        _, wait_status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(wait_status)
    seconds = time.perf_counter() - start
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments, stdout)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return ProcessMeasurement(stdout, seconds, usage.ru_maxrss * 1024 / 1e9, cpu_seconds)


def run_worker(case_name, size, implementation, *path_arguments):
    """Time one workload in this process, and print the figures of its fastest repeat as JSON."""
    case = CASES[case_name]
    paths = BenchmarkPaths(*map(Path, path_arguments))
    prepare_workload = getattr(importlib.import_module(case.module), case.function)
    run_workload = prepare_workload(paths, int(size), implementation, *case.arguments)
    repeats = []
    deadline = time.perf_counter() + MAX_REPEAT_SECONDS
    while len(repeats) < MAX_REPEAT_COUNT and (start := time.perf_counter()) < deadline:
        figures = run_workload() or {}
        repeats.append({"seconds": time.perf_counter() - start} | figures)
    print(json.dumps(min(repeats, key=lambda figures: figures["seconds"])))


def measure_implementation(case_name, size, implementation, paths, **popen_options):
    """Return the figures of `run_worker` in a subprocess, with that process's peak memory."""
    command = [sys.executable, __file__, WORKER_OPTION, case_name, size, implementation, *paths]
    measurement = measure_process(command, **popen_options)
    return {"GB": measurement.peak_gigabytes} | json.loads(measurement.stdout.splitlines()[-1])


def print_comparison(case_name, size, results):
    """`results` holds the figures of each of `IMPLEMENTATIONS`."""
    speedup = results["baseline"]["seconds"] / results["zcast"]["seconds"]
    fields = [f"{case_name}, {size}: {speedup:.1f}x"]
    for implementation, figures in results.items():
        values = ", ".join(f"{value:.3g} {unit}" for unit, value in figures.items())
        fields.append(f"{implementation} {values}")
    print("; ".join(fields), flush=True)


def main(*arguments):
    path_count = len(BenchmarkPaths._fields)
    paths = BenchmarkPaths(*(Path(argument).absolute() for argument in arguments[:path_count]))
    paths.work_directory.mkdir(parents=True, exist_ok=True)
    core_count = len(os.sched_getaffinity(0))
    environment = os.environ | {
        "OMP_NUM_THREADS": str(core_count),
        "TF_NUM_INTRAOP_THREADS": str(core_count),
        "TF_NUM_INTEROP_THREADS": "1",
        "TF_CPP_MIN_LOG_LEVEL": "3",
        "TF_ENABLE_ONEDNN_OPTS": "1",
    }
    print(f"{core_count} cores")
    with (paths.work_directory / "speed.log").open("a") as log_file:
        for case_name in arguments[path_count:] or CASES:
            for size in CASES[case_name].sizes:
                results = {
                    implementation: measure_implementation(
                        case_name, size, implementation, paths, stderr=log_file, env=environment
                    )
                    for implementation in IMPLEMENTATIONS
                }
                print_comparison(case_name, size, results)


if __name__ == "__main__":
    if sys.argv[1] == WORKER_OPTION:
        run_worker(*sys.argv[2:])
    else:
        main(*sys.argv[1:])
