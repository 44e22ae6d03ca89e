"""The SED library: templates with dust and emission lines, on one logarithmic wavelength grid."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy.integrate import cumulative_trapezoid

from zcast.core.provenance import Provenance
from zcast.core.types import Array
from zcast.data.store import read_store, write_store
from zcast.sed.curves import Curve

LOG_STEP = 1e-3  # in ln(wavelength), so that a redshift is a shift along the grid
WAVELENGTH = np.exp(np.arange(np.log(90.0), np.log(2e5), LOG_STEP))  # angstrom
LIGHT_SPEED = 2.99792458e18  # angstrom/s
LYMAN_ALPHA = 1215.67
NORMALIZATION_WAVELENGTH = 5500.0
MIN_DUST_WAVELENGTH = 610.0  # the tables hold padding below this

# Fluxes relative to H-beta, by rest wavelength: [OII], H-beta, [OIII] twice, H-alpha.
LINE_RATIOS = {3727.0: 1.62, 4861.3: 1.0, 4958.9: 0.21, 5006.8: 0.59, 6562.8: 2.90}
LYMAN_ALPHA_RATIO = 22.2
# Kennicutt's star-formation rates from the UV continuum and from H-alpha, set equal; in Hz.
H_BETA_PER_UV = 1.4e-28 / 7.9e-42 / LINE_RATIOS[6562.8]
QUIESCENT_COLOUR = 4.0  # templates redder than this in NUV - r get no lines


@dataclass(frozen=True, eq=False)
class SedLibrary:
    """Every model that a galaxy can be fitted with, and the IGM's transmission."""

    spectra: Array  # (model_count, wavelength_count): rest-frame f_nu of arbitrary scale
    template: Array  # (model_count,), counted from 1
    dust_law: Array  # (model_count,), counted from 1; 0 is no dust
    ebv: Array  # (model_count,)
    igm: Array  # (len(igm_redshift), wavelength_count): transmission against rest wavelength
    igm_redshift: Array

    def interpolate_transmission(self, redshift: Array) -> Array:
        """Return the IGM's transmission, shape (len(redshift), wavelength_count)."""
        position = np.interp(redshift, self.igm_redshift, np.arange(len(self.igm)))
        lower = np.minimum(position.astype(int), len(self.igm) - 2)
        fraction = (position - lower)[:, None].astype(np.float32)
        return (1 - fraction) * self.igm[lower] + fraction * self.igm[lower + 1]

    def compute_observed_spectrum(self, model: int, redshift: float) -> Curve:
        """Return one model's f_nu, behind the IGM, against observed wavelength."""
        transmission = self.interpolate_transmission(np.array([redshift]))[0]
        return Curve(WAVELENGTH * (1 + redshift), self.spectra[model] * transmission)


def regrid_curve(curve: Curve) -> Array:
    """Return a curve's mean in each cell of `WAVELENGTH`, so narrow features keep their area."""
    edges = np.log(WAVELENGTH[0]) + LOG_STEP * (np.arange(len(WAVELENGTH) + 1) - 0.5)
    is_positive = curve.wavelength > 0
    log_wavelength = np.log(curve.wavelength[is_positive])
    nodes = np.union1d(log_wavelength, edges.clip(log_wavelength[0], log_wavelength[-1]))
    values = np.interp(nodes, log_wavelength, curve.values[is_positive])
    area = cumulative_trapezoid(values, nodes, initial=0)
    return np.diff(np.interp(edges, nodes, area)) / LOG_STEP


def add_emission_lines(spectrum: Array, *, lyman_alpha_escape: float) -> Array:
    """Add lines to a dust-free f_nu `spectrum`, in proportion to its ultraviolet continuum."""
    ultraviolet = spectrum[(WAVELENGTH > 2100) & (WAVELENGTH < 2500)].mean()
    red = spectrum[(WAVELENGTH > 6000) & (WAVELENGTH < 6500)].mean()
    if ultraviolet <= red * 10 ** (-0.4 * QUIESCENT_COLOUR):
        return spectrum
    spectrum = spectrum.copy()
    ratios = LINE_RATIOS | {LYMAN_ALPHA: LYMAN_ALPHA_RATIO * lyman_alpha_escape}
    for wavelength, ratio in ratios.items():
        cell = np.abs(WAVELENGTH - wavelength).argmin()
        cell_width_hz = LIGHT_SPEED / wavelength * LOG_STEP
        spectrum[cell] += ratio * H_BETA_PER_UV * ultraviolet / cell_width_hz
    return spectrum


def build_library(
    templates: Sequence[Curve],
    dust_laws: Sequence[Curve],
    igm: Sequence[Curve],
    *,
    dust_template_ranges: Sequence[tuple[int, int]],
    ebv: Sequence[float],
    igm_step: float,
    lyman_alpha_escape: float,
) -> SedLibrary:
    """Combine each template with every dust law and reddening that applies to it.

    Parameters
    ----------
    templates
        f_lambda against rest wavelength.
    dust_laws
        k = A / E(B-V) against rest wavelength.
    igm
        Transmission against rest wavelength, at redshifts 0, `igm_step`, 2 `igm_step` and so on.
    dust_template_ranges
        For each dust law, the first and last template that it applies to, counted from 1.
    ebv
        The values of E(B-V) besides zero, in magnitudes.
    lyman_alpha_escape
        The escape fraction of Lyman-alpha, before dust.
    """
    dust_wavelength = np.maximum(WAVELENGTH, MIN_DUST_WAVELENGTH)
    extinction = [np.interp(dust_wavelength, *law, right=0.0) for law in dust_laws]
    spectra = []
    labels = []
    for template_number, template in enumerate(templates, 1):
        f_nu = regrid_curve(template) * WAVELENGTH**2
        dust_free = add_emission_lines(f_nu, lyman_alpha_escape=lyman_alpha_escape)
        dust_free /= np.interp(NORMALIZATION_WAVELENGTH, WAVELENGTH, dust_free)
        spectra.append(dust_free)
        labels.append((template_number, 0, 0.0))
        for law_index, (first, last) in enumerate(dust_template_ranges):
            if not first <= template_number <= last:
                continue
            for reddening in ebv:
                spectra.append(dust_free * 10 ** (-0.4 * reddening * extinction[law_index]))
                labels.append((template_number, law_index + 1, reddening))
    transmission = [
        np.where(WAVELENGTH > LYMAN_ALPHA, 1.0, np.interp(WAVELENGTH, *curve)) for curve in igm
    ]
    template_numbers, law_numbers, reddenings = map(np.array, zip(*labels, strict=True))
    return SedLibrary(
        spectra=np.array(spectra, np.float32),
        template=template_numbers,
        dust_law=law_numbers,
        ebv=reddenings,
        igm=np.array(transmission, np.float32),
        igm_redshift=igm_step * np.arange(len(igm)),
    )


def write_library(path: Path, library: SedLibrary, provenance: Provenance) -> None:
    write_store(path, "library", asdict(library), provenance)


def read_library(path: Path) -> SedLibrary:
    return SedLibrary(**read_store(path, "library"))
