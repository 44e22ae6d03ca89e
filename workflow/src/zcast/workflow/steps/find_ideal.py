"""Write the test galaxies' posteriors under the mock's own population, as a network's would be."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.pdf.predictions import write_predictions
from zcast.sed.curves import read_curves
from zcast.sed.library import read_library
from zcast.surveys.csst.ideal import predict_ideal
from zcast.surveys.csst.photometry import MeasuredFluxes, read_fluxes
from zcast.surveys.csst.seds import read_sed_fits


def main(
    dataset: Path,
    seds: Path,
    library: Path,
    passbands: list[Path],
    optimal_fluxes: list[Path],
    output: Path,
    *,
    grid_step: float,
    provenance: Provenance,
) -> None:
    """Any shards of `optimal_fluxes` replace the dataset's Kron fluxes."""
    predictions = predict_ideal(
        read_dataset(dataset, parts=["photometry"]),
        read_sed_fits(seds),
        read_library(library),
        read_curves(passbands),
        read_fluxes(optimal_fluxes, MeasuredFluxes) if optimal_fluxes else None,
        grid_step=grid_step,
    )
    write_predictions(output, [predictions], provenance)
