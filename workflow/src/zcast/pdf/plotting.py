"""The plot of one object's PDF, in the caller's own Matplotlib style."""

from typing import TYPE_CHECKING

import numpy as np

from zcast.pdf.grid import GriddedPdfs

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_pdf(pdf: GriddedPdfs, object_name: str, ax: "Axes | None" = None) -> "Axes":
    """Draw the single row of `pdf` on `ax`, or on a new pyplot figure, and return the axes.

    The central 68% interval is shaded, and a dotted line marks the median.
    """
    if ax is None:
        import matplotlib.pyplot as plt  # slow to import, and it selects a backend

        _, ax = plt.subplots(layout="constrained")
    summary = {name: values[0] for name, values in pdf.compute_summary().items()}
    density = pdf.density[0]
    escaped_name = object_name.replace("$", r"\$")  # or Matplotlib would parse it as mathtext
    label = f"id {escaped_name}: z = {summary['z_median']:.3f}"
    (line,) = ax.plot(pdf.grid, density, label=label)
    colour = line.get_color()
    interval = np.linspace(summary["z_low68"], summary["z_high68"], 200)
    interval_density = np.interp(interval, pdf.grid, density)
    ax.fill_between(interval, interval_density, color=colour, alpha=0.25, linewidth=0)
    median_density = np.interp(summary["z_median"], pdf.grid, density)
    ax.vlines(summary["z_median"], 0, median_density, colors=colour, linestyles="dotted")
    ax.set(xlabel="redshift", ylabel="probability density")
    ax.legend()
    return ax
