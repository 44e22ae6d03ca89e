"""metrics.csv, with one row per sample, model and metric, and other small CSV tables."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from zcast.core.csv_files import write_csv
from zcast.core.errors import translate_read_errors
from zcast.core.provenance import Provenance, write_provenance
from zcast.evaluation.intervals import Score

METRIC_DTYPES = {
    "task": "str",
    "sample": "str",
    "model": "str",
    "metric": "str",
    "value": "float64",
    "low": "float64",
    "high": "float64",
    "n": "int64",
    "estimate": "str",
    "data_kind": "str",
}
FLOAT_FORMAT = "%.6g"


@dataclass(frozen=True, kw_only=True)
class MetricRecord(Score):
    """A row of metrics.csv, in which `object_count` is the column `n`.

    `estimate` is what the metric was computed from: `mean`, `median`, `pdf`, `probability`, or
    `point` for another tool's estimates.
    """

    task: str
    model: str
    estimate: str
    data_kind: str

    @classmethod
    def from_score(
        cls, score: Score, *, task: str, model: str, estimate: str, data_kind: str
    ) -> Self:
        return cls(**asdict(score), task=task, model=model, estimate=estimate, data_kind=data_kind)


def make_metrics_frame(records: Iterable[MetricRecord]) -> pd.DataFrame:
    """Return `records` as a DataFrame with the columns of metrics.csv."""
    rows = [asdict(record) | {"n": record.object_count} for record in records]
    return pd.DataFrame(rows, columns=list(METRIC_DTYPES)).astype(METRIC_DTYPES)


def write_metrics(path: Path, records: Iterable[MetricRecord], provenance: Provenance) -> None:
    """Write `records` to six significant digits, with `provenance` in `<path>.json`."""
    write_provenance(path, provenance)
    write_csv(path, [make_metrics_frame(records)], FLOAT_FORMAT, missing_text="nan")


def read_metrics(path: Path) -> list[MetricRecord]:
    """Read a file that `write_metrics` wrote."""
    with translate_read_errors(path):
        table = pd.read_csv(
            path,
            dtype=METRIC_DTYPES,
            keep_default_na=False,
            na_values=dict.fromkeys(("value", "low", "high"), ("nan",)),
        )
    rows = table.rename(columns={"n": "object_count"}).to_dict("records")
    return [MetricRecord(**row) for row in rows]


def write_summary(path: Path, table: pd.DataFrame, provenance: Provenance) -> None:
    """Write a small table to six significant digits, with `provenance` in `<path>.json`."""
    write_provenance(path, provenance)
    write_csv(path, [table], FLOAT_FORMAT)


def read_summary(path: Path) -> pd.DataFrame:
    """Read a file that `write_summary` wrote. An empty cell is empty text."""
    with translate_read_errors(path):
        return pd.read_csv(path, keep_default_na=False)
