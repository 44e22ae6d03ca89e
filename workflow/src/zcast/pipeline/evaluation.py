"""Scoring predictions against the truth, with the files that `zcast evaluate` writes."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from zcast.config.column_map import ColumnMap, load_column_map
from zcast.core.errors import InputError
from zcast.core.partitions import PartitionedTable
from zcast.core.provenance import Provenance
from zcast.data.dataset import Dataset
from zcast.evaluation.metric_records import MetricRecord, write_metrics
from zcast.evaluation.samples import MAGNITUDE_ANNOTATION, MAX_BINNED_MAGNITUDE
from zcast.evaluation.scoring import score_predictions
from zcast.pdf.predictions import Predictions
from zcast.readers.catalog import open_mapped_table
from zcast.readers.inputs import TableInput, resolve_table
from zcast.readers.labels import read_truth
from zcast.readers.measurements import mask_sentinels
from zcast.readers.tables import TableSource, read_columns


def evaluate_predictions(
    open_blocks: Callable[[], Iterable[Predictions]],
    truth: Dataset,
    directory: Path | None,
    *,
    resamples: int,
    seed: int,
    provenance: Provenance,
    with_bins: bool = False,
) -> list[MetricRecord]:
    """Return the scores, and write them with their figures into `directory` unless it is None.

    Each call of `open_blocks` starts a new pass over the predictions, so that they need not fit
    in memory. `with_bins` is that of `score_predictions`.
    """
    evaluation = score_predictions(
        open_blocks(), truth, resamples=resamples, seed=seed, with_bins=with_bins
    )
    if directory is not None:
        from zcast.report.evaluation import write_evaluation_figures  # Matplotlib is slow to import

        write_metrics(directory / "metrics.csv", evaluation.records, provenance)
        write_evaluation_figures(directory, evaluation, open_blocks(), provenance)
    return evaluation.records


def add_magnitudes(
    truth: Dataset, source: TableInput, column: str, column_map: ColumnMap
) -> Dataset:
    """Annotate `truth`, which was read from `source`, with the magnitudes in `column`."""
    table = resolve_table(source)
    parts = table.paths if isinstance(table, PartitionedTable) else [table]
    values = [open_mapped_table(part, column_map).read_columns([column])[column] for part in parts]
    magnitudes = mask_sentinels(np.concatenate(values), column_map.missing)
    if not ((magnitudes > 0) & (magnitudes < MAX_BINNED_MAGNITUDE)).any():
        raise InputError(
            f"`magnitude=` must name a column of magnitudes; '{column}' has no value between 0 "
            f"and {MAX_BINNED_MAGNITUDE}"
        )
    return replace(truth, annotations=truth.annotations | {MAGNITUDE_ANNOTATION: magnitudes})


def read_point_estimates(source: TableSource, column: str, column_map: ColumnMap) -> Predictions:
    """Read another tool's redshifts from `column`. Of `column_map`, ids and positions apply.

    A negative estimate counts like any other; only a code for no value, such as -99, does not.
    """
    values = column_map.model_dump()
    identity_keys = {key: values[key] for key in ("id", "ra", "dec", "missing") if key in values}
    identity_map = load_column_map(identity_keys | {"redshift": column})
    objects = read_truth(source, identity_map, "redshift", "real")
    estimates = mask_sentinels(read_columns(source, [column])[column], column_map.missing)
    return Predictions.from_point_estimates(objects, estimates, column)
