"""Write and plot one model's tomographic bins, and its outlier rate under a cut on `odds`."""

from pathlib import Path

from zcast.core.files import write_atomically
from zcast.core.provenance import Provenance
from zcast.evaluation.residuals import read_residuals, read_residuals_metadata
from zcast.pdf.predictions import iter_prediction_blocks
from zcast.report.products import write_products


def main(predictions: Path, residuals: Path, output: Path, *, provenance: Provenance) -> None:
    metadata = read_residuals_metadata(residuals)
    with write_atomically(output) as temporary_path:
        write_products(
            temporary_path,
            iter_prediction_blocks(predictions),
            read_residuals(residuals),
            provenance,
            model=metadata.model,
            data_kind=metadata.data_kind,
        )
