"""Calibration: one factor on every width (Zhou et al. 2022, sect. 3.4), or a map of the PIT."""

import logging

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.special import betainc, expit

from zcast.core.types import Array
from zcast.pdf.distributions import RedshiftDistribution

logger = logging.getLogger(__name__)

RELIABILITY_LEVELS = np.linspace(0.01, 0.99, 99)
SCALE_BOUNDS = (0.2, 5.0)
# The PIT's density is fitted as a mixture of these beta distributions: a smooth body and two tails.
BETA_SHAPES = np.array([(1, 1), *((k, 6 - k) for k in range(1, 6)), (1, 40), (40, 1)])
PRIOR_PSEUDOCOUNT = 300  # uniform PITs added to the real ones, so that noise is not fitted
PIT_KNOTS = (1 - np.cos(np.linspace(0, np.pi, 65))) / 2
EM_ITERATION_COUNT = 3000


class Calibration(BaseModel):
    """A fitted calibration, stored as `calibration` in model.json.

    `scale` multiplies the width of every peak. `pit` holds the abscissae and the ordinates of a
    piecewise linear map through which each CDF is then passed.
    """

    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)

    method: str
    scale: float = 1.0
    object_count: int = Field(alias="objects")
    pit: tuple[list[float], list[float]] | None = Field(None, exclude_if=lambda pit: pit is None)


def fit_calibration(
    method: str,
    distribution: RedshiftDistribution,
    redshift: Array,
    z_max: float,
    sample_weight: Array | None = None,
) -> Calibration:
    """Fit a calibration to objects that the model was not trained on.

    Parameters
    ----------
    method
        `beta` fits the scale, `pit` fits the map, and `none` leaves the PDFs unchanged.
    distribution, redshift
        The objects' uncalibrated predictions, and their true redshifts.
    z_max
        The last redshift of the grid, at which the PDFs are truncated.
    sample_weight
        Each object's weight in the method `pit`; equal by default.
    """
    object_count = len(redshift)
    scale = 1.0
    pit_map = None
    if method == "beta":
        scale = fit_width_scale(distribution, redshift, z_max)
        logger.info("widths are scaled by %.3f, from %d objects", scale, object_count)
    elif method == "pit":
        sample_weight = np.ones(object_count) if sample_weight is None else sample_weight
        pit_cdf = fit_pit_cdf(distribution.compute_pit(redshift, z_max), sample_weight)
        pit_map = (PIT_KNOTS.tolist(), pit_cdf.tolist())
        logger.info("the PIT is made uniform on %d objects", object_count)
    elif method != "none":
        raise ValueError(f"method must be beta, pit or none; got {method!r}")
    return Calibration(method=method, scale=scale, object_count=object_count, pit=pit_map)


def fit_pit_cdf(pit: Array, sample_weight: Array) -> Array:
    """Return the smoothed CDF of `pit` at `PIT_KNOTS`.

    Passing each object's CDF through it makes the PIT uniform (Kuleshov et al. 2018,
    arXiv:1807.00263), which corrects bias, width, skew and tails at once.
    """
    component_cdfs = betainc(*BETA_SHAPES.T, PIT_KNOTS[:, None])
    cell_probability = np.diff(component_cdfs, axis=0)
    # The weights are scaled to sum to the effective sample size, which the prior competes with.
    effective_weight = sample_weight * sample_weight.sum() / (sample_weight @ sample_weight)
    counts = np.histogram(pit.clip(0, 1), PIT_KNOTS, weights=effective_weight)[0]
    counts = counts + PRIOR_PSEUDOCOUNT * np.diff(PIT_KNOTS)
    mixture_weights = np.full(len(BETA_SHAPES), 1 / len(BETA_SHAPES))
    for _ in range(EM_ITERATION_COUNT):
        count_ratio = counts / (cell_probability @ mixture_weights)
        mixture_weights *= count_ratio @ cell_probability / counts.sum()
    return component_cdfs @ mixture_weights


def compute_reliability(pit: Array) -> Array:
    """Return the fraction of true values in the central interval of each `RELIABILITY_LEVELS`."""
    smallest_covering_level = np.sort(np.abs(2 * pit - 1))
    return np.searchsorted(smallest_covering_level, RELIABILITY_LEVELS, side="right") / len(pit)


def compute_beta_curve(a: float, b: float, c: float) -> Array:
    """Evaluate equation 7 at `RELIABILITY_LEVELS`. It is the diagonal for a = b = 1 and c = 0."""
    return expit(c + a * np.log(RELIABILITY_LEVELS) - b * np.log1p(-RELIABILITY_LEVELS))


def fit_width_scale(distribution: RedshiftDistribution, redshift: Array, z_max: float) -> float:
    """Return the factor on sigma that brings the fitted reliability curve nearest the diagonal.

    The paper's s multiplies the variance, so it is this factor squared.
    """
    from scipy.optimize import least_squares, minimize_scalar  # slow, and prediction needs neither

    def compute_miscalibration(log_scale: float) -> float:
        scaled = distribution.scale_widths(float(np.exp(log_scale)))
        coverage = compute_reliability(scaled.compute_pit(redshift, z_max))
        fit = least_squares(lambda abc: compute_beta_curve(*abc) - coverage, [1.0, 1.0, 0.0])
        return float(np.mean((compute_beta_curve(*fit.x) - RELIABILITY_LEVELS) ** 2))

    optimum = minimize_scalar(
        compute_miscalibration, bounds=np.log(SCALE_BOUNDS), options={"xatol": 1e-3}
    )
    return float(np.exp(optimum.x))
