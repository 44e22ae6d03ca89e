"""Light-curve points in temporary files, so that memory grows only with the number of objects."""

import os
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from zcast.core.files import translate_write_errors
from zcast.core.types import Array
from zcast.data.observations import LightCurve

BUCKET_SIZE = 2**19  # points that are sorted in memory at once
RAW_POINT = np.dtype(
    [("object_index", "i4"), ("band", "i4"), ("time", "f8"), ("mag", "f8"), ("mag_err", "f8")]
)
CLEAN_POINT = np.dtype([("mjd", "f8"), ("band", "i1"), ("mag", "f4"), ("mag_err", "f4")])


class RecordSpool:
    """An array of a structured `dtype`, in a nameless file that lives as long as this."""

    def __init__(self, dtype: np.dtype) -> None:
        self.record_count = 0
        self._dtype = dtype
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def write_records(self, records: Array, start: int) -> None:
        with translate_write_errors(Path(tempfile.gettempdir())):
            self._file.seek(start * self._dtype.itemsize)
            self._file.write(records.tobytes())
            self._file.flush()
        self.record_count = max(self.record_count, start + len(records))

    def read_records(self, start: int, stop: int) -> Array:
        records = np.empty(min(stop, self.record_count) - start, self._dtype)
        os.preadv(self._file.fileno(), [records.view(np.uint8)], start * self._dtype.itemsize)
        return records


def iter_sorted_buckets(
    points: RecordSpool, curve_rows: Array, point_counts: Array
) -> Iterator[tuple[Array, Array]]:
    """Yield the `RAW_POINT`s of consecutive curves, in order, with the point count of each curve.

    `curve_rows` gives the curve of each `object_index`, and `point_counts` is by curve. One pass
    moves each point to its bucket's range of a second file, so the time is linear.
    """
    offsets = np.append(0, point_counts.cumsum())
    _, first_curves, curve_buckets = np.unique(
        offsets[:-1] // BUCKET_SIZE, return_index=True, return_inverse=True
    )
    distributed = RecordSpool(RAW_POINT)
    cursors = offsets[first_curves]
    for start in range(0, points.record_count, BUCKET_SIZE):
        records = points.read_records(start, start + BUCKET_SIZE)
        buckets = curve_buckets[curve_rows[records["object_index"]]]
        parts = np.split(records[buckets.argsort(kind="stable")], np.bincount(buckets).cumsum())
        for bucket, part in enumerate(parts):
            if len(part):
                distributed.write_records(part, int(cursors[bucket]))
                cursors[bucket] += len(part)
    for first, last in pairwise([*first_curves, len(point_counts)]):
        records = distributed.read_records(int(offsets[first]), int(offsets[last]))
        order = curve_rows[records["object_index"]].argsort(kind="stable")
        yield records[order], point_counts[first:last]


class SpooledCurves:
    """A list of cleaned curves."""

    def __init__(self) -> None:
        self._points = RecordSpool(CLEAN_POINT)
        self._offsets = [0]

    def append_curves(self, curves: Sequence[LightCurve]) -> None:
        records = np.empty(sum(len(curve.mjd) for curve in curves), CLEAN_POINT)
        for name in CLEAN_POINT.names or ():
            records[name] = np.concatenate([getattr(curve, name) for curve in curves])
        self._points.write_records(records, self._offsets[-1])
        for curve in curves:
            self._offsets.append(self._offsets[-1] + len(curve.mjd))

    def __getitem__(self, row: int) -> LightCurve:
        records = self._points.read_records(self._offsets[row], self._offsets[row + 1])
        return LightCurve(*(records[name].copy() for name in CLEAN_POINT.names or ()))

    def __iter__(self) -> Iterator[LightCurve]:
        return map(self.__getitem__, range(len(self._offsets) - 1))
