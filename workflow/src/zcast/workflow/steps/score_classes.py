"""Score one classifier's quasar selection, without and with the simulated objects."""

from dataclasses import replace
from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.evaluation.metric_records import write_metrics
from zcast.evaluation.scoring import score_quasar_selection
from zcast.pdf.predictions import iter_prediction_blocks


def main(
    dataset: Path,
    predictions: Path,
    output: Path,
    *,
    model: str,
    shared_fold_count: int | None,
    resamples: int,
    seed: int,
    provenance: Provenance,
) -> None:
    sample = read_dataset(dataset, parts=())
    truth = replace(sample, class_index=sample.annotations["label"])
    evaluation = score_quasar_selection(
        iter_prediction_blocks(predictions),
        truth,
        model=model,
        shared_fold_count=shared_fold_count,
        resamples=resamples,
        seed=seed,
    )
    write_metrics(output, evaluation.records, provenance)
