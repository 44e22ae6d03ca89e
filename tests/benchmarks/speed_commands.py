"""Workloads of speed.py: the zcast command and FlexZBoost, from an input to an output file."""

import sys

import h5py
import numpy as np
from speed import BENCHMARK_DIRECTORY, measure_process

GRID_STEP = 0.01  # FlexZBoost's default; its grid has 301 points, and zcast's about 375
MAGNITUDE_SCATTER = 0.01  # makes the repeated rows of a validation table distinct
MAX_DETECTED_MAGNITUDE = 90  # DC2 encodes a non-detection as 99


def make_dc2_table(paths, split, row_count):
    """Return the path of a table in RAIL's layout, writing it unless it exists.

    Its rows are those of DC2's `split`, "training" or "validation", truncated or repeated to
    `row_count`.
    """
    path = paths.work_directory / f"dc2_{split}_{row_count}.hdf5"
    if path.exists():
        return path
    rng = np.random.default_rng(0)
    source_path = paths.data_directory / f"dc2/test_dc2_{split}_9816.hdf5"
    with h5py.File(source_path) as source, h5py.File(path, "w") as file:
        for name, column in source["photometry"].items():
            values = np.resize(column[()], row_count)
            is_magnitude = name.startswith("mag") and "err" not in name
            if name == "id":
                values = np.arange(row_count)
            elif is_magnitude and split == "validation":
                scattered = values + rng.normal(0, MAGNITUDE_SCATTER, row_count)
                is_detected = values < MAX_DETECTED_MAGNITUDE
                values = np.where(is_detected, scattered, values).astype(values.dtype)
            file[f"photometry/{name}"] = values
    return path


def prepare_command(paths, *command):
    """Return a workload that runs `command` in `paths.work_directory`."""

    def run_workload():
        measurement = measure_process(command, cwd=paths.work_directory)
        return {"seconds": measurement.seconds, "GB": measurement.peak_gigabytes}

    return run_workload


def prepare_zcast_command(paths, *arguments):
    return prepare_command(paths, sys.executable, "-m", "zcast", *arguments, "--overwrite")


def prepare_rail_command(paths, *arguments):
    script_path = BENCHMARK_DIRECTORY / "rail_side.py"
    return prepare_command(paths, paths.rail_python, script_path, *arguments)


def prepare_training(paths, row_count, implementation):
    table = make_dc2_table(paths, "training", row_count)
    if implementation == "baseline":
        return prepare_rail_command(paths, "train", table, "model.pkl")
    return prepare_zcast_command(paths, "train", table, "--out", "model", "--grid-step", GRID_STEP)


def prepare_prediction(paths, row_count, implementation):
    """The workload reads the model that the workload of `prepare_training` wrote."""
    table = make_dc2_table(paths, "validation", row_count)
    if implementation == "baseline":
        return prepare_rail_command(paths, "predict", table, "model.pkl", "pdfs.hdf5")
    return prepare_zcast_command(paths, "predict", "model", table, "--out", "predictions")
