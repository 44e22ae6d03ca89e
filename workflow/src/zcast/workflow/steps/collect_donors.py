"""Clean and measure the GalSim-format stamps that other galaxies will borrow."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.surveys.csst.borrowing import collect_donors, write_donors
from zcast.surveys.csst.galsim import read_stamp_index


def main(
    output: Path,
    *,
    stamp_catalogs: list[Path],
    radius: float,
    psf_fwhm: float,
    provenance: Provenance,
) -> None:
    donors = collect_donors(read_stamp_index(stamp_catalogs), radius=radius, psf_fwhm=psf_fwhm)
    write_donors(output, donors, provenance)
