"""Rank the combinations of feature groups for one classical redshift model, on one fold."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.evaluation.metric_records import write_summary
from zcast.features.summary_features import read_summary_features
from zcast.pipeline.quasars import search_features


def main(
    dataset: Path, features: Path, output: Path, *, model: str, seed: int, provenance: Provenance
) -> None:
    fold = read_dataset(dataset, parts=())
    search = search_features(model, fold, read_summary_features(features), seed=seed)
    write_summary(output, search, provenance)
