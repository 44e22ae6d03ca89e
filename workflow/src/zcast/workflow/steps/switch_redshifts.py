"""Take the kNN's redshift where it is high, and the CNN's elsewhere (the paper's equation 3)."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.models.combined import switch_redshifts
from zcast.pdf.predictions import read_predictions, write_predictions


def main(knn: Path, cnn: Path, output: Path, *, threshold: float, provenance: Provenance) -> None:
    combined = switch_redshifts(read_predictions(knn), read_predictions(cnn), threshold=threshold)
    write_predictions(output, [combined], provenance)
