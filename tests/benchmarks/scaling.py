"""The start-up time of zcast, and the time and memory of `zcast predict` up to ten million rows.

Usage: python tests/benchmarks/scaling.py DATA WORK_DIRECTORY

DATA is the directory of the survey files. WORK_DIRECTORY needs 20 GB of disk.
"""

import shutil
import sys
from pathlib import Path

from speed import BenchmarkPaths, measure_process
from speed_commands import make_dc2_table, prepare_training, prepare_zcast_command

TRAINING_ROW_COUNT = 10_000
ROW_COUNTS = (100, 10**6, 10**7)
OUTPUT_NAME = "scaling"


def main(data_directory, work_directory):
    paths = BenchmarkPaths(None, data_directory, work_directory, None)
    work_directory.mkdir(parents=True, exist_ok=True)
    if not (work_directory / "model").exists():
        run_training = prepare_training(paths, TRAINING_ROW_COUNT, "zcast")
        run_training()
    startup = measure_process([sys.executable, "-m", "zcast", "--help"])
    print(f"--help: {startup.seconds:.2f} s")
    for row_count in ROW_COUNTS:
        table = make_dc2_table(paths, "validation", row_count)
        arguments = ("predict", "model", table, "--out", OUTPUT_NAME)
        run_prediction = prepare_zcast_command(paths, *arguments)
        figures = run_prediction()
        print(f"{row_count} rows: {figures['seconds']:.1f} s, {figures['GB']:.2f} GB", flush=True)
        shutil.rmtree(work_directory / OUTPUT_NAME)
    table.unlink()  # the largest table; speed.py reuses the one of a million rows


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
