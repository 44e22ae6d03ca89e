"""Average one or more classifiers on one fold, and select quasars at the configured recall."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.data import store
from zcast.data.dataset import read_dataset
from zcast.models.combined import average_probabilities
from zcast.pdf.predictions import write_predictions
from zcast.surveys.stripe82.candidates import select_quasars


def main(
    dataset: Path, raw_outputs: list[Path], output: Path, *, recall: float, provenance: Provenance
) -> None:
    members = [store.read_store(path, "outputs", ["calibration", "test"]) for path in raw_outputs]
    predictions = select_quasars(
        read_dataset(dataset, parts=()),
        average_probabilities([member["calibration"] for member in members]),
        average_probabilities([member["test"] for member in members]),
        recall=recall,
    )
    write_predictions(output, [predictions], provenance)
