"""Join the shards' predictions in order, and check that the model applies to the catalogue."""

from pathlib import Path

from zcast.core.files import write_atomically
from zcast.core.partitions import find_partitions
from zcast.core.provenance import Provenance
from zcast.pdf.catalog_file import CatalogFormat
from zcast.pdf.predictions import iter_prediction_blocks, iter_validated_blocks, write_predictions
from zcast.pdf.qp_file import PdfFormat
from zcast.pipeline.partitions import assemble_partitions


def main(
    shards: list[Path],
    output: Path,
    *,
    partitioned_table: str | list[str] | None,
    pdfs: PdfFormat,
    format: CatalogFormat,
    provenance: Provenance,
) -> None:
    if table := find_partitions(partitioned_table):
        with write_atomically(output) as path:
            assemble_partitions(table, shards, path, provenance)
        return
    blocks = (block for directory in shards for block in iter_prediction_blocks(directory))
    write_predictions(output, iter_validated_blocks(blocks), provenance, pdfs=pdfs, format=format)
