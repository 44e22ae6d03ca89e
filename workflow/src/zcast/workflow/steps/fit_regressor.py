"""Fit one classical redshift model on one fold, and write the same predictions as a network."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.evaluation.metric_records import read_summary
from zcast.features.summary_features import read_summary_features
from zcast.pdf.predictions import write_predictions
from zcast.pipeline.quasars import get_best_groups, run_classical_regressor


def main(
    dataset: Path,
    features: Path,
    feature_search: Path | None,
    output: Path,
    *,
    model: str,
    method: str,
    grid_step: float,
    seed: int,
    provenance: Provenance,
) -> None:
    predictions = run_classical_regressor(
        model,
        read_dataset(dataset, parts=()),
        read_summary_features(features),
        calibration_method=method,
        grid_step=grid_step,
        seed=seed,
        groups=get_best_groups(read_summary(feature_search)) if feature_search else None,
    )
    write_predictions(output, [predictions], provenance)
