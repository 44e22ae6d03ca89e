"""The rates of `zcast predict` for one file, a deep sample and 1,000 partitions, on one thread.

Usage: python tests/benchmarks/survey_rates.py DATA WORK_DIRECTORY PYTHON_WITH_RAIL [ROW_COUNT ...]

DATA is the directory of the survey files. Models in WORK_DIRECTORY are reused, and it needs 5 GB
of disk. Each ROW_COUNT adds a single file of that size, to compare the peak memory.
"""

import os
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from speed import BENCHMARK_DIRECTORY, BenchmarkPaths, measure_process

ROW_COUNT = 10**6
PARTITION_COUNT = 1000
TRAINING_ROW_COUNT = 10_225
# FlexZBoost's rate is that between these sizes, which leaves out its start-up, unlike zcast's.
BASELINE_ROW_COUNTS = (1000, 21_000)
DEEP_REDSHIFT_FACTOR = 1.5  # DC2's labels then reach z = 4.5
ZCAST = (sys.executable, "-m", "zcast")


def write_tables(paths, row_counts):
    """Return the DC2 and the deep training table, and a table to predict for by row count."""
    import h5py
    import pandas as pd
    from speed_commands import make_dc2_table

    training = make_dc2_table(paths, "training", TRAINING_ROW_COUNT)
    deep_training = shutil.copy(training, paths.work_directory / "deep_training.hdf5")
    with h5py.File(deep_training, "r+") as file:
        file["photometry/redshift"][:] *= DEEP_REDSHIFT_FACTOR
    tables = {count: make_dc2_table(paths, "validation", count) for count in row_counts}
    with h5py.File(tables[ROW_COUNT]) as file:
        frame = pd.DataFrame({name: column[()] for name, column in file["photometry"].items()})
    directory = paths.work_directory / "partitions"
    directory.mkdir(exist_ok=True)
    for index, rows in frame.groupby(frame.index * PARTITION_COUNT // ROW_COUNT):
        rows.to_parquet(directory / f"{index}.parquet", index=False)
    return training, deep_training, tables


def main(data_directory, work_directory, rail_python, *extra_row_counts):
    paths = BenchmarkPaths(
        None, Path(data_directory).absolute(), Path(work_directory).absolute(), None
    )
    paths.work_directory.mkdir(parents=True, exist_ok=True)
    extra_row_counts = list(map(int, extra_row_counts))
    # A child's peak memory includes its parent's, so the tables are made in another process.
    with ProcessPoolExecutor(1) as pool:
        row_counts = [*BASELINE_ROW_COUNTS, ROW_COUNT, *extra_row_counts]
        training, deep_training, tables = pool.submit(write_tables, paths, row_counts).result()
    rail = (Path(rail_python).absolute(), BENCHMARK_DIRECTORY / "rail_side.py")
    environment = os.environ | {"OMP_NUM_THREADS": "1"}

    def measure_command(*command):
        return measure_process(command, cwd=paths.work_directory, env=environment)

    for name, command in {
        "model.pkl": (*rail, "train", training),
        "dc2_model": (*ZCAST, "train", training, "--grid-step", 0.01, "--out"),
        "deep_model": (*ZCAST, "train", deep_training, "--out"),
    }.items():
        if not (paths.work_directory / name).exists():
            measure_command(*command, name)
    small, large = (
        measure_command(*rail, "predict", tables[count], "model.pkl", "pdfs.hdf5").cpu_seconds
        for count in BASELINE_ROW_COUNTS
    )
    baseline_rate = (BASELINE_ROW_COUNTS[1] - BASELINE_ROW_COUNTS[0]) / (large - small)
    print(f"FlexZBoost: {baseline_rate:.0f} rows per CPU second", flush=True)

    output = paths.work_directory / "rates"
    for label, model, table, row_count in (
        ("start-up", "dc2_model", tables[1000], 1000),
        ("one file", "dc2_model", tables[ROW_COUNT], ROW_COUNT),
        ("deep sample", "deep_model", tables[ROW_COUNT], ROW_COUNT),
        (f"{PARTITION_COUNT} partitions", "dc2_model", "partitions", ROW_COUNT),
        *((f"{count} rows", "dc2_model", tables[count], count) for count in extra_row_counts),
    ):
        result = measure_command(*ZCAST, "predict", model, table, "--out", output)
        size = sum(path.stat().st_size for path in output.rglob("*") if path.is_file())
        shutil.rmtree(output)
        rate = row_count / result.cpu_seconds
        print(
            f"{label}: {result.cpu_seconds:.1f} CPU s, {rate:.0f} rows per CPU second, "
            f"{rate / baseline_rate:.1f}x, {result.peak_gigabytes:.2f} GB, "
            f"{size / row_count / 1000:.2f} kB per row",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
