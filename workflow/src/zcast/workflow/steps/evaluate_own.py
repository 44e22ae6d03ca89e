"""Score and plot one network's predictions for a user's test objects."""

from functools import partial
from pathlib import Path

from zcast.core.files import write_atomically
from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.evaluation.metric_records import write_metrics
from zcast.pdf.predictions import iter_prediction_blocks
from zcast.pipeline.evaluation import evaluate_predictions


def main(
    dataset: Path,
    predictions: Path,
    evaluation: Path,
    scores: Path,
    *,
    resamples: int,
    seed: int,
    provenance: Provenance,
) -> None:
    with write_atomically(evaluation) as directory:
        directory.mkdir()
        records = evaluate_predictions(
            partial(iter_prediction_blocks, predictions),
            read_dataset(dataset, parts=(), splits=["test"]),
            directory,
            resamples=resamples,
            seed=seed,
            provenance=provenance,
        )
    write_metrics(scores, records, provenance)
