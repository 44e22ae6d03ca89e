"""The limit of a mock: Bayes' rule with its own spectra, population and noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from zcast.core.ids import IdIndex, find_row_indices
from zcast.core.records import Records
from zcast.core.types import Array
from zcast.data.dataset import Dataset
from zcast.data.observations import Observations
from zcast.pdf.distributions import HistogramDistribution
from zcast.pdf.grid import make_redshift_grid
from zcast.pdf.predictions import Predictions
from zcast.sed.curves import Curve
from zcast.sed.library import SedLibrary
from zcast.sed.photometry import ForwardModel
from zcast.surveys.csst.camera import Camera
from zcast.surveys.csst.dataset import get_photometry
from zcast.surveys.csst.photometry import MeasuredFluxes
from zcast.surveys.csst.seds import SedFits

REDSHIFT_BIN_WIDTH = 0.005
MAGNITUDE_STEP = 0.1
# The population is a sample, so its density is smoothed. The widths were set on validation data.
MAGNITUDE_BANDWIDTH = 0.4
REDSHIFT_BANDWIDTHS = (0.005, 0.04)  # in ln(1 + z): large-scale structure, and the broad shape
UNSEEN_FRACTION = 0.02  # of the prior, for pairs of model and redshift that the sample lacks


@dataclass(frozen=True, eq=False)
class Population(Records):
    """Galaxies with their true library model and redshift, and their measured fluxes."""

    ids: Array
    model: Array
    redshift: Array
    flux: Array  # (galaxy_count, band_count), microjansky
    flux_err: Array


def predict_ideal(
    dataset: Dataset,
    fits: SedFits,
    library: SedLibrary,
    passbands: Sequence[Curve],
    optimal_fluxes: MeasuredFluxes | None,
    *,
    grid_step: float,
) -> Predictions:
    """Return the redshift posterior of each test galaxy of `dataset`, as a network's would be.

    Any `optimal_fluxes` replace the dataset's Kron fluxes. `grid_step` is the PDFs' spacing.
    """
    rows = find_row_indices(fits.ids, dataset.ids)
    photometry = get_photometry(dataset)
    population = Population(
        dataset.ids, fits.model[rows], dataset.labels, photometry.flux, photometry.flux_err
    )
    if optimal_fluxes is not None:
        optimal = optimal_fluxes.select_rows(find_row_indices(optimal_fluxes.row, rows))
        population = replace(population, flux=optimal.flux, flux_err=optimal.flux_err)
    highest_redshift = float(population.redshift.max())
    redshifts = np.arange(REDSHIFT_BIN_WIDTH / 2, highest_redshift, REDSHIFT_BIN_WIDTH)
    test_galaxies = population.select_rows(np.flatnonzero(dataset.split == "test"))
    probability = compute_posterior(
        ForwardModel(library, passbands, redshifts[-1]),
        Camera.from_dataset(dataset.metadata),
        redshifts,
        population,
        test_galaxies,
    )
    return Predictions.from_distribution(
        Observations(ids=test_galaxies.ids),
        HistogramDistribution(probability[:, None], REDSHIFT_BIN_WIDTH),
        make_redshift_grid(highest_redshift, grid_step),
    )


def compute_posterior(
    forward_model: ForwardModel,
    camera: Camera,
    redshifts: Array,
    population: Population,
    targets: Population,
) -> Array:
    """Return each target's probability of each of the evenly spaced `redshifts`.

    The prior is the density of the population's models and redshifts at the target's measured
    magnitude, leaving out the galaxy of the same id. Each model's amplitude is integrated out.
    Only the ids and the measured fluxes of `targets` are used.

    Returns
    -------
    probability
        Shape (targets.row_count, len(redshifts)); each row sums to 1.
    """
    models, model_index = np.unique(population.model, return_inverse=True)
    model_flux = forward_model.compute_all_fluxes(redshifts)[:, :, models].transpose(1, 2, 0)
    norm = np.linalg.norm(model_flux, axis=0).ravel().clip(1e-30)
    unit_flux = model_flux.reshape(len(model_flux), -1) / norm  # (bands, models x redshifts)
    squared_flux = unit_flux**2
    kernel = _make_redshift_kernel(redshifts)
    bin_index = np.searchsorted((redshifts[1:] + redshifts[:-1]) / 2, population.redshift)
    population_rows = IdIndex(population.ids).find_rows(targets.ids)
    population_magnitude = _compute_stack_magnitude(population.flux, camera)
    target_magnitude = _compute_stack_magnitude(targets.flux, camera)
    target_magnitude = MAGNITUDE_STEP * np.round(target_magnitude / MAGNITUDE_STEP)
    inverse_variance = (targets.flux_err**-2).astype("f4")

    probability = np.empty((targets.row_count, len(redshifts)), "f4")
    for magnitude in np.unique(target_magnitude):
        distance = (population_magnitude - magnitude) / MAGNITUDE_BANDWIDTH
        prior_weight = 1e-4 + np.exp(-(distance**2) / 2)
        counts = np.zeros((len(models), len(redshifts)), "f4")
        np.add.at(counts, (model_index, bin_index), prior_weight)
        prior = counts @ kernel
        model_marginal = prior.sum(axis=1)
        redshift_marginal = prior.sum(axis=0)
        for row in np.flatnonzero(target_magnitude == magnitude):
            weight = inverse_variance[row]
            projection = (weight * targets.flux[row].astype("f4") @ unit_flux).clip(0)
            log_likelihood = projection**2 / (2 * weight @ squared_flux + 1e-30)
            likelihood = np.exp((log_likelihood - log_likelihood.max()).clip(-60))
            likelihood = likelihood.reshape(prior.shape)
            mass = np.einsum("mz,mz->z", likelihood, prior)
            model_prior = model_marginal
            redshift_prior = redshift_marginal
            if (own_row := population_rows[row]) >= 0:
                own_prior = np.float32(prior_weight[own_row]) * kernel[bin_index[own_row]]
                is_own_model = np.arange(len(models)) == model_index[own_row]
                mass = mass - own_prior * likelihood[model_index[own_row]]
                model_prior = model_marginal - own_prior.sum() * is_own_model
                redshift_prior = redshift_marginal - own_prior
            # The product of the two marginals stands in for the pairs that the sample lacks.
            unseen_mass = UNSEEN_FRACTION * (model_prior.clip(0) @ likelihood)
            unseen_mass = unseen_mass * redshift_prior.clip(0) / redshift_prior.sum()
            mass = mass.clip(0) + unseen_mass + 1e-37
            probability[row] = mass / mass.sum()
    return probability


def _make_redshift_kernel(redshifts: Array) -> Array:
    """Return the smoothing matrix, whose row i spreads one count at redshift i over the grid."""
    distance = np.log1p(redshifts) - np.log1p(redshifts)[:, None]
    gaussians = [np.exp(-((distance / width) ** 2) / 2) / width for width in REDSHIFT_BANDWIDTHS]
    kernel = np.sum(gaussians, axis=0) / (1 + redshifts)
    return (kernel / kernel.sum(axis=1, keepdims=True)).astype("f4")


def _compute_stack_magnitude(flux: Array, camera: Camera) -> Array:
    """Return the magnitude of the inverse-variance sum of bands, with an arbitrary zero point."""
    return -2.5 * np.log10((flux @ (camera.gain / camera.background) ** 2).clip(1e-9))
