"""Each galaxy's fitted SED, and the true fluxes that it gives in the survey's bands."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from zcast.core.errors import InputError
from zcast.core.provenance import Provenance
from zcast.core.records import combine_cuts
from zcast.core.types import Array
from zcast.core.units import convert_to_magnitude
from zcast.data.store import read_store, write_store
from zcast.sed.curves import Curve
from zcast.sed.library import SedLibrary
from zcast.sed.photometry import ForwardModel, TemplateFits, fit_templates

if TYPE_CHECKING:  # only annotations need it, and its imports would slow the start of each job
    from zcast.readers.mock_catalog import MockCatalog

logger = logging.getLogger(__name__)

MIN_SELECTED_FRACTION = 0.02


@dataclass(frozen=True, eq=False)
class SedFits(TemplateFits):
    """One row per row of the catalogue."""

    ids: Array
    redshift: Array
    flux: Array  # (galaxy_count, band_count): true fluxes in the survey's bands, microjansky
    magnitude: Array  # AB, in the reference band
    selected: Array  # whether `magnitude` is in range, so that the galaxy enters the mock
    template: Array  # this and the next two describe `model`, as in SedLibrary
    dust_law: Array
    ebv: Array


def fit_seds(
    catalog: MockCatalog,
    library: SedLibrary,
    catalog_passbands: Sequence[Curve],
    survey_passbands: Sequence[Curve],
    *,
    reference_band_index: int,
    error_floor: float,
    magnitude_range: tuple[float, float],
) -> SedFits:
    """Fit each galaxy at its redshift, and integrate the fit through the survey's bands.

    Parameters
    ----------
    reference_band_index
        The index in `survey_passbands` of the band that `magnitude_range` applies to.
    error_floor
        The fraction of each catalogue flux that is added to its error in quadrature.
    """
    z_max = catalog.redshift.max()
    fits = fit_templates(
        ForwardModel(library, catalog_passbands, z_max),
        catalog.redshift,
        catalog.flux,
        catalog.flux_err,
        error_floor=error_floor,
    )
    survey_model = ForwardModel(library, survey_passbands, z_max)
    flux = fits.scale[:, None] * survey_model.compute_fluxes(catalog.redshift, fits.model)
    magnitude = convert_to_magnitude(flux[:, reference_band_index])
    is_selected = select_magnitudes(magnitude, magnitude_range)
    chi2_per_band = (fits.chi2 / fits.bands_used)[is_selected]
    logger.info("median chi-squared per band: %.2f", np.median(chi2_per_band))
    return SedFits(
        **fits.to_columns(),
        ids=catalog.ids,
        redshift=catalog.redshift,
        flux=flux,
        magnitude=magnitude,
        selected=is_selected,
        template=library.template[fits.model],
        dust_law=library.dust_law[fits.model],
        ebv=library.ebv[fits.model],
    )


def select_magnitudes(magnitude: Array, limits: tuple[float, float]) -> Array:
    """Return the mask of magnitudes within `limits`. Almost none indicates a wrong unit."""
    interval = f"[{limits[0]:g}, {limits[1]:g}]"
    is_in_range = (magnitude > limits[0]) & (magnitude < limits[1])
    is_selected = combine_cuts({f"a fitted magnitude within {interval}": is_in_range})
    if is_selected.mean() < MIN_SELECTED_FRACTION:
        median = np.median(np.nan_to_num(magnitude, nan=np.inf))
        raise InputError(
            f"only {is_selected.sum()} of {len(magnitude)} galaxies have magnitudes within "
            f"{interval} (the median is {median:.1f}); check the column map's unit, or "
            "galaxies.seds.magnitude_range"
        )
    return is_selected


def write_sed_fits(path: Path, fits: SedFits, provenance: Provenance) -> None:
    columns = fits.to_columns()
    columns["id"] = columns.pop("ids")
    write_store(path, "seds", columns, provenance)


def read_sed_fits(path: Path) -> SedFits:
    columns = read_store(path, "seds")
    return SedFits(ids=columns.pop("id"), **columns)
