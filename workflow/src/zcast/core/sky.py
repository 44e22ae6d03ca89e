"""Matching by position. Right ascensions and declinations are in degrees, radii in arcseconds."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from zcast.core.types import Array

RADIANS_PER_ARCSEC = np.radians(1 / 3600)


def compute_unit_vectors(ra: Array, dec: Array) -> Array:
    """Return Cartesian unit vectors, shape (object_count, 3)."""
    ra = np.radians(ra)
    dec = np.radians(dec)
    return np.column_stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])


def match_positions(left: Array, right: Array, *, radius: float) -> tuple[Array, Array]:
    """Return the rows of two sets of unit vectors that are mutually nearest within `radius`.

    No row is used twice, so a source listed once for each of two overlapping tiles counts once.
    """
    _, nearest = KDTree(right).query(left, distance_upper_bound=radius * RADIANS_PER_ARCSEC)
    rows = np.flatnonzero(nearest < len(right))
    _, nearest_in_left = KDTree(left).query(right[nearest[rows]])
    rows = rows[nearest_in_left == rows]
    return rows, nearest[rows]


def group_positions(ra: Array, dec: Array, *, radius: float) -> Array:
    """Return each row's friends-of-friends group, as the index of the group's first row.

    Rows within `radius` of each other share a group. A row without a finite position is alone.
    """
    groups = np.arange(len(ra))
    rows = np.flatnonzero(np.isfinite(ra) & np.isfinite(dec))
    # Identical positions are merged first, or a placeholder would give quadratically many pairs.
    positions, position_index = np.unique(ra[rows] + 1j * dec[rows], return_inverse=True)
    tree = KDTree(compute_unit_vectors(positions.real, positions.imag))
    pairs = tree.query_pairs(radius * RADIANS_PER_ARCSEC, output_type="ndarray")
    graph = coo_array((np.ones(len(pairs), bool), pairs.T), shape=(len(positions),) * 2)
    component = connected_components(graph, directed=False)[1][position_index]
    first_member = np.unique(component, return_index=True)[1]
    groups[rows] = rows[first_member[component]]
    return groups
