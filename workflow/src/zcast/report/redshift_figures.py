"""The accuracy and calibration of redshifts: figures 6 to 11 of Zhou et al. 2022.

`residuals` maps each model's name to its residuals on the same objects.
"""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from zcast.core.types import Array
from zcast.evaluation.intervals import compute_proportion, compute_wilson_interval
from zcast.evaluation.metric_records import MetricRecord
from zcast.evaluation.residuals import OUTLIER_THRESHOLD, PdfResiduals, Residuals
from zcast.pdf.calibration import RELIABILITY_LEVELS, compute_reliability
from zcast.pdf.grid import CREDIBLE_LEVELS, GriddedPdfs
from zcast.report.style import (
    GUIDE_LINE,
    apply_style,
    compute_error_bars,
    create_panels,
    create_wrapped_panels,
    escape_mathtext,
)

REDSHIFT_BIN_WIDTH = 0.5
MIN_OBJECTS_PER_BIN = 5
MODEL_OFFSET = 0.025  # in redshift, so that the models' error bars do not overlap
PIT_BIN_COUNT = 20
MAX_ERROR_BAR_COUNT = 400  # more would hide the points
MIN_RELATIVE_DENSITY = 2e-3  # of an example PDF's peak; lower densities are not drawn
ANNOTATED_METRICS = {  # label and number format
    "nmad": ("NMAD", ".4f"),
    "outliers": ("outliers", ".2%"),
    "mean_sigma": ("mean width", ".3f"),
}

type ModelResiduals = Mapping[str, Residuals]


def plot_model_comparison(
    residuals: ModelResiduals,
    records: Sequence[MetricRecord],
    example_pdfs: Mapping[str, GriddedPdfs],
    example_redshift: Array,
) -> dict[str, Figure]:
    """Return figures 6 to 11 and the PIT histogram, by file name."""
    return {
        "reliability": plot_reliability(residuals),
        "pit": plot_pit_histogram(residuals),
        "predictions": plot_predictions(residuals, records),
        "pdfs": plot_example_pdfs(example_pdfs, example_redshift),
        "widths": plot_widths(residuals),
        "widths_by_redshift": plot_widths_by_redshift(residuals),
        "coverage": plot_coverage_by_redshift(residuals),
    }


def _count_objects(residuals: ModelResiduals) -> int:
    return min(objects.row_count for objects in residuals.values())


@apply_style
def plot_reliability(residuals: ModelResiduals) -> Figure:
    """Figure 6: the coverage of each central credible interval, and its excess over the level."""
    figure, (left, right) = create_panels(1, 2, size=(4.6, 4.0), model_names=residuals)
    levels = RELIABILITY_LEVELS
    for model, objects in residuals.items():
        coverage = compute_reliability(objects.pdf.pit)
        left.plot(levels, coverage, label=escape_mathtext(model))
        right.plot(levels, coverage - levels)
    scatter = np.sqrt(levels * (1 - levels) / _count_objects(residuals))
    right.fill_between(levels, -scatter, scatter, color="0.85", label="68% sampling range")
    left.plot([0, 1], [0, 1], **GUIDE_LINE)
    left.set(xlabel="credible level", ylabel="fraction of true redshifts in the interval")
    right.set(xlabel="credible level", ylabel="that fraction minus the level")
    left.legend()
    right.legend()
    return figure


@apply_style
def plot_pit_histogram(residuals: ModelResiduals) -> Figure:
    """The probability integral transform, which is uniform for calibrated PDFs."""
    edges = np.linspace(0, 1, PIT_BIN_COUNT + 1).tolist()
    figure, (axes,) = create_panels(model_names=residuals)
    for model, objects in residuals.items():
        label = escape_mathtext(model)
        axes.hist(objects.pdf.pit, edges, density=True, histtype="step", label=label)
    scatter = np.sqrt((PIT_BIN_COUNT - 1) / _count_objects(residuals))
    axes.axhspan(1 - scatter, 1 + scatter, color="0.85", zorder=0, label="68% sampling range")
    axes.set(xlabel="probability below the true redshift (PIT)", ylabel="density", xlim=(0, 1))
    axes.legend(ncols=2, loc="lower center")
    return figure


@apply_style
def plot_predictions(residuals: ModelResiduals, records: Sequence[MetricRecord]) -> Figure:
    """Figure 7: a panel per model, annotated with its `records` for the sample `test`.

    The residuals need no PDFs; with them, some points have error bars.
    """
    column_count = 3 if len(residuals) > 4 else min(len(residuals), 2)
    figure, panels = create_wrapped_panels(len(residuals), column_count, size=(3.8, 3.7))
    for axes, (model, objects) in zip(panels, residuals.items(), strict=True):
        _draw_point_estimates(axes, objects)
        axes.text(
            0.03,
            0.97,
            _format_scores([r for r in records if r.model == model and r.sample == "test"]),
            transform=axes.transAxes,
            va="top",
            bbox={"facecolor": "white", "alpha": 0.8, "linewidth": 0},
        )
        axes.set_title(escape_mathtext(model))
    return figure


def _draw_point_estimates(axes: Axes, objects: Residuals) -> None:
    if objects.has_pdfs:
        stride = math.ceil(objects.row_count / MAX_ERROR_BAR_COUNT)
        subset = objects.select_rows(slice(None, None, stride))
        bars = (subset.redshift, subset.predicted_redshift, subset.pdf.sigma)
        axes.errorbar(*bars, fmt="none", color="0.75", linewidth=0.6, zorder=1)
    axes.scatter(
        objects.redshift, objects.predicted_redshift, s=3, alpha=0.6, linewidths=0, rasterized=True
    )
    limits = np.array([0, 1.03 * objects.redshift.max()])
    for offset in (-OUTLIER_THRESHOLD, 0, OUTLIER_THRESHOLD):
        axes.plot(limits, limits + offset * (1 + limits), **GUIDE_LINE)
    axes.set(xlim=limits, ylim=limits, xlabel="true redshift", ylabel="predicted redshift")


def _format_scores(records: Sequence[MetricRecord]) -> str:
    lines = []
    for record in records:
        if record.metric in ANNOTATED_METRICS:
            label, number_format = ANNOTATED_METRICS[record.metric]
            half_interval = (record.high - record.low) / 2
            lines.append(
                f"{label} {record.value:{number_format}} ± {half_interval:{number_format}}"
            )
    return "\n".join(lines)


@apply_style
def plot_example_pdfs(pdfs: Mapping[str, GriddedPdfs], redshift: Array) -> Figure:
    """Figure 8: each model's PDFs of an even number of objects, about their true `redshift`."""
    figure, panels = create_panels(2, len(redshift) // 2, size=(4.6, 2.9), model_names=pdfs)
    for model, model_pdfs in pdfs.items():
        mean_error = model_pdfs.compute_summary()["z_mean"] - redshift
        for row, axes in enumerate(panels):
            density = model_pdfs.density[row]
            is_visible = density > MIN_RELATIVE_DENSITY * density.max()
            offset = model_pdfs.grid[is_visible] - redshift[row]
            (line,) = axes.plot(offset, density[is_visible], label=model)
            axes.axvline(mean_error[row], color=line.get_color(), linestyle="--", linewidth=0.8)
    for axes, true_redshift in zip(panels, redshift, strict=True):
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set(title=f"z = {true_redshift:.2f}", ylim=(0, None))
    panels[0].legend(fontsize="small")
    figure.supxlabel("redshift minus true redshift", fontsize="medium")
    figure.supylabel("probability density", fontsize="medium")
    return figure


@apply_style
def plot_widths(residuals: ModelResiduals) -> Figure:
    """Figure 9: histograms of the PDFs' standard deviations."""
    figure, (axes,) = create_panels(model_names=residuals)
    max_sigma = max(objects.pdf.sigma.max() for objects in residuals.values())
    edges = np.linspace(0, max_sigma, 50).tolist()
    for model, objects in residuals.items():
        axes.hist(objects.pdf.sigma, edges, histtype="step", label=model, log=True)
    axes.set(xlabel="standard deviation of the PDF", ylabel="objects")
    axes.legend()
    return figure


@apply_style
def plot_widths_by_redshift(residuals: ModelResiduals) -> Figure:
    """Figure 10: the mean standard deviation, with its standard error, by true redshift."""

    def estimate_mean_width(objects: PdfResiduals) -> tuple[float, float, float]:
        mean = objects.sigma.mean()
        standard_error = objects.sigma.std() / np.sqrt(objects.row_count - 1)
        return mean, mean - standard_error, mean + standard_error

    figure, axes = _plot_by_redshift(residuals, estimate_mean_width)
    axes.set_ylabel("mean standard deviation of the PDF")
    axes.legend(loc="upper left")
    return figure


@apply_style
def plot_coverage_by_redshift(residuals: ModelResiduals) -> Figure:
    """Figure 11: the coverage of the 68% interval, with Wilson's interval, by true redshift."""

    def estimate_coverage(objects: PdfResiduals) -> tuple[float, float, float]:
        coverage = compute_proportion(objects.is_covered("68"))
        return coverage, *compute_wilson_interval(coverage)

    figure, axes = _plot_by_redshift(residuals, estimate_coverage)
    axes.axhline(CREDIBLE_LEVELS["68"], **GUIDE_LINE)
    axes.set(ylabel="fraction of true redshifts in the 68% interval", ylim=(0, 1))
    axes.legend(loc="lower left")
    return figure


def _plot_by_redshift(
    residuals: ModelResiduals, estimate: Callable[[PdfResiduals], tuple[float, float, float]]
) -> tuple[Figure, Axes]:
    """Plot the (value, low, high) that `estimate` returns for each bin of true redshift."""
    figure, (axes,) = create_panels(model_names=residuals)
    for index, (model, objects) in enumerate(residuals.items()):
        bin_index = objects.redshift // REDSHIFT_BIN_WIDTH
        bins, counts = np.unique(bin_index, return_counts=True)
        bins = bins[counts >= MIN_OBJECTS_PER_BIN]
        estimates = [estimate(objects.pdf.select_rows(bin_index == each)) for each in bins]
        value, low, high = np.reshape(estimates, (-1, 3)).T
        offset = MODEL_OFFSET * (index - (len(residuals) - 1) / 2)
        centres = (bins + 0.5) * REDSHIFT_BIN_WIDTH + offset
        error_bars = compute_error_bars(value, low, high)
        axes.errorbar(centres, value, error_bars, marker="o", markersize=4, label=model)
    axes.set_xlabel("true redshift")
    return figure, axes
