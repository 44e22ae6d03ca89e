"""Tests for label leakage.

Usage: python tests/benchmarks/leaks.py shuffled DATASET NETWORK [RECIPE_KEY=VALUE ...]
       python tests/benchmarks/leaks.py removed results/public/galaxies
       python tests/benchmarks/leaks.py sky results/public/quasars

Without a leak, the scores of `shuffled` and `removed` equal those of a constant prediction, and
those of `sky` equal the scores on random folds.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from common import (
    DEFAULT_CONFIG,
    SEED,
    bootstrap_metrics,
    make_runner,
    predict_mean_redshifts,
    print_scores,
    train_and_compute_residuals,
    train_uncalibrated_model,
)
from reobserving import reobserve_dataset

from zcast.data.dataset import read_dataset
from zcast.data.splits import assign_splits
from zcast.evaluation.residuals import Residuals
from zcast.models.training import SEEN_SPLITS

ACCURACY_LIMIT = 0.1  # on |error| / (1 + z)
EMPTY_STAMP_EPOCHS = 30
SKY_BLOCK_COUNT = 5
SKY_METRICS = ("within_0.1", "rms", "coverage68")


def is_accurate(redshift, true_redshift):
    return np.abs(redshift - true_redshift) < ACCURACY_LIMIT * (1 + true_redshift)


def print_validation_score(label, network, dataset, true_labels, **recipe_overrides):
    """Train on `dataset`, and score its validation split against that split's `true_labels`."""
    runner = make_runner(train_uncalibrated_model(network, dataset, **recipe_overrides))
    validation_set = dataset.select_splits("validation")
    if dataset.metadata.target == "class":
        probability = runner.compute_outputs(validation_set).outputs.mean(axis=1)
        is_correct = probability.argmax(axis=1) == true_labels
        baseline = np.bincount(true_labels).max() / len(true_labels)
        description = f"majority class {baseline:.3f}, accuracy"
    else:
        is_correct = is_accurate(predict_mean_redshifts(runner, validation_set), true_labels)
        constant = dataset.redshift[dataset.split == "train"].mean()
        baseline = is_accurate(constant, true_labels).mean()
        description = f"constant prediction {baseline:.3f}, within {ACCURACY_LIMIT}(1+z)"
    standard_error = is_correct.std() / np.sqrt(len(is_correct))
    print(f"{label}: {description} {is_correct.mean():.3f} ± {standard_error:.3f}", flush=True)


def score_shuffled_labels(dataset_path, network, *assignments):
    """Train with true and with permuted labels. Each of `assignments` is `RECIPE_KEY=VALUE`."""
    dataset = read_dataset(Path(dataset_path), splits=SEEN_SPLITS)
    pairs = (assignment.split("=") for assignment in assignments)
    overrides = {key: yaml.safe_load(value) for key, value in pairs}
    true_labels = dataset.labels[dataset.split == "validation"]
    print_validation_score(f"{network}, true labels", network, dataset, true_labels, **overrides)
    label_field = "class_index" if dataset.metadata.target == "class" else "redshift"
    shuffled_labels = np.random.default_rng(SEED).permutation(dataset.labels)
    dataset = replace(dataset, **{label_field: shuffled_labels})
    print_validation_score(f"{network}, shuffled", network, dataset, true_labels, **overrides)


def score_empty_stamps(mock_directory):
    """Train stamp_net on stamps from which the galaxy is removed."""
    mock_directory = Path(mock_directory)
    dataset = read_dataset(mock_directory / "dataset.h5", splits=SEEN_SPLITS)
    dataset = reobserve_dataset(mock_directory, dataset, realisation=1, variant="removed")
    true_redshift = dataset.redshift[dataset.split == "validation"]
    print_validation_score(
        "stamp_net, galaxy removed", "stamp_net", dataset, true_redshift, epochs=EMPTY_STAMP_EPOCHS
    )


def score_sky_blocks(quasar_directory):
    """Cross-validate epoch_net over `SKY_BLOCK_COUNT` ranges of right ascension, of equal count."""
    variables = read_dataset(Path(quasar_directory) / "dataset.h5")
    quasars = variables.select_rows(np.isfinite(variables.redshift))
    metadata = quasars.metadata.model_copy(update={"target": "redshift"})
    ra_rank = ((quasars.ra + 180) % 360).argsort().argsort()  # the stripe crosses ra = 0
    block_index = SKY_BLOCK_COUNT * ra_rank // quasars.row_count
    fractions = DEFAULT_CONFIG.splits.model_dump() | {"test": 0}
    training_split = assign_splits(quasars.ids, seed=SEED, **fractions)
    parts = []
    for test_block in range(SKY_BLOCK_COUNT):
        is_test = block_index == test_block
        fold = replace(quasars, metadata=metadata, split=np.where(is_test, "test", training_split))
        residuals = train_and_compute_residuals("epoch_net", fold)
        parts.append(residuals.select_rows(quasars.annotations["paper_subset"][is_test]))
    scores = bootstrap_metrics(Residuals.concatenate_rows(parts))
    print_scores("sky blocks held out", scores, SKY_METRICS)


COMMANDS = {
    "shuffled": score_shuffled_labels,
    "removed": score_empty_stamps,
    "sky": score_sky_blocks,
}

if __name__ == "__main__":
    COMMANDS[sys.argv[1]](*sys.argv[2:])
