"""The style of every figure, and the output of figures as PNG and PDF.

Figures are built without pyplot, and the style applies only while one is being built, so the
caller's backend and `rcParams` never change.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from zcast.config.registry import list_networks
from zcast.core.files import write_atomically
from zcast.core.provenance import Provenance
from zcast.core.types import Array

# The colour-blind-safe palette of Okabe and Ito.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
# Models that share a colour never share a figure.
MODEL_COLOURS = {
    **dict.fromkeys(("mlp", "knn"), PALETTE[0]),
    **dict.fromkeys(("cnn", "lci_cnn"), PALETTE[1]),
    **dict.fromkeys(("hybrid", "forest"), PALETTE[2]),
    **dict.fromkeys(("transfer", "cnn_forest", "knn_cnn"), PALETTE[3]),
    **dict.fromkeys(("flux_net", "epoch_net"), PALETTE[4]),
    **dict.fromkeys(("stamp_net", "svm"), PALETTE[5]),
}
# For any further networks, in the registry's order; from Paul Tol's muted palette.
SPARE_COLOURS = ("#332288", "#882255", "#999933", "#117733", "#44AA99", "#AA4499")
GUIDE_LINE: Mapping[str, Any] = {"color": "0.45", "linewidth": 0.8, "linestyle": "--", "zorder": 0}
DOTS_PER_INCH = 130
SIGNATURE_HEIGHT_INCHES = 0.3


def apply_style[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a function that builds figures, so that zcast's style applies during the call."""
    style = matplotlib.rc_context(
        {
            "axes.prop_cycle": cycler(color=PALETTE),
            "axes.titlesize": "medium",
            "legend.frameon": False,
        }
    )
    return style(function)


def get_model_colour(model_name: str) -> str:
    """Return the colour that a model has in every figure; black for an unregistered name."""
    other_networks = [name for name in list_networks() if name not in MODEL_COLOURS]
    if model_name in other_networks:
        return SPARE_COLOURS[other_networks.index(model_name) % len(SPARE_COLOURS)]
    return MODEL_COLOURS.get(model_name, PALETTE[-1])


def make_band_colours(band_count: int) -> Array:
    """Return RGBA colours in order of wavelength, shape (band_count, 4)."""
    return matplotlib.colormaps["viridis"](np.linspace(0, 0.9, band_count))


def create_panels(
    row_count: int = 1,
    column_count: int = 1,
    *,
    size: tuple[float, float] = (6.0, 4.0),
    model_names: Iterable[str] = (),
    sharex: bool = False,
    sharey: bool | Literal["col"] = False,
) -> tuple[Figure, list[Axes]]:
    """Return a figure and its axes, row by row.

    Parameters
    ----------
    row_count, column_count
        The shape of the grid.
    size
        The approximate width and height of each panel, in inches.
    model_names
        If not empty, successive lines of each panel take the colours of these models.
    sharex, sharey
        As in `Figure.subplots`.
    """
    width = size[0] * column_count
    height = size[1] * row_count + SIGNATURE_HEIGHT_INCHES
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.subplots(row_count, column_count, sharex=sharex, sharey=sharey)
    if colours := [get_model_colour(name) for name in model_names]:
        for axes in figure.axes:
            axes.set_prop_cycle(color=colours)
    return figure, figure.axes


def create_wrapped_panels(
    panel_count: int, column_count: int, *, size: tuple[float, float]
) -> tuple[Figure, list[Axes]]:
    """Return a figure and `panel_count` axes, in as many rows of `column_count` as they need."""
    figure, panels = create_panels(math.ceil(panel_count / column_count), column_count, size=size)
    for axes in panels[panel_count:]:
        axes.remove()
    return figure, panels[:panel_count]


def compute_error_bars(value: ArrayLike, low: ArrayLike, high: ArrayLike) -> Array:
    """Return `Axes.errorbar`'s lengths, shape (2, point_count), for intervals `low` to `high`."""
    return np.maximum([np.subtract(value, low), np.subtract(high, value)], 0)


def escape_mathtext(text: str) -> str:
    """Return a user's `text` in a form that Matplotlib draws literally."""
    return text.replace("$", r"\$")


def sign_figures(figures: Mapping[str, Figure], signature: str) -> dict[str, Figure]:
    """Write `signature`, which says what data they show, in the corner of each of `figures`."""
    for figure in figures.values():
        figure.suptitle(
            escape_mathtext(signature),
            x=0.995,
            horizontalalignment="right",
            fontsize="small",
            color="0.35",
        )
    return dict(figures)


def save_figures(directory: Path, figures: Mapping[str, Figure], provenance: Provenance) -> None:
    """Save each figure as `<name>.png` and `<name>.pdf` in `directory`, creating it if needed."""
    directory.mkdir(exist_ok=True)
    record = provenance.model_dump_json()
    for name, figure in figures.items():
        figure.savefig(directory / f"{name}.png", dpi=DOTS_PER_INCH, metadata={"Comment": record})
        figure.savefig(
            directory / f"{name}.pdf",
            dpi=DOTS_PER_INCH,
            metadata={"Subject": record, "CreationDate": None},
        )


def write_figure_directory(
    path: Path, figures: Mapping[str, Figure], provenance: Provenance
) -> None:
    """Call `save_figures` for a rule's output: the directory `path` is replaced atomically."""
    with write_atomically(path) as temporary_path:
        save_figures(temporary_path, figures, provenance)
