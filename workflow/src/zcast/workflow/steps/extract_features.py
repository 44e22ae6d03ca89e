"""Compute the summary features of every light curve, for the classical models and the figures."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.features.summary_features import compute_summary_features, write_summary_features


def main(dataset: Path, output: Path, *, provenance: Provenance) -> None:
    sample = read_dataset(dataset)
    assert sample.light_curves is not None
    features = compute_summary_features(sample.ids, sample.light_curves)
    write_summary_features(output, features, provenance)
