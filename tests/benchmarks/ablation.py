"""An ablation of the ensemble networks: each row changes one thing, and scores the test split.

Usage: python tests/benchmarks/ablation.py results/public
"""

import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import bootstrap_metrics, print_scores, train_and_compute_residuals

from zcast.data.dataset import read_dataset
from zcast.evaluation.truth_join import join_redshifts
from zcast.features.variability import compute_variability_features
from zcast.models.ensembles import epoch_net
from zcast.pdf.predictions import iter_prediction_blocks

GALAXY_METRICS = ("nmad", "outliers")
QUASAR_METRICS = ("within_0.1", "rms")
FLUX_NET_OVERRIDES = {
    "one mixture component": {"peaks": 1},
    "one member": {"members": 1},
    "no mixup or flux_noise": {"mixing": 0, "flux_noise": 0},
}


def compute_colour_features(*arguments):
    """Call `compute_variability_features`, and keep only its mean fluxes and their errors."""
    features = compute_variability_features(*arguments)
    return replace(features, variability=features.variability[:, :0])


def print_point_estimate_scores(task_directory, truth, networks, metrics):
    """Score the run's predictions of each of `networks` by their means and by their medians."""
    for network in networks:
        for estimate in ("mean", "median"):
            blocks = iter_prediction_blocks(task_directory / network / "predictions")
            residuals = join_redshifts(blocks, truth, estimate)
            print_scores(f"{network}, {estimate}", bootstrap_metrics(residuals), metrics)


def print_retrained_scores(network, label, dataset, metrics, **recipe_overrides):
    residuals = train_and_compute_residuals(network, dataset, **recipe_overrides)
    print_scores(f"{network}, {label}", bootstrap_metrics(residuals), metrics)


def ablate_galaxy_networks(mock_directory):
    galaxies = read_dataset(mock_directory / "dataset.h5", parts=["photometry"])
    networks = ("mlp", "flux_net", "stamp_net")
    print_point_estimate_scores(mock_directory, galaxies, networks, GALAXY_METRICS)
    for label, overrides in FLUX_NET_OVERRIDES.items():
        print_retrained_scores("flux_net", label, galaxies, GALAXY_METRICS, **overrides)


def ablate_quasar_networks(fold_directory):
    """Of the test split, only the paper's subset is scored, and only where it has a redshift."""
    quasars = read_dataset(fold_directory / "dataset.h5")
    is_scored = quasars.annotations["paper_subset"] & np.isfinite(quasars.redshift)
    quasars = quasars.select_rows((quasars.split != "test") | is_scored)
    print_point_estimate_scores(fold_directory, quasars, ("lci_cnn", "epoch_net"), QUASAR_METRICS)
    with patch.object(epoch_net, "compute_variability_features", compute_colour_features):
        print_retrained_scores("epoch_net", "colours only", quasars, QUASAR_METRICS)
    print_retrained_scores("epoch_net", "no diversity", quasars, QUASAR_METRICS, diversity=0)


def main(run_directory):
    ablate_galaxy_networks(run_directory / "galaxies")
    ablate_quasar_networks(run_directory / "quasars/redshift/fold0")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
