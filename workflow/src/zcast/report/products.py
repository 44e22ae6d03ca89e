"""A model's `products` directory: tomographic bins and the cut on `odds`, as tables and figures."""

from collections.abc import Iterable
from pathlib import Path

from matplotlib.figure import Figure

from zcast.core.provenance import Provenance
from zcast.evaluation.metric_records import write_summary
from zcast.evaluation.residuals import Residuals
from zcast.evaluation.tomography import (
    BIAS_REQUIREMENT,
    OddsCuts,
    RedshiftHistograms,
    TomographicBins,
    compute_odds_cuts,
    compute_redshift_histograms,
    compute_tomography,
)
from zcast.pdf.predictions import Predictions
from zcast.report.style import (
    apply_style,
    compute_error_bars,
    create_panels,
    save_figures,
    sign_figures,
)


def write_products(
    directory: Path,
    blocks: Iterable[Predictions],
    residuals: Residuals,
    provenance: Provenance,
    *,
    model: str,
    data_kind: str,
) -> None:
    """Write tomography.csv, nz.csv, odds.csv and their two figures, creating `directory`.

    `blocks` hold the PDFs of at least the objects of `residuals`. `model` and `data_kind` label
    the figures.
    """
    bins = compute_tomography(residuals)
    histograms = compute_redshift_histograms(blocks, residuals)
    cuts = compute_odds_cuts(residuals)
    figures = {"tomography": plot_tomography(bins, histograms), "odds": plot_odds_cuts(cuts)}
    signature = f"{model}; {data_kind} data, {residuals.row_count:,} held-out objects"
    save_figures(directory, sign_figures(figures, signature), provenance)
    tables = {"tomography": bins.to_frame(), "nz": histograms.to_frame(), "odds": cuts.to_frame()}
    for name, table in tables.items():
        write_summary(directory / f"{name}.csv", table.assign(data_kind=data_kind), provenance)


@apply_style
def plot_tomography(bins: TomographicBins, histograms: RedshiftHistograms) -> Figure:
    """Plot each bin's stacked and true n(z), and the bias of its mean redshift."""
    figure, (left, right) = create_panels(1, 2, size=(4.8, 3.8))
    for number, stacked, true in zip(
        bins.bin, histograms.stacked.T, histograms.true.T, strict=True
    ):
        (line,) = left.plot(histograms.z, stacked, label=f"bin {number}")
        left.fill_between(histograms.z, true, step="mid", color=line.get_color(), alpha=0.25, lw=0)
    left.set(
        xlabel="redshift", ylabel="n(z): stacked PDFs (line) and truth (shaded)", ylim=(0, None)
    )
    left.legend()
    right.axhspan(
        -BIAS_REQUIREMENT, BIAS_REQUIREMENT, color="0.85", label="weak-lensing requirement"
    )
    error_bars = compute_error_bars(bins.bias, bins.low, bins.high)
    right.errorbar(bins.mean_true, bins.bias, error_bars, fmt="o")
    right.set(xlabel="the bin's true mean redshift", ylabel="bias of the mean / (1 + z)")
    right.legend()
    return figure


@apply_style
def plot_odds_cuts(cuts: OddsCuts) -> Figure:
    """Plot the outlier rate against the fraction of objects that a cut on `odds` keeps."""
    figure, (axes,) = create_panels()
    axes.plot(cuts.kept, 100 * cuts.outliers, "o-", markersize=3)
    axes.fill_between(cuts.kept, 100 * cuts.low, 100 * cuts.high, alpha=0.25, lw=0)
    axes.set(xlabel="fraction of objects kept", ylabel="outliers among them (%)", ylim=(0, None))
    top_axis = axes.secondary_xaxis("top")
    top_axis.set_xticks(cuts.kept[::2], [f"{odds:.2f}" for odds in cuts.min_odds[::2]])
    top_axis.set_xlabel("minimum odds")
    return figure
