"""Brightness and colours from fluxes in any set of bands."""

from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from zcast.core.errors import InputError
from zcast.core.types import Array
from zcast.data.observations import Photometry
from zcast.features.arrays import Namespace, Tensor

MIN_WEIGHT_SNR = 0.1
MAX_WEIGHT_SNR = 30
COVARIANCE_RIDGE = 1e-3
MAX_SOLVE_ELEMENTS = 2**20  # bounds the memory of one batched solve


class ColourScaling(BaseModel):
    """A training set's statistics, by band. The aliases are the keys in model.json.

    `softening` is the median flux error, and `mean` and `covariance` are those of the asinh
    magnitudes. `band_weights` sum to 1, and are proportional to min(median SNR, MAX_WEIGHT_SNR)**2.
    """

    model_config = ConfigDict(frozen=True, serialize_by_alias=True, validate_by_name=True)

    softening: list[float]
    mean: Annotated[list[float], Field(alias="level_mean")]
    covariance: Annotated[list[list[float]], Field(alias="level_covariance")]
    band_weights: Annotated[list[float], Field(alias="band_share")]


def fit_colour_scaling(photometry: Photometry) -> ColourScaling:
    """Return the statistics of the training objects' `photometry`."""
    flux = photometry.flux
    is_measured = np.isfinite(flux).any(axis=0)
    if not is_measured.all():
        band = photometry.bands[is_measured.argmin()]
        raise InputError(f"band {band} has no measurement in any training object; leave it out")

    softening = np.nanmedian(photometry.flux_err, axis=0)
    magnitudes = np.ma.masked_invalid(np.arcsinh(flux / softening))
    centred = (magnitudes - magnitudes.mean(axis=0)).filled(0)
    covariance = centred.T @ centred / len(flux) + COVARIANCE_RIDGE * np.eye(len(softening))
    median_snr = np.nanmedian(flux / photometry.flux_err, axis=0)
    band_weights = median_snr.clip(MIN_WEIGHT_SNR, MAX_WEIGHT_SNR) ** 2
    return ColourScaling(
        softening=softening.tolist(),
        mean=magnitudes.mean(axis=0).tolist(),
        covariance=covariance.tolist(),
        band_weights=(band_weights / band_weights.sum()).tolist(),
    )


def compute_asinh_magnitudes(
    flux: Tensor, scaling: ColourScaling, xp: Namespace = np
) -> tuple[Tensor, Tensor]:
    """Split asinh magnitudes (Lupton et al. 1999) into a brightness and each band's offset from it.

    A missing band takes its conditional mean given the object's other bands, so that a network
    meets nothing unlike its training set.

    Parameters
    ----------
    flux
        Shape (object_count, band_count), with NaN for a band that was not observed.
    scaling
        The training set's statistics.

    Returns
    -------
    brightness
        Shape (object_count, 1), in nepers above the training set's mean.
    colour
        Shape (object_count, band_count), in nepers.
    """
    magnitudes = xp.arcsinh(flux / xp.array(scaling.softening)) - xp.array(scaling.mean)
    covariance = np.array(scaling.covariance)
    if xp is np:
        _impute_by_solving(magnitudes, covariance)
    else:
        magnitudes = _impute_by_elimination(magnitudes, covariance, xp)
    brightness = xp.sum(magnitudes * xp.array(scaling.band_weights), axis=1, keepdims=True)
    return brightness, magnitudes - brightness


def _impute_by_solving(magnitudes: Array, covariance: Array) -> None:
    """Replace NaN, in place, by its Gaussian conditional mean. Complete rows cost nothing."""
    incomplete_rows = np.flatnonzero(np.isnan(magnitudes).any(axis=1))
    block_count = 1 + len(incomplete_rows) * covariance.size // MAX_SOLVE_ELEMENTS
    for rows in np.array_split(incomplete_rows, block_count):
        is_measured = np.isfinite(magnitudes[rows])
        is_measured_pair = is_measured[:, :, None] & is_measured[:, None]
        measured_covariance = np.where(is_measured_pair, covariance, np.eye(len(covariance)))
        solution = np.linalg.solve(measured_covariance, np.nan_to_num(magnitudes[rows, :, None]))
        magnitudes[rows] = solution[..., 0] @ covariance


def _impute_by_elimination(magnitudes: Tensor, covariance: Array, xp: Namespace) -> Tensor:
    """Return what `_impute_by_solving` computes, by conditioning on one band at a time.

    A compiled step cannot select the incomplete rows, and XLA's batched solve would take a third of
    its time. This is element-wise, with the objects on the last axis.
    """
    values = xp.transpose(magnitudes)

    def condition_on_band(band: Tensor, moments: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        mean, covariance = moments
        is_measured = xp.isfinite(values[band])
        row = covariance[band]
        gain = xp.where(is_measured, row / row[band], 0.0)
        residual = xp.where(is_measured, values[band] - mean[band], 0.0)
        return mean + gain * residual, covariance - row[:, None] * gain

    mean = xp.zeros_like(values)
    moments = (mean, xp.array(covariance[:, :, None], dtype="float32") + mean)
    mean, _ = xp.fori_loop(0, len(covariance), condition_on_band, moments)
    return xp.where(xp.isfinite(magnitudes), magnitudes, xp.transpose(mean))


def append_catalog_bands(measured: Photometry, catalog: Photometry | None) -> Photometry:
    """Return fluxes `measured` on stamps or light curves, with a table's as further bands."""
    if catalog is None:
        return measured
    return Photometry(
        np.hstack([measured.flux, catalog.flux]),
        np.hstack([measured.flux_err, catalog.flux_err]),
        measured.bands + catalog.bands,
        measured.unit,
    )
