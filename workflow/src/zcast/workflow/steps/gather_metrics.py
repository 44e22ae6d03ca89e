"""Concatenate tables of scores into one metrics.csv."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.evaluation.metric_records import read_metrics, write_metrics


def main(tables: list[Path], output: Path, *, provenance: Provenance) -> None:
    write_metrics(output, [record for path in tables for record in read_metrics(path)], provenance)
