"""Draw the figures that show the mock survey."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.report.examples import select_examples
from zcast.report.mock_figures import plot_mock_figures
from zcast.report.style import write_figure_directory
from zcast.sed.curves import read_curves
from zcast.sed.library import read_library
from zcast.surveys.csst.seds import read_sed_fits


def main(
    dataset: Path,
    seds: Path,
    library: Path,
    passbands: list[Path],
    output: Path,
    *,
    magnitude_bands: list[str],
    provenance: Provenance,
) -> None:
    figures = plot_mock_figures(
        read_dataset(dataset, parts=()),
        select_examples(read_dataset(dataset, splits=["test"])),
        read_sed_fits(seds),
        read_library(library),
        read_curves(passbands),
        magnitude_bands,
    )
    write_figure_directory(output, figures, provenance)
