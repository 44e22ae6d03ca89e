"""The Stripe 82 figures: the sample, its selection, and figures 10 and 11 on redshifts.

Figure numbers are those of Pasquet-Itam & Pasquet 2018.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LogNorm, Normalize
from matplotlib.figure import Figure

from zcast.config.recipes import LightCurveCnnRecipe
from zcast.core.ids import find_row_indices
from zcast.core.types import Array
from zcast.data.dataset import Dataset
from zcast.evaluation.intervals import compute_proportion, compute_wilson_interval
from zcast.evaluation.residuals import Residuals
from zcast.features.summary_features import SummaryFeatures
from zcast.models.storage import StoredModel, TrainingHistory
from zcast.pdf.predictions import Predictions
from zcast.report import selection_figures
from zcast.report.selection_figures import QuasarSelection
from zcast.report.style import (
    GUIDE_LINE,
    apply_style,
    create_panels,
    make_band_colours,
    sign_figures,
)
from zcast.report.training_figures import plot_learning_curves
from zcast.surveys.stripe82.labels import CLASSES, PULSATOR, QUASAR

HISTOGRAM_BIN_WIDTH = 0.1
DENSITY_CELL_WIDTH = 0.15
ERROR_THRESHOLDS = (0.1, 0.2, 0.3)
MAX_PLOTTED_ERROR = 2


def plot_quasar_figures(
    dataset: Dataset,
    features: SummaryFeatures,
    classifications: Mapping[str, Predictions],
    residuals: Mapping[str, Residuals],
    cnn_models: Sequence[StoredModel],
    *,
    selector: str,
    area: float,
) -> dict[str, Figure]:
    """Return figures 1, 2 and 5 to 11, and any learning curves, by file name.

    Parameters
    ----------
    dataset, features
        The whole Stripe 82 sample, with its light curves.
    classifications
        Each classifier's predictions over its folds, by name.
    residuals
        Those of the one or two redshift models to compare, by name.
    cnn_models
        The CNN's first fold, for each target that it was trained on.
    selector
        The key in `classifications` of the classifier that figures 5 to 8 show.
    area
        The square degrees that the sample covers.
    """
    labels = replace(dataset, light_curves=None)
    selections = {
        name: QuasarSelection.from_predictions(predictions, labels, features)
        for name, predictions in classifications.items()
    }
    selection = selections[selector]
    # A classifier that ran on only some folds covers that fraction of the area.
    predicted_area = area * selection.row_count / dataset.annotations["classified"].sum()
    paper_residuals = {
        name: objects.select_rows(objects.annotations["paper_subset"])
        for name, objects in _select_common_objects(residuals).items()
    }

    sample_signature = f"{dataset.metadata.data_kind} data"
    class_signature = sample_signature
    if selection.is_simulated.any():
        class_signature += " with simulated other variables"
    quasar_count = min(objects.row_count for objects in paper_residuals.values())
    redshift_signature = f"{sample_signature}, {quasar_count:,} quasars of the paper's catalogue"
    if cnn_models and isinstance(recipe := cnn_models[-1].metadata.recipe, LightCurveCnnRecipe):
        redshift_signature += f"; CNN at width {recipe.width:g}"

    sample_figures = {
        "light_curves": plot_light_curves(dataset),
        "redshifts": plot_redshift_distribution(labels),
    }
    selector_figures = {
        "recall": selection_figures.plot_recall(selection),
        "sky": selection_figures.plot_sky_positions(selection),
        "density": selection_figures.plot_sky_density(selection, predicted_area),
        "amplitudes": selection_figures.plot_amplitudes(selection),
    }
    class_figures = {
        "precision": selection_figures.plot_precision(_select_common_objects(selections))
    }
    if cnn_models:
        histories: dict[str, TrainingHistory] = {m.metadata.target: m.history for m in cnn_models}
        class_figures["training"] = plot_learning_curves(histories)
    redshift_figures = {
        "predictions": plot_redshift_densities(paper_residuals),
        "errors": plot_absolute_errors(paper_residuals),
    }
    return (
        sign_figures(sample_figures, sample_signature)
        | sign_figures(selector_figures, f"{class_signature}; selected by {selector}")
        | sign_figures(class_figures, class_signature)
        | sign_figures(redshift_figures, redshift_signature)
    )


def _select_common_objects[T: (Residuals, QuasarSelection)](
    tables: Mapping[str, T],
) -> dict[str, T]:
    """Return each model's rows for the objects of the model that ran on the fewest folds."""
    ids = {name: table.ids for name, table in tables.items() if table.ids is not None}
    common_ids = min(ids.values(), key=len)
    return {
        name: table.select_rows(find_row_indices(ids[name], common_ids))
        for name, table in tables.items()
    }


@apply_style
def plot_light_curves(dataset: Dataset) -> Figure:
    """Figure 1: the light curves of the dataset's first quasar and its first pulsator."""
    if dataset.light_curves is None:
        raise ValueError("dataset must have light curves")
    bands = dataset.light_curves.bands
    figure, panels = create_panels(1, 2, size=(4.8, 3.4))
    for axes, label in zip(panels, (QUASAR, PULSATOR), strict=True):
        row = np.flatnonzero(dataset.annotations["label"] == label)[0]
        curve = dataset.light_curves.get_curve(row)
        for band_index, colour in enumerate(make_band_colours(len(bands))):
            points = curve.select_rows(curve.band == band_index)
            axes.errorbar(
                points.mjd,
                points.mag,
                points.mag_err,
                fmt="o",
                markersize=2.5,
                linewidth=0.6,
                color=colour,
                label=bands[band_index],
            )
        title = f"{CLASSES[label]} {dataset.ids[row]}"
        axes.set(title=title, xlabel="MJD", ylabel="dereddened magnitude")
        axes.invert_yaxis()
    panels[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


@apply_style
def plot_redshift_distribution(dataset: Dataset) -> Figure:
    """Figure 2: the quasars' redshifts. One that only DR14 confirmed has none, and is omitted."""
    if dataset.redshift is None:
        raise ValueError("dataset must have redshifts")
    is_shown = (dataset.annotations["label"] == QUASAR) & np.isfinite(dataset.redshift)
    redshift = dataset.redshift[is_shown]
    is_in_paper = dataset.annotations["paper_subset"][is_shown]
    figure, (axes,) = create_panels(size=(6, 3.4))
    edges = np.arange(0, redshift.max() + HISTOGRAM_BIN_WIDTH, HISTOGRAM_BIN_WIDTH).tolist()
    axes.hist(redshift, edges, histtype="step", label="all quasars")
    axes.hist(redshift[is_in_paper], edges, histtype="step", label="in the paper's catalogue")
    axes.set(xlabel="spectroscopic redshift", ylabel="quasars")
    axes.legend()
    return figure


@apply_style
def plot_redshift_densities(residuals: Mapping[str, Residuals]) -> Figure:
    """Figure 10: a panel per model and, for two models, one for the second minus the first."""
    figure, panels = create_panels(1, 2 * len(residuals) - 1, size=(4.0, 3.4))
    max_redshift = max(objects.redshift.max() for objects in residuals.values())
    edges = np.arange(0, max_redshift + DENSITY_CELL_WIDTH, DENSITY_CELL_WIDTH)
    percentages = {}
    for model, objects in residuals.items():
        counts, _, _ = np.histogram2d(objects.predicted_redshift, objects.redshift, [edges, edges])
        percentages[model] = 100 * counts / objects.row_count
    peak = max(percentage.max() for percentage in percentages.values())
    for axes, (model, percentage) in zip(panels, percentages.items(), strict=False):
        _draw_density(axes, edges, percentage, LogNorm(peak / 100, peak), "cividis_r")
        axes.set_title(model)
    if len(percentages) == 2:
        first, second = percentages
        difference = percentages[second] - percentages[first]
        _draw_density(panels[2], edges, difference, CenteredNorm(), "PuOr_r")
        panels[2].set_title(f"{second} minus {first}")
    return figure


def _draw_density(
    axes: Axes, edges: Array, percentage: Array, norm: Normalize, colour_map: str
) -> None:
    mesh = axes.pcolormesh(
        edges, edges, np.ma.masked_equal(percentage, 0), norm=norm, cmap=colour_map
    )
    axes.figure.colorbar(mesh, label="% of quasars")
    axes.plot(edges, edges, **GUIDE_LINE)
    axes.set(xlabel="spectroscopic redshift", ylabel="predicted redshift")


@apply_style
def plot_absolute_errors(residuals: Mapping[str, Residuals]) -> Figure:
    """Figure 11: histograms of the absolute error, not divided by 1 + z, and their tails."""
    figure, (axes,) = create_panels(size=(6, 3.6), model_names=residuals)
    edges = np.linspace(0, MAX_PLOTTED_ERROR, 41).tolist()
    for model, objects in residuals.items():
        error = np.abs(objects.error)
        tails = [_format_tail_fraction(error, threshold) for threshold in ERROR_THRESHOLDS]
        label = "\n".join([model, *tails])
        axes.hist(error.clip(max=MAX_PLOTTED_ERROR), edges, histtype="step", label=label, log=True)
    axes.set(xlabel="absolute error in redshift (the last bin holds all larger)", ylabel="quasars")
    axes.legend(loc="upper right", ncols=len(residuals))
    return figure


def _format_tail_fraction(error: Array, threshold: float) -> str:
    fraction = compute_proportion(error > threshold)
    low, high = compute_wilson_interval(fraction)
    return f"{fraction:.1%} ± {(high - low) / 2:.1%} above {threshold}"
