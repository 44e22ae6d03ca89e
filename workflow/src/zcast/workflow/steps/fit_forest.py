"""Fit the random-forest classifier on one fold, and write the same raw outputs as a network."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.data import store
from zcast.data.dataset import read_dataset
from zcast.features.summary_features import read_summary_features
from zcast.pipeline.quasars import run_forest_classifier


def main(dataset: Path, features: Path, output: Path, *, seed: int, provenance: Provenance) -> None:
    fold = read_dataset(dataset, parts=())
    outputs = run_forest_classifier(fold, read_summary_features(features), seed=seed)
    arrays = {"calibration": outputs.calibration, "test": outputs.test}
    store.write_store(output, "outputs", arrays, provenance)
