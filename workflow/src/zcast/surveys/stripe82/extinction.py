"""Galactic extinction in Stripe 82, estimated in the same way for every class."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from zcast.core.errors import InputError
from zcast.core.records import Records, make_ragged_array
from zcast.core.sky import compute_unit_vectors
from zcast.core.types import Array
from zcast.data.observations import LightCurves

# Magnitudes per unit E(B-V) in u, g, r, i and z.
EXTINCTION_COEFFICIENTS = 5.155 * np.array([1.0, 0.736, 0.534, 0.405, 0.287])
NEIGHBOUR_COUNT = 3


@dataclass(frozen=True, eq=False)
class ReddeningTable(Records):
    """Objects with positions in degrees, and E(B-V) in magnitudes: NaN or 0 where unknown."""

    ids: Array
    ra: Array
    dec: Array
    ebv: Array


def estimate_reddening(objects: ReddeningTable, references: ReddeningTable) -> Array:
    """Return each object's E(B-V), as the mean over its nearest `references` of another id.

    Only some classes come with a value of their own. Using it would give those classes slightly
    less scatter in colour than the rest, so `objects.ebv` is ignored.
    """
    references = references.select_rows(references.ebv > 0)
    references = references.select_rows(np.unique(references.ids, return_index=True)[1])
    if references.row_count <= NEIGHBOUR_COUNT:
        raise InputError(
            f"more than {NEIGHBOUR_COUNT} objects must have a Galactic extinction; "
            f"got {references.row_count}"
        )
    tree = KDTree(compute_unit_vectors(references.ra, references.dec))
    _, nearest = tree.query(compute_unit_vectors(objects.ra, objects.dec), NEIGHBOUR_COUNT + 1)
    is_same_object = references.ids[nearest] == objects.ids[:, None]
    same_object_last = is_same_object.argsort(axis=1, kind="stable")
    neighbours = np.take_along_axis(nearest, same_object_last, axis=1)[:, :NEIGHBOUR_COUNT]
    return references.ebv[neighbours].mean(axis=1)


def remove_extinction(curves: LightCurves, ebv: Array) -> LightCurves:
    """Return ugriz `curves` corrected for each object's `ebv`, shape (object_count,)."""
    magnitudes = [
        (mag - object_ebv * EXTINCTION_COEFFICIENTS[band]).astype(np.float32)
        for mag, band, object_ebv in zip(curves.mag, curves.band, ebv, strict=True)
    ]
    return replace(curves, mag=make_ragged_array(magnitudes))
