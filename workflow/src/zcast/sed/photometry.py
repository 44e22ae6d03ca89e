"""Synthetic photometry of a library's models, and least-squares fits at a known redshift."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from zcast.core.errors import InputError
from zcast.core.records import Records
from zcast.core.types import Array
from zcast.sed.curves import Curve
from zcast.sed.library import LOG_STEP, WAVELENGTH, SedLibrary, regrid_curve

NODE_BLOCK_SIZE = 128  # redshifts tabulated at once
FIT_BLOCK_SIZE = 256  # galaxies; keeps their (band_count, model_count) fluxes in the CPU's cache


class ForwardModel:
    """The photon-weighted mean f_nu of every model in every band, at any redshift up to `z_max`.

    The fluxes are tabulated in steps of 0.001 in ln(1 + z) and interpolated to each galaxy's
    own redshift, so that no grid is left in the mock for a network to learn.
    """

    def __init__(self, library: SedLibrary, passbands: Sequence[Curve], z_max: float) -> None:
        if z_max > library.igm_redshift[-1]:
            raise InputError(
                f"the IGM tables end at z = {library.igm_redshift[-1]:g}, below z = {z_max:g}; "
                "narrow redshift_range"
            )
        node_count = int(np.log1p(z_max) / LOG_STEP) + 2
        weights = np.array([regrid_curve(passband) for passband in passbands])
        weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
        # At node n, rest-frame cell c is observed in cell c + n.
        padded_weights = np.pad(weights, ((0, 0), (0, node_count)))
        rest_weights = sliding_window_view(padded_weights, len(WAVELENGTH), axis=1)
        self._table = np.empty((node_count, len(passbands), len(library.spectra)), np.float32)
        for start in range(0, node_count, NODE_BLOCK_SIZE):
            stop = min(start + NODE_BLOCK_SIZE, node_count)
            igm = library.interpolate_transmission(np.expm1(LOG_STEP * np.arange(start, stop)))
            for band_index, band_weights in enumerate(weights):
                first, last = np.flatnonzero(band_weights)[[0, -1]]
                cells = slice(max(first - stop, 0), max(last + 1 - start, 0))
                response = rest_weights[band_index, start:stop, cells] * igm[:, cells]
                self._table[start:stop, band_index] = response @ library.spectra[:, cells].T

    def compute_all_fluxes(self, redshift: Array) -> Array:
        """Return every model's fluxes, shape (len(redshift), band_count, model_count)."""
        lower, fraction = _locate_nodes(redshift)
        fraction = fraction[:, None, None]
        return (1 - fraction) * self._table[lower] + fraction * self._table[lower + 1]

    def compute_fluxes(self, redshift: Array, model: Array) -> Array:
        """Return the fluxes of one `model` per `redshift`, shape (len(redshift), band_count)."""
        lower, fraction = _locate_nodes(redshift)
        fraction = fraction[:, None]
        lower_flux = self._table[lower, :, model]
        upper_flux = self._table[lower + 1, :, model]
        return (1 - fraction) * lower_flux + fraction * upper_flux


def _locate_nodes(redshift: Array) -> tuple[Array, Array]:
    """Return the node below each redshift, and the fraction of the step to the next node."""
    fraction, lower = np.modf(np.log1p(redshift) / LOG_STEP)
    return lower.astype(int), fraction.astype(np.float32)


@dataclass(frozen=True, eq=False)
class TemplateFits(Records):
    """One row per galaxy, whose fitted spectrum is `scale` times the library's `model`."""

    model: Array
    scale: Array
    chi2: Array
    bands_used: Array


def fit_templates(
    forward_model: ForwardModel,
    redshift: Array,
    flux: Array,
    flux_err: Array,
    *,
    error_floor: float,
) -> TemplateFits:
    """Find each galaxy's least-squares model at its `redshift`.

    A galaxy that no model fits with a positive scale gets scale 0.

    Parameters
    ----------
    flux, flux_err
        Shape (galaxy_count, band_count), with NaN for a missing band.
    error_floor
        The fraction of each flux that is added to its error in quadrature.
    """
    weight = 1 / (flux_err**2 + (error_floor * flux) ** 2)
    is_used = np.isfinite(weight)
    weight = np.where(is_used, weight, 0.0)
    flux = np.where(is_used, flux, 0.0)
    best_model = np.empty(len(flux), int)
    best_scale = np.empty(len(flux))
    for start in range(0, len(flux), FIT_BLOCK_SIZE):
        rows = slice(start, start + FIT_BLOCK_SIZE)
        model_flux = forward_model.compute_all_fluxes(redshift[rows]).astype(float)
        projection = ((weight[rows] * flux[rows])[:, None] @ model_flux)[:, 0].clip(0)
        norm = (weight[rows, None] @ model_flux**2)[:, 0]
        scale = np.divide(projection, norm, out=np.zeros_like(norm), where=norm > 0)
        # scale * projection is the decrease in chi-squared from that of zero flux.
        best_model[rows] = (scale * projection).argmax(axis=1)
        best_scale[rows] = scale[np.arange(len(scale)), best_model[rows]]
    fitted_flux = best_scale[:, None] * forward_model.compute_fluxes(redshift, best_model)
    chi2 = (weight * (flux - fitted_flux) ** 2).sum(axis=1)
    return TemplateFits(best_model, best_scale, chi2, is_used.sum(axis=1))
