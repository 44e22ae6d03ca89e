"""Redshift PDFs on a grid, the one form in which every model is scored, and as quantiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from zcast.core.errors import InputError
from zcast.core.records import Records
from zcast.core.types import Array, Columns

GRID_MARGIN = 1.25  # the grid ends at this multiple of the dataset's highest redshift
MAX_GRID_POINTS = 20_000
ODDS_HALF_WIDTH = 0.06  # times (1 + z), on each side of the mode
CREDIBLE_LEVELS = {"68": 0.6827, "95": 0.9545}  # one and two sigma, by the suffix of their columns
TAIL_LEVELS = np.array([0, 0.001, 0.005, 0.01])
QUANTILE_LEVELS = np.concatenate([TAIL_LEVELS, np.linspace(0.02, 0.98, 49), 1 - TAIL_LEVELS[::-1]])


def make_redshift_grid(highest_redshift: float, step: float) -> Array:
    """Return redshifts `step` apart, from 0 to at least `GRID_MARGIN` * `highest_redshift`."""
    point_count = int(np.ceil(GRID_MARGIN * highest_redshift / step)) + 1
    if point_count > MAX_GRID_POINTS:
        raise InputError(
            f"redshifts up to {highest_redshift:g} in steps of {step:g} need {point_count} grid "
            f"points, and the limit is {MAX_GRID_POINTS}; check the redshifts, or raise the grid "
            "step"
        )
    return step * np.arange(max(point_count, 3))


def compute_cell_edges(grid: Array) -> Array:
    """Return the len(grid) + 1 redshifts between which each grid point holds the mean density."""
    return np.concatenate([grid[:1], (grid[1:] + grid[:-1]) / 2, grid[-1:]])


@dataclass(frozen=True, eq=False)
class GriddedPdfs(Records):
    """One PDF per object, tabulated on a shared grid.

    `grid` is evenly spaced from 0. `density` has shape (object_count, len(grid)), and each row
    has unit area by the trapezoid rule.
    """

    grid: Array
    density: Array

    def _get_row_fields(self) -> Iterator[tuple[str, Array]]:
        yield "density", self.density

    @classmethod
    def from_cumulative(cls, grid: Array, cumulative: Array) -> Self:
        """Build PDFs from each object's CDF at `compute_cell_edges(grid)`."""
        density = np.diff(cumulative).astype("f4") / np.diff(compute_cell_edges(grid)).astype("f4")
        return cls(grid, np.maximum(density, 0, out=density))

    @cached_property
    def cumulative(self) -> Array:
        """The CDF at each grid point, with the shape of `density`."""
        area = np.zeros(self.density.shape)
        np.add(self.density[:, 1:], self.density[:, :-1], out=area[:, 1:])
        np.cumsum(area, axis=1, out=area)
        area *= 1 / area[:, -1:]
        return area

    def cdf(self, redshift: Array) -> Array:
        """Return each object's CDF at its own `redshift`; at the true redshift, that is the PIT."""
        return self._interpolate_rows(self.cumulative, redshift)

    def pdf(self, redshift: Array) -> Array:
        """Return each object's density at its own `redshift`, which is 0 outside the grid."""
        is_on_grid = (redshift >= 0) & (redshift <= self.grid[-1])
        return self._interpolate_rows(self.density, redshift) * is_on_grid

    def compute_expectation(self, values: Array) -> Array:
        """Return each PDF's mean of `values`, which broadcast to the shape of `density`."""
        return np.vecdot(self.density, values * np.diff(compute_cell_edges(self.grid)))

    def compute_quantiles(self, levels: Array) -> Array:
        """Return the redshifts at which the CDFs reach `levels`: (object_count, len(levels))."""
        rows = np.arange(self.row_count)[:, None]
        levels = levels.clip(1e-6, 1 - 1e-6)
        # One bisection serves all rows; np.searchsorted takes a single row.
        index = np.zeros((len(rows), len(levels)), int)
        for power in reversed(range(len(self.grid).bit_length())):
            candidate = np.minimum(index + 2**power, len(self.grid) - 1)
            index = np.where(self.cumulative[rows, candidate] < levels, candidate, index)
        lower_cdf = self.cumulative[rows, index]
        upper_cdf = self.cumulative[rows, index + 1]
        return self.grid[index] + self.grid[1] * (levels - lower_cdf) / (upper_cdf - lower_cdf)

    def compute_summary(self) -> Columns:
        """Return the point estimates, credible intervals and `odds` of a redshift catalogue."""
        powers = self.grid ** np.arange(3)[:, None] * np.diff(compute_cell_edges(self.grid))
        area, first_moment, second_moment = powers @ self.density.T
        mean = first_moment / area
        mode = self.grid[self.density.argmax(axis=1)]
        limit_levels = {
            f"z_{side}{suffix}": (1 + sign * level) / 2
            for suffix, level in CREDIBLE_LEVELS.items()
            for side, sign in (("low", -1), ("high", 1))
        }
        median, *limits = self.compute_quantiles(np.array([0.5, *limit_levels.values()])).T
        half_width = ODDS_HALF_WIDTH * (1 + mode)
        return {
            "z_mode": mode,
            "z_median": median,
            "z_mean": mean,
            "z_std": np.sqrt((second_moment / area - mean**2).clip(0)),
            **dict(zip(limit_levels, limits, strict=True)),
            "odds": self.cdf(mode + half_width) - self.cdf(mode - half_width),
        }

    def to_grid(self) -> Self:
        return self

    def to_quantiles(self) -> "QuantilePdfs":
        return QuantilePdfs(self.grid, self.compute_quantiles(QUANTILE_LEVELS).astype("f4"))

    def _interpolate_rows(self, values: Array, redshift: Array) -> Array:
        position = np.clip(redshift / self.grid[1], 0, len(self.grid) - 1)
        index = np.minimum(position.astype(int), len(self.grid) - 2)
        fraction = position - index
        rows = np.arange(len(index))
        return (1 - fraction) * values[rows, index] + fraction * values[rows, index + 1]


@dataclass(frozen=True, eq=False)
class QuantilePdfs(Records):
    """PDFs in compact form.

    `quantiles` holds each object's redshift at each of `QUANTILE_LEVELS`, and `grid` is the grid
    of the PDFs from which they were computed.
    """

    grid: Array
    quantiles: Array

    def _get_row_fields(self) -> Iterator[tuple[str, Array]]:
        yield "quantiles", self.quantiles

    def to_grid(self) -> GriddedPdfs:
        """Tabulate on a grid four times finer, since the original one would smooth them again."""
        grid = np.linspace(0, self.grid[-1], 4 * len(self.grid) - 3)
        edges = compute_cell_edges(grid)
        cumulative = [np.interp(edges, row, QUANTILE_LEVELS) for row in self.quantiles]
        return GriddedPdfs.from_cumulative(grid, np.reshape(cumulative, (-1, len(edges))))

    def to_quantiles(self) -> Self:
        return self


type Pdfs = GriddedPdfs | QuantilePdfs
