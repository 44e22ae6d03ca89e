"""Quasar selection: figures 5 to 9 of Pasquet-Itam & Pasquet 2018."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from zcast.core.ids import find_row_indices
from zcast.core.records import Records
from zcast.core.types import Array
from zcast.data.dataset import Dataset
from zcast.evaluation.class_metrics import compute_precision_at_recall, find_recall_threshold
from zcast.evaluation.intervals import compute_wilson_interval
from zcast.features.summary_features import SummaryFeatures
from zcast.pdf.predictions import Predictions
from zcast.report.style import GUIDE_LINE, PALETTE, apply_style, create_panels
from zcast.surveys.stripe82.labels import OTHER, QUASAR

PLOTTED_RECALLS = np.linspace(0.8, 0.999, 100)
AMPLITUDE_RECALLS = (0.90, 0.95, 0.97)


@dataclass(frozen=True, eq=False, kw_only=True)
class QuasarSelection(Records):
    """One row per object that a classifier predicted.

    `probability` is that of being a quasar, and `label` indexes the Stripe 82 classes. `redshift`
    is NaN where unknown. The last three are magnitudes: the mean in g, and the ranges in u and r.
    """

    ids: Array
    probability: Array
    is_selected: Array
    label: Array
    is_simulated: Array
    ra: Array
    dec: Array
    redshift: Array
    mean_g: Array
    amplitude_u: Array
    amplitude_r: Array

    @classmethod
    def from_predictions(
        cls, predictions: Predictions, dataset: Dataset, features: SummaryFeatures
    ) -> Self:
        """Join a classifier's `predictions` by id with the Stripe 82 `dataset` and `features`."""
        truth = dataset.select_rows(find_row_indices(dataset.ids, predictions.ids))
        if truth.ra is None or truth.dec is None or truth.redshift is None:
            raise ValueError("dataset must have ra, dec and redshift")
        features = features.select_ids(predictions.ids)
        bands = dataset.metadata.bands
        return cls(
            ids=predictions.ids,
            probability=predictions.columns["p_quasar"],
            is_selected=predictions.columns["selected"],
            label=truth.annotations["label"],
            is_simulated=truth.annotations["simulated"],
            ra=truth.ra,
            dec=truth.dec,
            redshift=truth.redshift,
            mean_g=features.mean[:, bands.index("g")],
            amplitude_u=features.amplitude[:, bands.index("u")],
            amplitude_r=features.amplitude[:, bands.index("r")],
        )

    @property
    def is_quasar(self) -> Array:
        return self.label == QUASAR

    def select_at_recall(self, recall: float) -> Array:
        """Return the mask of objects above the threshold that keeps `recall` of the quasars."""
        return self.probability >= find_recall_threshold(self.probability[self.is_quasar], recall)


@apply_style
def plot_recall(objects: QuasarSelection) -> Figure:
    """Figure 5: known and selected quasars, in bins of magnitude and of redshift."""
    figure, (left, right) = create_panels(1, 2, size=(4.8, 3.4))
    quasars = objects.select_rows(objects.is_quasar)
    _draw_recall_bars(left, quasars.mean_g, quasars.is_selected, bin_width=1.0)
    _draw_recall_bars(right, quasars.redshift, quasars.is_selected, bin_width=0.5)
    left.set_xlabel("mean g magnitude")
    right.set_xlabel("redshift")
    right.legend(fontsize="small")
    return figure


def _draw_recall_bars(axes: Axes, values: Array, is_selected: Array, *, bin_width: float) -> None:
    is_finite = np.isfinite(values)
    bins, bin_index, counts = np.unique(
        values[is_finite] // bin_width, return_inverse=True, return_counts=True
    )
    selected_counts = np.bincount(bin_index, is_selected[is_finite])
    centres = (bins + 0.5) * bin_width
    axes.bar(centres, counts, 0.9 * bin_width, color="0.8", label="all quasars", log=True)
    axes.bar(centres, selected_counts, 0.5 * bin_width, label="selected")
    for centre, count, recall in zip(centres, counts, selected_counts / counts, strict=True):
        axes.text(centre, 1.1 * count, f"{recall:.0%}", ha="center", fontsize="x-small")
    axes.set(ylabel="quasars", ylim=(0.5, 8 * counts.max()))


def _draw_groups(axes: Axes, objects: QuasarSelection, x: Array, y: Array) -> list[int]:
    """Scatter known quasars and real and simulated candidates; return the drawn groups' sizes."""
    is_candidate = objects.label == OTHER
    candidate_groups = {
        "candidates": (is_candidate & ~objects.is_simulated, PALETTE[3]),
        "simulated candidates": (is_candidate & objects.is_simulated, PALETTE[0]),
    }
    sizes = []
    if (mask := objects.is_quasar).any():
        axes.scatter(
            x[mask], y[mask], s=4, c="0.65", linewidths=0, rasterized=True, label="known quasars"
        )
        sizes.append(int(mask.sum()))
    for label, (mask, colour) in candidate_groups.items():
        if mask.any():
            axes.scatter(x[mask], y[mask], s=18, c=colour, marker="x", linewidths=1, label=label)
            sizes.append(int(mask.sum()))
    return sizes


@apply_style
def plot_sky_positions(objects: QuasarSelection) -> Figure:
    """Figure 6: the selected objects on the sky."""
    figure, (axes,) = create_panels(size=(9.5, 2.8))
    selected = objects.select_rows(objects.is_selected)
    signed_ra = (selected.ra + 180) % 360 - 180  # the stripe crosses a right ascension of 0
    sizes = _draw_groups(axes, selected, signed_ra, selected.dec)
    axes.set(xlabel="right ascension (deg)", ylabel="declination (deg)")
    handles, labels = axes.get_legend_handles_labels()
    labels = [f"{label} ({size:,})" for label, size in zip(labels, sizes, strict=True)]
    figure.legend(handles, labels, loc="outside lower center", ncols=3)
    return figure


@apply_style
def plot_sky_density(objects: QuasarSelection, area: float) -> Figure:
    """Figure 7: selected objects per square degree of `area`, against recall."""
    figure, (axes,) = create_panels(size=(6, 3.6))
    counts = np.array([objects.select_at_recall(recall).sum() for recall in PLOTTED_RECALLS])
    density = counts / area
    density_error = np.sqrt(counts) / area
    axes.plot(PLOTTED_RECALLS, density, label="all selected")
    axes.fill_between(PLOTTED_RECALLS, density - density_error, density + density_error, alpha=0.25)
    quasar_density = PLOTTED_RECALLS * objects.is_quasar.sum() / area
    axes.plot(PLOTTED_RECALLS, quasar_density, label="known quasars", **GUIDE_LINE)
    axes.set(xlabel="recall", ylabel="objects per square degree")
    axes.legend()
    return figure


@apply_style
def plot_amplitudes(objects: QuasarSelection) -> Figure:
    """Figure 8: the ranges in u and r of the objects selected at each of `AMPLITUDE_RECALLS`."""
    figure, panels = create_panels(1, len(AMPLITUDE_RECALLS), size=(3.4, 3.5), sharey=True)
    for axes, recall in zip(panels, AMPLITUDE_RECALLS, strict=True):
        selected = objects.select_rows(objects.select_at_recall(recall))
        _draw_groups(axes, selected, selected.amplitude_r, selected.amplitude_u)
        axes.plot([0.03, 10], [0.03, 10], **GUIDE_LINE)
        fraction_above = np.mean(selected.amplitude_u > selected.amplitude_r)
        title = f"recall {recall:.2f}: {fraction_above:.0%} above the line"
        axes.set(xscale="log", yscale="log", title=title, xlabel="range in r (mag)")
    panels[0].set_ylabel("range in u (mag)")
    panels[-1].legend(fontsize="small", loc="lower right")
    return figure


@apply_style
def plot_precision(selections: Mapping[str, QuasarSelection]) -> Figure:
    """Figure 9: each classifier's precision, with Wilson's 68% interval, against recall."""
    figure, (axes,) = create_panels(size=(6, 3.8), model_names=selections)
    for model, objects in selections.items():
        precisions = [
            compute_precision_at_recall(objects.probability, objects.is_quasar, recall)
            for recall in PLOTTED_RECALLS
        ]
        low, high = np.transpose([compute_wilson_interval(value) for value in precisions])
        axes.plot(PLOTTED_RECALLS, precisions, label=model)
        axes.fill_between(PLOTTED_RECALLS, low, high, alpha=0.2)
    axes.set(xlabel="recall", ylabel="precision")
    axes.legend(loc="lower left")
    return figure
