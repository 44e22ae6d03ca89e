"""A user's table with one row per light-curve point, gathered into one curve per object."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import starmap

import numpy as np
import pandas as pd

from zcast.config.column_map import ColumnMap, PointRole
from zcast.core.errors import InputError, prefix_input_errors
from zcast.core.sky import group_positions
from zcast.core.types import Array, Columns
from zcast.data.observations import LightCurve
from zcast.readers.column_names import MAX_BAND_COUNT, POINT_ROLE_SPELLINGS, find_role_column
from zcast.readers.expressions import evaluate_cut, find_column_names
from zcast.readers.hints import format_columns
from zcast.readers.light_curves import clean_light_curve
from zcast.readers.measurements import mask_sentinels
from zcast.readers.point_magnitudes import resolve_point_photometry
from zcast.readers.point_sources import PointFiles, PointTable
from zcast.readers.point_spool import RAW_POINT, RecordSpool, SpooledCurves, iter_sorted_buckets
from zcast.readers.times import NO_TIME_CODES, convert_to_mjd

logger = logging.getLogger(__name__)

MAX_POINT_COUNT = 100_000  # per object
MAX_CURVE_BAND_COUNT = MAX_BAND_COUNT - 1  # band indices are int8
SOURCE_RADIUS_ARCSEC = 1.5  # single-band ids this close together are one source
MAX_IDS_PER_BAND = 8  # of one source; ZTF gives it one per overlapping field and CCD quadrant
NON_POSITIVE_FLUX = "non-positive flux"
FLAG_NAME_PATTERN = re.compile(r"flags?$|^flags?_|^(quality|bad|mask)$")


@dataclass(frozen=True)
class CurveSet:
    """Cleaned curves, whose band indices refer to `bands`.

    `curve_rows` gives the curve of each of `ids`. Where several ids share one, it is named by the
    lowest of them, which `curve_ids` holds.
    """

    curves: list[LightCurve] | SpooledCurves
    bands: list[str]
    curve_ids: Array
    ids: Array
    curve_rows: Array
    id_column: str | None = None
    point_counts: Counter[str] = field(default_factory=Counter)  # kept, or dropped by reason


class _PointCollector:
    """Spools the points, and keeps in memory only what is needed per object or per band."""

    def __init__(self, band_names: Mapping[str, str]) -> None:
        self.points = RecordSpool(RAW_POINT)
        self.bands: dict[str, int] = {}  # each band's index in `points`
        self.point_counts = np.zeros(0, int)  # by object, with spare entries at the end
        self.has_one_band_per_id = True
        self.time_extremes = np.zeros(0)
        self._band_names = band_names
        self._last_bands = np.zeros(0, int)
        self._object_indices: dict[str, int] = {}
        self._new_ids: list[Array] = []

    @property
    def ids(self) -> Array:
        """Every id, in order of first appearance."""
        return np.concatenate([ids for ids in self._new_ids if len(ids)] or self._new_ids[:1])

    def index_ids(self, ids: Array) -> Array:
        """Return each id's object index. A text file's ids may be numbers in only some chunks."""
        inverse, distinct = pd.factorize(ids)
        distinct = distinct.astype(ids.dtype)
        indices = self._object_indices
        previous_count = len(indices)
        keys = [
            str(key).removesuffix(".0") if ids.dtype.kind == "f" else str(key)
            for key in distinct.tolist()
        ]
        object_index = np.array([indices.setdefault(key, len(indices)) for key in keys], int)
        self._new_ids.append(distinct[object_index >= previous_count])
        if len(indices) > len(self.point_counts):
            self.point_counts = np.pad(self.point_counts, (0, len(indices)))
            self._last_bands = np.pad(self._last_bands, (0, len(indices)), constant_values=-1)
        return object_index[inverse]

    def add_points(self, object_index: Array, codes: Array, times: Array, mag: Array) -> None:
        """`codes` are the table's names of the bands, and `mag` holds magnitudes and errors."""
        distinct, inverse = np.unique(codes, return_inverse=True)
        names = [self._band_names.get(code, code) for code in distinct.tolist()]
        band = np.array([self.bands.setdefault(n, len(self.bands)) for n in names], int)[inverse]
        records = np.rec.fromarrays([object_index, band, times, *mag], dtype=RAW_POINT)
        self.points.write_records(records, self.points.record_count)
        np.add.at(self.point_counts, object_index, 1)

        previous = self._last_bands[object_index]
        self._last_bands[object_index] = band
        is_same = (self._last_bands[object_index] == band) & ((previous < 0) | (previous == band))
        self.has_one_band_per_id &= bool(is_same.all())
        values = mask_sentinels(times, NO_TIME_CODES, include_defaults=False)
        if len(values := np.append(values[np.isfinite(values)], self.time_extremes)):
            self.time_extremes = np.array([values.min(), values.max()])


def read_point_table(
    table: PointTable, column_map: ColumnMap, catalog_id_column: str | None
) -> CurveSet:
    """Read, cut and clean every point. Curves are in the order in which objects first appear.

    If the map names no id column for the points, `catalog_id_column` is preferred to detection.
    """
    with prefix_input_errors(table.origin):
        roles = _find_roles(table, column_map, catalog_id_column)
        logger.info("%s: %s", table.origin, ", ".join(f"{r} = {n}" for r, n in roles.items()))
        counts = Counter[str]()
        collector = _read_points(table, column_map, roles, counts)
        ids = collector.ids
        bands = _validate_band_names(sorted(collector.bands))
        source_index = np.arange(len(ids))
        if collector.has_one_band_per_id and (len(bands) > 1 or roles["id"] == "oid"):
            source_index = _group_single_band_ids(table, column_map, roles["id"], ids, len(bands))
        curve_ids, curve_rows = _name_sources(ids, source_index)
        time_column = roles["mjd"]
        convert_times = partial(
            convert_to_mjd,
            unit=table.units[time_column],
            name=time_column,
            origin=column_map.light_curves.time_origin,
        )
        curves = _gather_curves(collector, curve_rows, curve_ids, convert_times, counts)
    logger.info("points: %s", dict(counts))
    return CurveSet(curves, bands, curve_ids, ids, curve_rows, roles["id"], counts)


def _find_role(table: PointTable, column_map: ColumnMap, role: PointRole) -> str | None:
    mapped = column_map.light_curves.role_columns
    if role in mapped:
        return mapped[role]
    return find_role_column(table.units, f"light_curves.{role}", POINT_ROLE_SPELLINGS[role])


def _find_roles(
    table: PointTable, column_map: ColumnMap, catalog_id_column: str | None
) -> dict[PointRole, str]:
    columns: dict[PointRole, str | None] = {}
    if catalog_id_column in table.units and not column_map.light_curves.id:
        columns["id"] = catalog_id_column
    if isinstance(table, PointFiles):
        columns |= {role: role for role in table.file_name_roles}
    has_magnitudes = not column_map.light_curves.flux and (
        _find_role(table, column_map, "mag") or not _find_role(table, column_map, "flux")
    )
    required_roles: list[PointRole] = ["id", "mjd", "band"]
    required_roles += ["mag", "mag_err"] if has_magnitudes else ["flux", "flux_err"]
    for role in (*required_roles, "flags"):
        if role not in columns:
            columns[role] = _find_role(table, column_map, role)
    if absent_roles := [role for role in required_roles if not columns[role]]:
        raise InputError(
            f"has no column {', '.join(absent_roles)}; name it under 'light_curves' in `columns=` "
            f"(the columns are {format_columns(table.units)})"
        )
    return {role: name for role, name in columns.items() if name}


def _find_cut_columns(
    table: PointTable, column_map: ColumnMap, flag_column: str | None
) -> set[str]:
    """Return the lower-case columns of the map's cuts, and warn of flags that nothing cuts on."""
    cut_columns = {name.lower() for name in find_column_names(column_map.light_curves.cuts)}
    if not (flag_column or cut_columns or "flags" in column_map.light_curves.role_columns):
        for name in filter(FLAG_NAME_PATTERN.search, table.units):
            logger.warning(
                "%s: column %s is not used; to drop flagged points, give 'flags' or 'cuts' under "
                "'light_curves' in the column map",
                table.origin,
                name,
            )
    return cut_columns


def _read_points(
    table: PointTable, column_map: ColumnMap, roles: dict[PointRole, str], counts: Counter[str]
) -> _PointCollector:
    """Collect every id, and the points that are not cut."""
    settings = column_map.light_curves
    photometry = resolve_point_photometry(roles, table.units, settings)
    logger.info("values = %s", photometry.band.describe_columns())
    cuts = column_map.light_curves.cuts
    flag_column = roles.get("flags")
    if flag_column in _find_cut_columns(table, column_map, flag_column):
        flag_column = None  # the map's own cut on the flags replaces the default
    numeric = photometry.column_names | find_column_names(cuts)
    chunks = table.iter_chunks(
        numeric=numeric | ({flag_column} if flag_column else set()),
        identifiers=[roles["id"]],
        text=[roles["band"]],
        times=[roles["mjd"]],
    )

    collector = _PointCollector(settings.band_names)
    row_count = 0
    for columns in chunks:
        checks = {"no band": columns[roles["band"]] != ""}
        if flag_column:
            checks["flagged"] = columns[flag_column] == 0
        checks |= {f"failed {cut}": evaluate_cut(cut, columns) for cut in cuts}
        is_non_positive = photometry.find_non_positive_fluxes(columns, column_map.missing)
        if is_non_positive.any():
            checks[NON_POSITIVE_FLUX] = ~is_non_positive
        is_kept = np.ones(len(columns[roles["id"]]), bool)
        for reason, passes_check in checks.items():
            counts[reason] += int((is_kept & ~passes_check).sum())
            is_kept &= passes_check
        row_count += len(is_kept)
        times = columns[roles["mjd"]][is_kept]
        collector.add_points(
            collector.index_ids(columns[roles["id"]])[is_kept],
            columns[roles["band"]][is_kept],
            np.where(np.isin(times, column_map.missing), np.nan, times),
            photometry.compute_magnitudes(columns, column_map.missing)[:, is_kept],
        )
    if counts[NON_POSITIVE_FLUX]:
        logger.warning(
            "%s: %d of %d points have a flux of zero or less. They are measurements, but the "
            "networks take magnitudes, so they are left out and faint objects appear too bright",
            table.origin,
            counts[NON_POSITIVE_FLUX],
            row_count,
        )
    return collector


def _index_by_first_appearance(values: Array) -> tuple[Array, Array]:
    """Return the distinct `values` in order of first appearance, and each value's index there."""
    distinct, first_rows, inverse = np.unique(values, return_index=True, return_inverse=True)
    order = first_rows.argsort()
    return distinct[order], order.argsort()[inverse]


def _validate_band_names(spellings: list[str]) -> list[str]:
    bands = [band.lower() for band in spellings]
    if len(bands) > MAX_CURVE_BAND_COUNT:
        raise InputError(f"has {len(bands)} bands, and the limit is {MAX_CURVE_BAND_COUNT}")
    if repeated := [band for band, count in Counter(bands).items() if count > 1]:
        raise InputError(
            f"has both band {repeated[0]} and {repeated[0].upper()}; spell them alike if they are "
            "one filter, and rename one if not"
        )
    return bands


def _group_single_band_ids(
    table: PointTable, column_map: ColumnMap, id_column: str, ids: Array, band_count: int
) -> Array:
    """Return a source label for each of `ids`, from its median position.

    ZTF gives a source another `oid` in each filter and field.
    """
    ra_column = _find_role(table, column_map, "ra")
    dec_column = _find_role(table, column_map, "dec")
    fault = f"each id in column '{id_column}' has points in one band only, as ZTF's oid does"
    fix = "name a column that identifies each source as 'id' under 'light_curves' in `columns=`"
    if not (ra_column and dec_column):
        if band_count < 2:
            return np.arange(len(ids))
        raise InputError(f"{fault}; add ra and dec, to group the ids by position, or {fix}")
    columns = table.read_columns(numeric=[ra_column, dec_column], identifiers=[id_column])
    ra, dec = _find_positions(columns, id_column, ra_column, dec_column)
    source_index = group_positions(ra, dec, radius=SOURCE_RADIUS_ARCSEC)
    if (largest_count := np.bincount(source_index).max(initial=0)) > MAX_IDS_PER_BAND * band_count:
        raise InputError(f"{fault}, and {largest_count} ids share one position; {fix}")
    logger.info(
        "%s; %d ids are grouped into %d sources by position, within %g arcsec",
        fault,
        len(ids),
        len(np.unique(source_index)),
        SOURCE_RADIUS_ARCSEC,
    )
    return source_index


def _find_positions(
    columns: Columns, id_column: str, ra_column: str, dec_column: str
) -> tuple[Array, Array]:
    """Return each id's position, in order of first appearance: its point of median declination.

    One point's coordinates, unlike averaged ones, are right on both sides of ra = 0.
    """
    ids, object_index = _index_by_first_appearance(columns[id_column])
    is_valid = np.isfinite(columns[ra_column]) & (np.abs(columns[dec_column]) <= 90)
    ra = np.where(is_valid, columns[ra_column], np.nan)
    dec = np.where(is_valid, columns[dec_column], np.nan)
    point_counts = np.bincount(object_index, minlength=len(ids))
    valid_counts = np.bincount(object_index[is_valid], minlength=len(ids))
    order = np.lexsort((ra, dec, object_index))  # NaN sorts last
    median_rows = order[point_counts.cumsum() - point_counts + valid_counts // 2]
    return ra[median_rows], dec[median_rows]


def _name_sources(ids: Array, source_index: Array) -> tuple[Array, Array]:
    """Return each source's lowest id, and the row among the sources of each of `ids`."""
    _, curve_rows = _index_by_first_appearance(source_index)
    id_order = ids.argsort()
    _, lowest = np.unique(curve_rows[id_order], return_index=True)
    return ids[id_order[lowest]], curve_rows


def _gather_curves(
    collector: _PointCollector,
    curve_rows: Array,
    ids: Array,
    convert_times: Callable[[Array], Array],
    counts: Counter[str],
) -> SpooledCurves:
    """Sort the points into the curves `ids`, and clean those."""
    object_counts = collector.point_counts[: len(curve_rows)]
    point_counts = np.bincount(curve_rows, object_counts, len(ids)).astype(int)
    if point_counts.max(initial=0) > MAX_POINT_COUNT:
        raise InputError(
            f"object {ids[point_counts.argmax()]} has more than the limit of "
            f"{MAX_POINT_COUNT} points"
        )
    band_index = np.array(list(collector.bands), str).argsort().argsort()
    curves = SpooledCurves()
    for records, lengths in iter_sorted_buckets(collector.points, curve_rows, point_counts):
        # The scale of the times follows from the whole column's range, not from a bucket's.
        is_partial = len(records) < collector.points.record_count
        times = np.append(records["time"], collector.time_extremes if is_partial else [])
        mjd = convert_times(times)[: len(records)]
        fields = (mjd, band_index[records["band"]], records["mag"], records["mag_err"])
        columns = [np.split(values, lengths.cumsum()[:-1]) for values in fields]
        raw_curves = starmap(LightCurve, zip(*columns, strict=True))
        curves.append_curves([clean_light_curve(curve, counts) for curve in raw_curves])
    return curves
