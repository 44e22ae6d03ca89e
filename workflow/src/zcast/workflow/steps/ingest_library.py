"""Put the templates, dust laws and IGM tables on one wavelength grid."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.sed.curves import read_curves
from zcast.sed.library import build_library, write_library


def main(
    templates: list[Path],
    dust: list[Path],
    igm: list[Path],
    output: Path,
    *,
    dust_template_ranges: list[tuple[int, int]],
    ebv: list[float],
    igm_step: float,
    lyman_alpha_escape: float,
    provenance: Provenance,
) -> None:
    library = build_library(
        read_curves(templates),
        read_curves(dust),
        read_curves(igm),
        dust_template_ranges=dust_template_ranges,
        ebv=ebv,
        igm_step=igm_step,
        lyman_alpha_escape=lyman_alpha_escape,
    )
    write_library(output, library, provenance)
