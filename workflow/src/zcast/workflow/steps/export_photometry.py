"""Write the mock's fluxes as a table that `zcast train` and other programs read."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.surveys.csst.dataset import export_photometry


def main(dataset: Path, output: Path, *, provenance: Provenance) -> None:
    export_photometry(output, read_dataset(dataset, parts=["photometry"]), provenance)
