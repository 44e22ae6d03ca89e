"""Predictions and true values with closed forms, which need no trained model."""

import numpy as np
from scipy import stats

from zcast.core.provenance import make_provenance
from zcast.data.dataset import Dataset, DatasetMetadata
from zcast.data.observations import Observations
from zcast.pdf.distributions import LogisticMixture
from zcast.pdf.grid import GriddedPdfs, compute_cell_edges, make_redshift_grid
from zcast.pdf.predictions import Predictions

GRID = make_redshift_grid(3.2, 0.005)
LOGISTIC_SCALE = 0.02
PROVENANCE = make_provenance("test", {})


def make_gaussian_pdfs(mean, sigma):
    return GriddedPdfs.from_cumulative(
        GRID, stats.norm.cdf(compute_cell_edges(GRID), np.reshape(mean, (-1, 1)), sigma)
    )


def make_logistic(redshift, scale=LOGISTIC_SCALE):
    """Return one logistic component per object, with its median at `redshift`."""
    loc = np.log1p(redshift)[:, None, None]
    return LogisticMixture(np.ones_like(loc), loc, np.full_like(loc, scale))


def make_truth(object_count, seed=0, has_ids=True):
    rng = np.random.default_rng(seed)
    return Dataset(
        ids=np.arange(object_count) + 1000 * has_ids,
        has_ids=has_ids,
        ra=rng.uniform(0, 360, object_count),
        dec=rng.uniform(-5, 5, object_count),
        redshift=rng.uniform(0.5, 2, object_count),
        metadata=DatasetMetadata(bands=(), data_kind="simulated", target="redshift"),
    )


def make_predictions(truth, flags=None):
    """Return calibrated predictions of `truth`, as from `flux_net`."""
    rng = np.random.default_rng(1)
    median = np.expm1(rng.logistic(np.log1p(truth.redshift), LOGISTIC_SCALE))
    return Predictions.from_distribution(
        Observations(ids=truth.ids, has_ids=truth.has_ids, ra=truth.ra, dec=truth.dec),
        make_logistic(median),
        GRID,
        flags=flags,
        delta_mag=rng.normal(size=truth.row_count),
        network="flux_net",
    )
