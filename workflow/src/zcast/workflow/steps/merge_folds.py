"""Join one model's folds, so that each object has a prediction by a model not trained on it."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.pdf.predictions import read_predictions, write_predictions
from zcast.surveys.stripe82.folds import merge_folds


def main(folds: list[Path], output: Path, *, provenance: Provenance) -> None:
    merged = merge_folds([read_predictions(directory) for directory in folds])
    write_predictions(output, [merged], provenance)
