"""Named subsets of the scored objects, each a boolean mask."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from zcast.core.types import Array
from zcast.evaluation.residuals import Residuals

type Samples = dict[str, Array]

TOMOGRAPHIC_BIN_COUNT = 5
TRUE_REDSHIFT_EDGES = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 5, 7, 20)
MAGNITUDE_ANNOTATION = "binned_magnitude"
MAX_BINNED_MAGNITUDE = 40
MIN_BIN_SIZE = 20  # objects


def split_by_rank(values: Array, group_count: int) -> Array:
    """Return masks, shape (group_count, len(values)), of equally large groups, lowest first."""
    rank = values.argsort().argsort()
    return np.arange(group_count)[:, None] == group_count * rank // len(values)


def split_into_quartiles(name: str, values: Array) -> Samples:
    """Return the samples `<name>_q1`, of the lowest `values`, to `<name>_q4`."""
    return {f"{name}_q{number}": mask for number, mask in enumerate(split_by_rank(values, 4), 1)}


def make_quartile_samples(residuals: Residuals) -> Samples:
    """Return quartiles by magnitude, if every object has one, and by predicted redshift.

    Calibrated PDFs have the nominal coverage in these. In bins of true redshift they do not.
    """
    samples = {}
    if residuals.delta_mag is not None and np.isfinite(residuals.delta_mag).all():
        samples = split_into_quartiles("magnitude", residuals.delta_mag)
    return samples | split_into_quartiles("predicted_z", residuals.predicted_redshift)


def split_into_bins(name: str, values: Array, edges: Iterable[float]) -> Samples:
    """Return the samples `<name>_<low>_<high>`, of low <= `values` < high, unless too small."""
    masks = {
        f"{name}_{low:g}_{high:g}": (values >= low) & (values < high)
        for low, high in pairwise(edges)
    }
    return {label: mask for label, mask in masks.items() if mask.sum() >= MIN_BIN_SIZE}


def make_bin_samples(residuals: Residuals) -> Samples:
    """Return bins of one magnitude, absolute or else relative, and bins of true redshift."""
    samples = {}
    if (magnitude := residuals.annotations.get(MAGNITUDE_ANNOTATION)) is not None:
        samples = split_into_bins("mag", magnitude, range(MAX_BINNED_MAGNITUDE + 1))
    elif residuals.delta_mag is not None:
        samples = split_into_bins("delta_mag", residuals.delta_mag, range(-15, 16))
    return samples | split_into_bins("true_z", residuals.redshift, TRUE_REDSHIFT_EDGES)


def assign_tomographic_bins(residuals: Residuals) -> Array:
    """Return masks, shape (bin_count, object_count), of equally large bins of the estimate."""
    bin_count = min(TOMOGRAPHIC_BIN_COUNT, residuals.row_count)
    return split_by_rank(residuals.predicted_redshift, bin_count)


def add_shared_fold_samples(
    samples: Samples, fold: Array | None, shared_fold_count: int | None
) -> Samples:
    """Add each sample's part in the first `shared_fold_count` folds, which every model predicts."""
    if not shared_fold_count:
        return samples
    if fold is None:
        raise ValueError(f"shared_fold_count is {shared_fold_count}, but there is no fold column")
    is_shared = fold < shared_fold_count
    return samples | {f"{name}_shared_folds": mask & is_shared for name, mask in samples.items()}
