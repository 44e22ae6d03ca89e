"""Each study's figure, from its rows of metrics.csv. That of `snr` is figure 12 of Zhou et al.

`scores` has the columns of metrics.csv and `variant`, the name of the study's dataset.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from zcast.config.studies import StudyName
from zcast.evaluation.metric_records import MetricRecord, make_metrics_frame
from zcast.evaluation.studies import SNR_EDGES
from zcast.pdf.grid import CREDIBLE_LEVELS
from zcast.report.style import (
    GUIDE_LINE,
    apply_style,
    compute_error_bars,
    create_panels,
    sign_figures,
)

METRIC_AXES = {  # label, and the factor on the values
    "nmad": ("NMAD", 1),
    "outliers": ("outliers (%)", 100),
    "mean_sigma": ("mean standard deviation of the PDF", 1),
    "coverage68": ("68% coverage (%)", 100),
    "mean_bias": ("bias of the mean / (1 + z)", 1),
    "flagged": ("flagged out of range (%)", 100),
}
NOMINAL_VALUES = {"coverage68": CREDIBLE_LEVELS["68"], "mean_bias": 0.0}
MARKERS = "os^vDPX*"  # so that lines differ by more than colour
LINE_OFFSET = 0.012  # of the x range, so that the lines' error bars do not overlap


@apply_style
def plot_study_figures(study: StudyName, records: Sequence[MetricRecord]) -> dict[str, Figure]:
    """Return the figure of `study`, under that name, from the study's `records`."""
    plot_functions: dict[StudyName, Callable[[pd.DataFrame], Figure]] = {
        "training_size": _plot_by_training_size,
        "snr": _plot_by_snr,
        "stamp_size": _plot_by_stamp_size,
        "bright": _plot_by_magnitude,
    }
    scores = make_metrics_frame(records)
    scores["variant"] = scores["task"].str.removeprefix(f"{study}/")
    return sign_figures({study: plot_functions[study](scores)}, f"{records[0].data_kind} data")


def _plot_by_training_size(scores: pd.DataFrame) -> Figure:
    sizes = scores[scores["metric"] == "training_objects"].groupby("variant")["value"].first()
    points = scores[scores["sample"] == "paper_depth"]
    points = points.assign(x=points["variant"].map(sizes))
    return _plot_models(points, ["nmad", "outliers", "mean_sigma"], "training galaxies")


def _plot_by_stamp_size(scores: pd.DataFrame) -> Figure:
    points = scores[scores["sample"] == "test"]
    points = points.assign(x=points["variant"].astype(int))
    figure = _plot_models(points, ["nmad", "outliers", "mean_sigma"], "pixels per side")
    for axes in figure.axes:
        axes.set_xticks(points["x"].unique())
    return figure


def _plot_by_snr(scores: pd.DataFrame) -> Figure:
    """Plot only the networks that were trained to the lowest SNR."""
    is_deepest = scores["variant"] == min(scores["variant"], key=float)
    bin_centres = {f"snr_{edge}": index + 0.5 for index, edge in enumerate(SNR_EDGES)}
    points = scores[is_deepest & scores["sample"].isin(bin_centres)]
    points = points.assign(x=points["sample"].map(bin_centres))
    figure = _plot_models(points, ["mean_sigma", "outliers", "coverage68"], "measured SNR")
    for axes in figure.axes:
        axes.set_xticks(range(len(SNR_EDGES)), [*map(str, SNR_EDGES[:-1]), "∞"])
    return figure


def _plot_by_magnitude(scores: pd.DataFrame) -> Figure:
    quartiles = {f"magnitude_q{number}": number for number in (1, 2, 3, 4)}
    points = scores[scores["sample"].isin(quartiles)]
    points = points.assign(x=points["sample"].map(quartiles))
    metrics = ["outliers", "coverage68", "mean_bias", "flagged"]
    models = scores["model"].unique()
    figure, panels = create_panels(len(models), len(metrics), size=(2.9, 2.8), sharey="col")
    for index, axes in enumerate(panels):
        row, column = divmod(index, len(metrics))
        _draw_lines(axes, points[points["model"] == models[row]], metrics[column], "variant")
        axes.set(xticks=list(quartiles.values()), title=models[row])
    for axes in panels[-len(metrics) :]:
        axes.set_xlabel("magnitude quartile, brightest first")
    _add_bottom_legend(figure, title="training set")
    return figure


def _plot_models(points: pd.DataFrame, metrics: Sequence[str], x_label: str) -> Figure:
    """Plot a panel per metric, with a line per model against the column `x`."""
    models = points["model"].unique()
    figure, panels = create_panels(1, len(metrics), size=(3.6, 3.7), model_names=models)
    for axes, metric in zip(panels, metrics, strict=True):
        _draw_lines(axes, points, metric, "model")
        axes.set_xlabel(x_label)
    _add_bottom_legend(figure)
    return figure


def _add_bottom_legend(figure: Figure, title: str | None = None) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=6, title=title)


def _draw_lines(axes: Axes, points: pd.DataFrame, metric: str, group_column: str) -> None:
    """Draw `metric` against the column `x`, with a line for each value of `group_column`."""
    label, factor = METRIC_AXES[metric]
    lines = points[points["metric"] == metric].groupby(group_column, sort=False)
    for index, (name, line) in enumerate(lines):
        offset = LINE_OFFSET * np.ptp(points["x"]) * (index - (len(lines) - 1) / 2)
        axes.errorbar(
            line["x"] + offset,
            factor * line["value"],
            factor * compute_error_bars(line["value"], line["low"], line["high"]),
            marker=MARKERS[index % len(MARKERS)],
            markersize=4,
            label=name,
        )
    if metric in NOMINAL_VALUES:
        axes.axhline(factor * NOMINAL_VALUES[metric], **GUIDE_LINE)
    axes.set_ylabel(label)
