"""Recognising the objects that a model was trained, validated or calibrated on.

An object is recognised by its fluxes alone, whatever its id or row, within a tolerance that is set
from the density of the seen objects so that chance matches stay below about 1 in 10,000. An object
that also has a seen object's id is recognised within a wider tolerance.
"""

import threading
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from zcast.core.ids import IdIndex
from zcast.core.records import Records
from zcast.core.types import Array

# Tolerances are in nepers of asinh flux, about magnitudes, and apply to every band.
MAX_FLUX_TOLERANCE = 0.002  # allows for magnitudes written with three decimals
SAME_ID_FLUX_TOLERANCE = 0.01  # and with two
# One number identifies an object only if it is reproduced to rounding error.
MAX_DELTA_MAG_TOLERANCE = 1e-6
SAME_ID_DELTA_MAG_TOLERANCE = 0.002

DECOY_COUNT = 20_000
DECOY_QUANTILE = 1e-3
SAFETY_FACTOR = 4  # the tolerance is that quantile of the decoys' distances, divided by this
MIN_DETECTED_BANDS = 2  # of an object that is to be recognised without its id
MISSING_COORDINATE = 1e3  # beyond any asinh, so that a missing band matches only a missing band


@dataclass(frozen=True, eq=False)
class SeenObjects(Records):
    """The content of seen.h5.

    `flux`, shape (object_count, band_count), is that of `Architecture.measure_photometry`. It is
    None in a model of zcast 0.3.0, where `delta_mag` has to stand in for it.
    """

    ids: Array
    delta_mag: Array
    flux: Array | None = None


class SeenIndex:
    """Finds `seen` objects among others. `softening` is the training support's, by band."""

    def __init__(self, seen: SeenObjects, softening: list[float]) -> None:
        self._softening = softening
        self._has_fluxes = seen.flux is not None
        self._id_index = IdIndex(seen.ids)
        self._id_lock = threading.Lock()  # pandas builds its hash tables on first use, unguarded
        self._coordinates = self._compute_coordinates(seen)

        if seen.flux is None:
            self._same_id_tolerance = SAME_ID_DELTA_MAG_TOLERANCE
            self._tree = KDTree(self._coordinates)
            self.tolerance = _estimate_tolerance(
                self._tree, self._coordinates[:, 0], MAX_DELTA_MAG_TOLERANCE
            )
        else:
            self._same_id_tolerance = SAME_ID_FLUX_TOLERANCE
            detected_count = (np.nan_to_num(seen.flux) != 0).sum(axis=1)
            points = np.unique(self._coordinates[detected_count >= MIN_DETECTED_BANDS], axis=0)
            self._tree = KDTree(points)
            self.tolerance = _estimate_tolerance(
                self._tree, _find_next_values(points[:, 0]), MAX_FLUX_TOLERANCE
            )

    def match_objects(self, objects: SeenObjects) -> Array:
        """Return the mask of the `objects` that the model has seen."""
        coordinates = self._compute_coordinates(objects)
        distance, _ = self._tree.query(coordinates, p=np.inf, distance_upper_bound=self.tolerance)
        with self._id_lock:
            rows = self._id_index.find_rows(objects.ids)
        same_id_distance = np.abs(self._coordinates[rows] - coordinates).max(axis=1)
        return (distance < self.tolerance) | (
            (rows >= 0) & (same_id_distance < self._same_id_tolerance)
        )

    def _compute_coordinates(self, objects: SeenObjects) -> Array:
        if self._has_fluxes and objects.flux is not None:
            coordinates = np.arcsinh(objects.flux / self._softening)
        else:
            coordinates = objects.delta_mag[:, None]
        return np.where(np.isfinite(coordinates), coordinates, MISSING_COORDINATE)


def _find_next_values(values: Array) -> Array:
    """Return, for each of `values`, the next larger one; the largest maps to itself."""
    distinct, index = np.unique(values, return_inverse=True)
    return distinct[(index + 1).clip(max=len(distinct) - 1)]


def _estimate_tolerance(tree: KDTree, decoy_values: Array, max_tolerance: float) -> float:
    """Return a distance within which an unseen object hardly ever has a point of `tree`.

    A decoy stands for an unseen object: it is a point of `tree` with `decoy_values` as its first
    coordinate, and its distance is that to the nearest other point. Taking the next value that
    occurs keeps decoys on the lattice of a coarsely rounded catalogue, where distinct objects have
    equal fluxes. The tolerance is then 0, and only ids identify objects.
    """
    if tree.n == 0:
        return 0.0
    rows = np.linspace(0, tree.n - 1, min(tree.n, DECOY_COUNT)).astype(int)
    decoys = np.column_stack([decoy_values[rows], tree.data[rows, 1:]])
    max_distance = SAFETY_FACTOR * max_tolerance
    distances, neighbours = tree.query(decoys, k=2, p=np.inf, distance_upper_bound=max_distance)
    distance = np.where(neighbours[:, 0] == rows, distances[:, 1], distances[:, 0])
    quantile = np.quantile(distance.clip(max=max_distance), DECOY_QUANTILE, method="lower")
    return float(quantile) / SAFETY_FACTOR
