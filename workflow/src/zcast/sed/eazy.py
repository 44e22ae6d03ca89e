"""The binary output of an EAZY run, as released by 3D-HST, and its synthetic photometry."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from zcast.core.errors import translate_read_errors
from zcast.core.types import Array
from zcast.core.units import convert_to_flux
from zcast.sed.curves import Curve
from zcast.sed.library import SedLibrary, regrid_curve
from zcast.sed.photometry import ForwardModel

EAZY_ZERO_POINT = 25.0
PIVOT_WAVELENGTH = 5500.0  # angstrom, where EAZY's f_lambda equals its f_nu
REDSHIFT_ESTIMATE_COUNT = 5  # per object in a .zbin file; the last is z_peak


@dataclass(frozen=True, eq=False)
class EazyRun:
    """An object's spectrum is `coefficients @ templates`, in microjansky before the IGM."""

    name: str
    templates: list[Curve]  # f_nu against rest wavelength
    coefficients: Array  # (object_count, template_count)
    redshift: Array  # negative where the fit failed


def read_eazy_run(coeff: Path, temp_sed: Path, zbin: Path) -> EazyRun:
    """Read a run from its .coeff, .temp_sed and .zbin files. Its name is the stem of `coeff`."""
    _, template_count, _, object_count = _read_array(coeff, "<i4", (4,)).tolist()
    coefficients = _read_array(coeff, "<f8", (object_count, template_count), offset=16)
    _, sample_count, _ = _read_array(temp_sed, "<i4", (3,)).tolist()
    table = _read_array(temp_sed, "<f8", (1 + template_count, sample_count), offset=12)
    # The whole file is read, so that one from another run, of another length, is refused.
    with translate_read_errors(zbin):
        redshifts = np.fromfile(zbin, "<f8", offset=4).reshape(
            REDSHIFT_ESTIMATE_COUNT, object_count
        )
    wavelength = table[0]
    f_nu_per_f_lambda = (wavelength / PIVOT_WAVELENGTH) ** 2 * convert_to_flux(EAZY_ZERO_POINT)
    templates = [Curve(wavelength, f_lambda * f_nu_per_f_lambda) for f_lambda in table[1:]]
    return EazyRun(coeff.stem, templates, coefficients, redshifts[-1])


def _read_array(path: Path, dtype: str, shape: tuple[int, ...], offset: int = 0) -> Array:
    count = int(np.prod(shape))
    with translate_read_errors(path):
        return np.fromfile(path, dtype, count, offset=offset).reshape(shape)


def compute_eazy_fluxes(
    run: EazyRun, library: SedLibrary, passbands: Sequence[Curve], z_max: float
) -> Array:
    """Return each fitted spectrum's fluxes in microjansky, shape (object_count, band_count).

    `library` supplies only the IGM. Redshifts are clipped to [0, `z_max`], so the caller must
    discard the objects outside that range.
    """
    spectra = np.array([regrid_curve(template) for template in run.templates], np.float32)
    forward_model = ForwardModel(replace(library, spectra=spectra), passbands, z_max)
    template_flux = forward_model.compute_all_fluxes(np.nan_to_num(run.redshift).clip(0, z_max))
    return np.einsum("gbt,gt->gb", template_flux, run.coefficients)
