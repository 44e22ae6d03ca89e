"""What a survey derives from its redshifts: tomographic bins, their n(z), and a cut on `odds`."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from zcast.core.ids import IdIndex
from zcast.core.records import Records
from zcast.core.types import Array
from zcast.evaluation.intervals import compute_proportion, compute_wilson_interval
from zcast.evaluation.redshift_metrics import compute_mean_bias
from zcast.evaluation.residuals import Residuals
from zcast.evaluation.samples import assign_tomographic_bins
from zcast.pdf.predictions import Predictions, limit_block_size

BIAS_REQUIREMENT = 0.002  # times (1 + z), on each bin's mean redshift, for weak lensing
NZ_CELL_WIDTH = 0.05
KEPT_FRACTIONS = np.arange(20, 1, -1) / 20


@dataclass(frozen=True, eq=False)
class TomographicBins(Records):
    """tomography.csv: one row per bin of `n` objects, with estimates from `z_from` to `z_to`.

    `bias` is `mean_stacked` minus `mean_true`, over 1 + `mean_true`. `low` and `high` are one
    standard error from it, which leaves out a small field's cosmic variance.
    """

    bin: Array
    z_from: Array
    z_to: Array
    n: Array
    mean_true: Array
    mean_stacked: Array
    bias: Array
    low: Array
    high: Array

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.to_columns()).assign(requirement=BIAS_REQUIREMENT)


@dataclass(frozen=True, eq=False)
class RedshiftHistograms(Records):
    """nz.csv: each bin's n(z), with unit area, in cells centred on `z`.

    `stacked`, from the PDFs, and `true` have shape (len(z), bin_count).
    """

    z: Array
    stacked: Array
    true: Array

    def to_frame(self) -> pd.DataFrame:
        columns = {"z": self.z}
        for index in range(self.stacked.shape[1]):
            columns[f"stacked_{index + 1}"] = self.stacked[:, index]
            columns[f"true_{index + 1}"] = self.true[:, index]
        return pd.DataFrame(columns)


@dataclass(frozen=True, eq=False)
class OddsCuts(Records):
    """odds.csv: one row per fraction `kept`, the `n` objects with `odds` of at least `min_odds`.

    `outliers` is their outlier fraction, with Wilson's 68% interval from `low` to `high`.
    """

    kept: Array
    min_odds: Array
    n: Array
    outliers: Array
    low: Array
    high: Array

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.to_columns()).rename(columns={"min_odds": "least_odds"})


def compute_tomography(residuals: Residuals) -> TomographicBins:
    """Return the bias of the mean redshift in each tomographic bin."""
    bins = [residuals.select_rows(mask) for mask in assign_tomographic_bins(residuals)]
    bias = np.array([compute_mean_bias(members) for members in bins])
    mean_true = np.array([members.redshift.mean() for members in bins])
    object_count = np.array([members.row_count for members in bins])
    error_std = np.array([members.mean_error.std() for members in bins])
    standard_error = error_std / np.sqrt(object_count) / (1 + mean_true)
    return TomographicBins(
        bin=np.arange(1, len(bins) + 1),
        z_from=np.array([members.predicted_redshift.min() for members in bins]),
        z_to=np.array([members.predicted_redshift.max() for members in bins]),
        n=object_count,
        mean_true=mean_true,
        mean_stacked=np.array([(members.redshift + members.mean_error).mean() for members in bins]),
        bias=bias,
        low=bias - standard_error,
        high=bias + standard_error,
    )


def compute_redshift_histograms(
    blocks: Iterable[Predictions], residuals: Residuals
) -> RedshiftHistograms:
    """Return each tomographic bin's n(z). `blocks` hold the objects of `residuals`, and others."""
    if residuals.ids is None:
        raise ValueError("residuals.ids is None, so their PDFs cannot be found")
    bins = assign_tomographic_bins(residuals)
    id_index = IdIndex(residuals.ids)
    stacked_cdfs = np.zeros(1)
    for block in limit_block_size(blocks):
        pdfs = block.get_pdfs().to_grid()
        rows = id_index.find_rows(block.ids)
        is_scored = rows >= 0
        stacked_cdfs = stacked_cdfs + bins[:, rows[is_scored]] @ pdfs.cumulative[is_scored]
    z_max = max(pdfs.grid[-1], residuals.redshift.max())
    edges = np.arange(0, z_max + NZ_CELL_WIDTH, NZ_CELL_WIDTH)
    stacked_counts = [np.diff(np.interp(edges, pdfs.grid, cdf)) for cdf in stacked_cdfs]
    true_counts = [np.histogram(residuals.redshift[mask], edges)[0] for mask in bins]
    normalization = bins.sum(axis=1) * NZ_CELL_WIDTH
    return RedshiftHistograms(
        z=edges[:-1] + NZ_CELL_WIDTH / 2,
        stacked=np.column_stack(stacked_counts) / normalization,
        true=np.column_stack(true_counts) / normalization,
    )


def compute_odds_cuts(residuals: Residuals) -> OddsCuts:
    """Return the outlier fraction among each of `KEPT_FRACTIONS` with the highest `odds`."""
    if residuals.odds is None:
        raise ValueError("residuals.odds is None, so there is nothing to cut on")
    order = np.argsort(-residuals.odds, kind="stable")
    is_outlier = residuals.is_outlier[order]
    kept_counts = np.array([max(round(fraction * len(order)), 1) for fraction in KEPT_FRACTIONS])
    outliers = [compute_proportion(is_outlier[:count]) for count in kept_counts]
    low, high = np.transpose([compute_wilson_interval(proportion) for proportion in outliers])
    return OddsCuts(
        kept=KEPT_FRACTIONS,
        min_odds=residuals.odds[order[kept_counts - 1]],
        n=kept_counts,
        outliers=np.array(outliers, float),
        low=low,
        high=high,
    )
