"""Predict for one shard of a user's objects."""

from pathlib import Path

from zcast.core.files import write_atomically
from zcast.core.partitions import PartitionedTable
from zcast.core.provenance import Provenance
from zcast.models.model import load_model
from zcast.pdf.predictions import write_predictions
from zcast.pdf.qp_file import PdfFormat
from zcast.pipeline.partitions import predict_partitions
from zcast.readers.inputs import InputSources


def main(
    model: Path,
    table: Path | None,
    stamps: Path | None,
    light_curves: Path | None,
    columns: Path | None,
    survey: Path | None,
    output: Path,
    *,
    partitioned_table: str | list[str] | None,
    keep_columns: list[str],
    shard: int,
    shards: int,
    pdfs: PdfFormat,
    provenance: Provenance,
) -> None:
    sources = InputSources.from_arguments(
        partitioned_table or table, stamps, light_curves, columns, survey, keep_columns
    )
    if isinstance(sources.table, PartitionedTable):
        partitions = sources.table.select_shard(shard, shards)
        with write_atomically(output) as path:
            predict_partitions(load_model(model), sources, partitions, path, provenance, pdfs=pdfs)
    else:
        blocks = load_model(model).iter_predictions(sources, shard, shards)
        write_predictions(output, blocks, provenance, pdfs=pdfs)
