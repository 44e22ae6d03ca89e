"""Score one model's PDFs against the true redshifts."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.evaluation.metric_records import write_metrics
from zcast.evaluation.residuals import ResidualsMetadata, write_residuals
from zcast.evaluation.scoring import score_survey_redshifts
from zcast.pdf.predictions import iter_prediction_blocks


def main(
    dataset: Path,
    predictions: Path,
    table: Path,
    residuals: Path,
    *,
    task_label: str,
    model: str,
    estimate: str,
    subset: str,
    resamples: int,
    seed: int,
    provenance: Provenance,
    shared_fold_count: int | None = None,
) -> None:
    """`task_label` is the column `task` of metrics.csv; the wildcard `task` is a directory."""
    truth = read_dataset(dataset, parts=())
    evaluation = score_survey_redshifts(
        iter_prediction_blocks(predictions),
        truth,
        task=task_label,
        model=model,
        estimate=estimate,
        subset=subset,
        shared_fold_count=shared_fold_count,
        resamples=resamples,
        seed=seed,
    )
    write_metrics(table, evaluation.records, provenance)
    metadata = ResidualsMetadata(task=task_label, model=model, data_kind=truth.metadata.data_kind)
    write_residuals(residuals, evaluation.matches, provenance, metadata)
