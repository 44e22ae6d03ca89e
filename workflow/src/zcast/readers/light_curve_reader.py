"""A user's light curves, from a table of points or a Stripe 82 archive, looked up by id."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from zcast.config.column_map import ColumnMap
from zcast.core.errors import InputError, prefix_input_errors
from zcast.core.ids import IdIndex
from zcast.core.types import Array
from zcast.data.observations import LightCurve, LightCurves
from zcast.readers.column_names import match_bands, sort_bands
from zcast.readers.light_curve_points import CurveSet, read_point_table
from zcast.readers.light_curves import MAX_MAGNITUDE, MAX_MAGNITUDE_ERROR, MIN_MJD
from zcast.readers.point_sources import open_point_table
from zcast.readers.stripe82_archive import SDSS_BANDS, is_stripe82_archive, read_stripe82_archive
from zcast.readers.tables import TableSource

logger = logging.getLogger(__name__)

MIN_POINT_COUNT = 5  # a curve with fewer counts as no data
BAND_ALIASES = {"zg": "g", "zr": "r", "zi": "i"}  # ZTF's filter codes


class LightCurveReader:
    """Looks up cleaned curves. Those of a table of points stay in a temporary file.

    Parameters
    ----------
    model_bands
        A model's bands, to which the curves are restricted; None to keep every band.
    catalog_id_column
        The id column of the table of objects, which a table of points may share.
    """

    def __init__(
        self,
        source: TableSource,
        column_map: ColumnMap,
        model_bands: Sequence[str] | None,
        catalog_id_column: str | None,
    ) -> None:
        is_mapped = column_map.light_curves.names or column_map.light_curves.file_name
        if (
            isinstance(source, str | os.PathLike)
            and not is_mapped
            and is_stripe82_archive(Path(source))
        ):
            self.origin = str(source)
            curve_set = _read_archive(Path(source))
        else:
            table = open_point_table(source, column_map)
            self.origin = table.origin
            curve_set = read_point_table(table, column_map, catalog_id_column)
        with prefix_input_errors(self.origin):
            if not any(len(curve.mjd) for curve in curve_set.curves):
                raise InputError(
                    f"has no usable point: times must be MJD above {MIN_MJD}, magnitudes between "
                    f"0 and {MAX_MAGNITUDE}, errors above 0 and at most {MAX_MAGNITUDE_ERROR}, "
                    f"and flags 0; dropped points: {dict(+curve_set.point_counts)}. If the times "
                    "have another origin, give its MJD as 'time_origin' under 'light_curves' in "
                    "`columns=`"
                )
            self.bands, self._band_index = _select_bands(curve_set.bands, model_bands)

        self.ids = curve_set.curve_ids
        self.id_column = curve_set.id_column
        self._index = IdIndex(curve_set.ids)
        # An id without a curve has row -1, which selects the entry at the end.
        self._curve_rows = np.append(curve_set.curve_rows, -1)
        self._curves = curve_set.curves
        self._empty_curve = self._curves[0].select_rows(slice(0))
        point_counts = (np.sum(self._band_index[curve.band] >= 0) for curve in self._curves)
        logger.info(
            "%d light curves in %s; %d have under %d points",
            len(self.ids),
            ", ".join(self.bands),
            sum(count < MIN_POINT_COUNT for count in point_counts),
            MIN_POINT_COUNT,
        )

    def _read_curve(self, row: int) -> LightCurve:
        if row < 0:
            return self._empty_curve
        curve = self._curves[row]
        band = self._band_index[curve.band]
        if np.sum(band >= 0) < MIN_POINT_COUNT:
            return self._empty_curve
        return replace(curve, band=band).select_rows(band >= 0)

    def find_curve_rows(self, ids: Array) -> Array:
        """Return the row in `self.ids` of each id's curve, or -1 if it has none."""
        return self._curve_rows[self._index.find_rows(ids)]

    def get_curves(self, ids: Array) -> LightCurves:
        """Return the curve of each of `ids`; it is empty for an id that the file lacks."""
        curves = [self._read_curve(row) for row in self.find_curve_rows(ids).tolist()]
        return LightCurves.from_curves(curves, self.bands)


def _read_archive(path: Path) -> CurveSet:
    curves = read_stripe82_archive(path)
    ids = np.array(sorted(curves))
    ordered_curves = [curves[object_id] for object_id in ids.tolist()]
    return CurveSet(ordered_curves, list(SDSS_BANDS), ids, ids, np.arange(len(ids)))


def _select_bands(
    file_bands: Sequence[str], model_bands: Sequence[str] | None
) -> tuple[tuple[str, ...], Array]:
    """Return the bands to use, and the index there of each of `file_bands`, or -1."""
    expected_bands = [band.lower() for band in model_bands or ()]
    aliases = {
        code: band
        for code, band in BAND_ALIASES.items()
        if code in file_bands and code not in expected_bands and band not in file_bands
    }
    if aliases:
        logger.info("filter codes are read as bands: %s", aliases)
    bands = [aliases.get(band, band) for band in file_bands]
    if set(bands) < set(expected_bands):  # a file of a few curves may lack a band
        bands += [band for band in expected_bands if band not in bands]
    used_bands = sort_bands(bands) if model_bands is None else match_bands(model_bands, bands)
    if unused_bands := sorted(set(bands) - set(used_bands)):
        logger.info(
            "the model does not know band %s, whose points are left out", ", ".join(unused_bands)
        )
    indices = [used_bands.index(band) if band in used_bands else -1 for band in bands]
    return tuple(model_bands or used_bands), np.array(indices, np.int8)
