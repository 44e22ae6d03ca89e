"""How much sooner zcast's training reaches a baseline's validation scores.

Usage: python tests/benchmarks/training.py RUN WORK_DIRECTORY [mlp] [cnn] [epoch_net]

The baselines' results are cached in WORK_DIRECTORY, so an interrupted run resumes. zcast trains for
more and more epochs until it reaches the scores, and the whole time of that training counts.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import make_runner, predict_mean_redshifts, train_uncalibrated_model
from training_baselines import TRAINING_SECONDS, compute_point_scores, get_baseline_scores

from zcast.data.dataset import read_dataset
from zcast.models.storage import read_model

EPOCH_COUNTS = {
    "mlp": (4, 8, 16, 32, 64),
    "cnn": (4, 12, 36, 56, 100),
    "epoch_net": (6, 12, 24, 48),
}
SPLITS = ("train", "validation", "calibration")
QUASAR_FOLD = "quasars/redshift/fold0"


def score_model(model, dataset, compute_scores):
    validation = dataset.select_splits("validation")
    return compute_scores(predict_mean_redshifts(make_runner(model), validation), validation.labels)


def train_to_targets(network, dataset, targets, baseline_seconds, compute_scores):
    """`targets` holds the scores to reach, by the baseline's label; lower is better."""
    for epochs in EPOCH_COUNTS[network]:
        start_time = time.perf_counter()
        model = train_uncalibrated_model(network, dataset, epochs=epochs)
        seconds = time.perf_counter() - start_time
        scores = score_model(model, dataset, compute_scores)
        print(f"{network}, {epochs} epochs, {seconds:.0f} s: {scores}", flush=True)
        for label, target in list(targets.items()):
            if all(scores[metric] <= target[metric] for metric in scores):
                speedup = baseline_seconds / seconds
                print(f"{network}: {speedup:.1f}x sooner than {label}, {target}", flush=True)
                del targets[label]
        if not targets:
            return
    print(f"{network} did not reach {targets}")


def compare_on_galaxies(run_directory, work_directory, network):
    dataset = read_dataset(run_directory / "galaxies/dataset.h5", splits=SPLITS)
    baselines = get_baseline_scores(dataset, network, work_directory)
    best = {metric: min(scores[metric] for scores in baselines) for metric in ("nmad", "outliers")}
    targets = {"the paper's recipe": baselines[0], "the best learning rate": best}
    train_to_targets(network, dataset, targets, TRAINING_SECONDS, compute_point_scores)


def compute_quasar_scores(predicted, redshift):
    residual = predicted - redshift
    return {
        "beyond_0.1": float(np.mean(np.abs(residual) > 0.1 * (1 + redshift))),
        "rms": float(np.sqrt(np.mean(residual**2))),
    }


def compare_on_quasars(run_directory):
    """The baseline of `epoch_net` is the run's own `lci_cnn` job."""
    dataset = read_dataset(run_directory / QUASAR_FOLD / "dataset.h5", splits=SPLITS)
    baseline = read_model(run_directory / QUASAR_FOLD / "lci_cnn/weights")
    targets = {"lci_cnn": score_model(baseline, dataset, compute_quasar_scores)}
    job = pd.read_csv(run_directory / f"benchmarks/train/{QUASAR_FOLD}/lci_cnn.tsv", sep="\t")
    print(f"lci_cnn: {job['cpu_time'][0]:.0f} s of CPU")
    train_to_targets("epoch_net", dataset, targets, job["cpu_time"][0], compute_quasar_scores)


def main(run_directory, work_directory, *networks):
    for network in networks or EPOCH_COUNTS:
        if network == "epoch_net":
            compare_on_quasars(Path(run_directory))
        else:
            compare_on_galaxies(Path(run_directory), Path(work_directory), network)


if __name__ == "__main__":
    main(*sys.argv[1:])
