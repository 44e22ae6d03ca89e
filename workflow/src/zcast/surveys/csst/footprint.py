"""The field on the sky, and the grid of mosaic tiles that covers it. Angles are in degrees.

Tiles are numbered westwards from the south-east corner, then northwards. The Snakefile imports
this module, so it must not import Astropy or SciPy.
"""

import numpy as np

from zcast.config.galaxies import FieldConfig, TileGridConfig
from zcast.core.types import Array


def project_positions(
    ra: Array, dec: Array, centre: FieldConfig | TileGridConfig
) -> tuple[Array, Array]:
    """Return tangent-plane offsets east and north of `centre`; NaN on the sky's far side."""
    ra_offset = np.radians(ra - centre.ra)
    dec = np.radians(dec)
    dec0 = np.radians(centre.dec)
    cos_distance = np.sin(dec0) * np.sin(dec) + np.cos(dec0) * np.cos(dec) * np.cos(ra_offset)
    cos_distance = np.where(cos_distance > 0, cos_distance, np.nan)
    east = np.cos(dec) * np.sin(ra_offset)
    north = np.cos(dec0) * np.sin(dec) - np.sin(dec0) * np.cos(dec) * np.cos(ra_offset)
    return np.degrees(east / cos_distance), np.degrees(north / cos_distance)


def is_in_field(ra: Array, dec: Array, field: FieldConfig) -> Array:
    """Return the mask of positions that lie in the square `field`."""
    return np.abs(project_positions(ra, dec, field)).max(axis=0) <= field.size / 2


def format_tile_name(grid: TileGridConfig, column: int, row: int) -> str:
    return f"{grid.first + column + row * grid.row_step:03d}"


def list_tiles(grid: TileGridConfig, field: FieldConfig | None = None) -> list[str]:
    """Return the names of the tiles that own any part of `field`, or of all tiles if it is None."""
    cells = list(np.ndindex(grid.rows, grid.columns))
    if field is not None:
        east, north = project_positions(np.array(field.ra), np.array(field.dec), grid)
        corner_offsets = field.size / 2 * np.array([-1.0, 1.0])
        columns, rows = _find_cells(grid, east - corner_offsets, north + corner_offsets)
        cells = [
            (row, column)
            for row, column in cells
            if columns[0] <= column <= columns[1] and rows[0] <= row <= rows[1]
        ]
    return [format_tile_name(grid, column, row) for row, column in cells]


def assign_tiles(grid: TileGridConfig, ra: Array, dec: Array) -> Array:
    """Return the name of the tile that owns each position; an empty name outside the grid.

    Adjacent tiles overlap. A position belongs to the one whose centre is nearest, so that no
    galaxy is cut twice and each is cut as far from an edge as it can be.
    """
    column, row = _find_cells(grid, *project_positions(ra, dec, grid))
    is_inside = (column >= 0) & (column < grid.columns) & (row >= 0) & (row < grid.rows)
    index = np.where(is_inside, row * grid.columns + column, -1).astype(int)
    return np.array([*list_tiles(grid), ""])[index]


def _find_cells(grid: TileGridConfig, east: Array, north: Array) -> tuple[Array, Array]:
    """Return the column and row of each offset from the grid's centre."""
    column = np.floor(grid.columns / 2 - east / grid.spacing)
    row = np.floor(grid.rows / 2 + north / grid.spacing)
    return column, row
