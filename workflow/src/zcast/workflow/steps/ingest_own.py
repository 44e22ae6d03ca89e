"""Read a user's labelled table, with any stamps or light curves, into dataset.h5."""

from pathlib import Path

from zcast.config.sections import SplitsConfig
from zcast.core.provenance import Provenance
from zcast.core.types import DataKind, Target
from zcast.data.dataset import write_dataset
from zcast.pipeline.training_set import read_training_set
from zcast.readers.inputs import InputSources


def main(
    table: Path | None,
    stamps: Path | None,
    light_curves: Path | None,
    columns: Path | None,
    survey: Path | None,
    output: Path,
    *,
    partitioned_table: str | list[str] | None,
    target: Target,
    data_kind: DataKind,
    splits: SplitsConfig,
    seed: int,
    provenance: Provenance,
) -> None:
    sources = InputSources.from_arguments(
        partitioned_table or table, stamps, light_curves, columns, survey
    )
    dataset = read_training_set(
        sources, target=target, data_kind=data_kind, splits=splits, seed=seed
    )
    write_dataset(output, dataset, provenance)
