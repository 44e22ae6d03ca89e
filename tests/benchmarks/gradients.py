"""The scores of flux_net and stamp_net on mock galaxies with red centres and blue outskirts.

Usage: python tests/benchmarks/gradients.py results/public/galaxies
"""

import sys
from pathlib import Path

from common import (
    bootstrap_metrics,
    compute_residuals,
    make_runner,
    print_ratios,
    print_scores,
    train_and_compute_residuals,
)
from reobserving import reobserve_dataset

from zcast.data.dataset import read_dataset
from zcast.models.storage import read_model


def main(mock_directory):
    dataset = read_dataset(mock_directory / "dataset.h5")
    dataset = reobserve_dataset(mock_directory, dataset, realisation=1, variant="gradient")
    retrained_scores = {}
    for network in ("flux_net", "stamp_net"):
        runner = make_runner(read_model(mock_directory / network / "model"))
        residuals = compute_residuals(runner, dataset.select_splits("test"))
        print_scores(f"{network}, trained without gradients", bootstrap_metrics(residuals))
        retrained_scores[network] = bootstrap_metrics(train_and_compute_residuals(network, dataset))
        print_scores(f"{network}, trained with them", retrained_scores[network])
    print_ratios(
        "stamp_net / flux_net", retrained_scores["stamp_net"], retrained_scores["flux_net"]
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
