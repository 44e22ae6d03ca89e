"""Readers of the providers' Stripe 82 tables, joined to their light curves (docs/quasars.md)."""

import gzip
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zcast.core.errors import InputError, translate_read_errors
from zcast.core.records import Records, combine_cuts
from zcast.core.types import Array, Columns
from zcast.data.observations import LightCurves
from zcast.readers.stripe82_archive import SDSS_BANDS, read_stripe82_archive
from zcast.readers.tables import read_columns
from zcast.surveys.stripe82.extinction import EXTINCTION_COEFFICIENTS, ReddeningTable

logger = logging.getLogger(__name__)

# The providers' header lines do not all split into names, so these give each table's usual order.
VARIABLE_COLUMNS = "id ra dec P r ug gr ri iz gN gAmpl rN rAmpl iN iAmpl zQSO MiQSO"
QUASAR_COLUMNS = "id ra dec SDR5ID M_i M_i_corr redshift mass_BH Lbol u g r i z Au"
RR_LYRAE_COLUMNS = "id ra dec rExt d rGC uF gF rF iF zF VF ugmin ugminErr grmin grminErr"
STAR_COLUMNS = "id ug gr ri iz gAmpl rAmpl iAmpl"

COLOUR_NAMES = ("ug", "gr", "ri", "iz")
AMPLITUDE_BANDS = ("g", "r", "i")
# A comment, a blank line, or the header of a re-saved copy, which lacks its '#'.
NON_DATA_PATTERN = re.compile(r"\s*(#|$|(db)?id\b)", re.IGNORECASE)
DELTA_SCUTI_ID_PATTERN = re.compile(r"F?\s*(\d+) ")
MIN_ARCHIVED_FRACTION = 0.5  # of a table's ids; below it, the archive belongs to another table


@dataclass(frozen=True, eq=False)
class SourceCatalog(ReddeningTable):
    """Objects with cleaned light curves. A `redshift` that is not positive is unknown."""

    redshift: Array
    light_curves: LightCurves


@dataclass(frozen=True, eq=False)
class StarTable(Records):
    """Variable stars, in magnitudes.

    `colours` has a dereddened column per `COLOUR_NAMES`, and `amplitudes` one per
    `AMPLITUDE_BANDS`.
    """

    ids: Array
    colours: Array
    amplitudes: Array


def read_variables(table: Path, archive: Path) -> SourceCatalog:
    """Read the variable-source catalogue of Ivezic et al. 2007."""
    rows = _read_numeric_table(table, VARIABLE_COLUMNS)
    unknown = np.full(len(rows["id"]), np.nan)
    return _join_light_curves(rows, archive, redshift=rows["zQSO"], ebv=unknown)


def read_quasars(table: Path, archive: Path) -> SourceCatalog:
    """Read the quasars of MacLeod et al. 2012."""
    rows = _read_numeric_table(table, QUASAR_COLUMNS)
    ebv = rows["Au"] / EXTINCTION_COEFFICIENTS[SDSS_BANDS.index("u")]
    return _join_light_curves(rows, archive, redshift=rows["redshift"], ebv=ebv)


def read_rr_lyrae(table: Path, archive: Path) -> SourceCatalog:
    """Read the RR Lyrae of Sesar et al. 2010."""
    rows = _read_numeric_table(table, RR_LYRAE_COLUMNS)
    ebv = rows["rExt"] / EXTINCTION_COEFFICIENTS[SDSS_BANDS.index("r")]
    return _join_light_curves(rows, archive, redshift=np.full(len(ebv), np.nan), ebv=ebv)


def read_delta_scuti_ids(path: Path) -> Array:
    """Read the ids of type DSCT in VizieR's copy of table 6 of Suveges et al. 2012."""
    ids = []
    other_row_count = 0
    for line_number, line in enumerate(_read_lines(path), start=1):
        if NON_DATA_PATTERN.match(line):
            continue
        if "DSCT" not in line.split():
            other_row_count += 1
        elif match := DELTA_SCUTI_ID_PATTERN.match(line):
            ids.append(int(match[1]))
        else:
            raise InputError(f"{path}: line {line_number} has the type DSCT but no id")
    if not ids:
        raise InputError(f"{path}: has no row of type DSCT")
    logger.info("%s: %d rows of type DSCT, %d other rows", path.name, len(ids), other_row_count)
    return np.array(ids, int)


def read_id_list(path: Path) -> Array:
    """Read a file that has one id per line."""
    return _read_numeric_table(path, "id")["id"]


def read_member_ids(path: Path) -> Array:
    """Read the `id` column of a table that lists the variable-source catalogue's members."""
    return read_columns(path, identifiers=["id"])["id"]


def read_stars(path: Path) -> StarTable:
    """Read the variable stars that have every value, each once and in order of id."""
    rows = _read_numeric_table(path, STAR_COLUMNS, allow_extra_columns=True)
    stars = StarTable(
        ids=rows["id"],
        colours=np.column_stack([rows[name] for name in COLOUR_NAMES]),
        amplitudes=np.column_stack([rows[f"{band}Ampl"] for band in AMPLITUDE_BANDS]),
    )
    is_complete = np.isfinite(np.hstack([stars.colours, stars.amplitudes])).all(axis=1)
    stars = stars.select_rows(combine_cuts({"finite colours and amplitudes": is_complete}))
    first_rows = np.unique(stars.ids, return_index=True)[1]
    logger.info("%s: %d distinct ids in %d rows", path.name, len(first_rows), stars.row_count)
    return stars.select_rows(first_rows)


def _read_lines(path: Path) -> list[str]:
    open_file = gzip.open if path.suffix == ".gz" else open
    with (
        translate_read_errors(path),
        open_file(path, "rt", encoding="utf-8-sig", errors="replace") as file,
    ):
        return file.readlines()


def _read_numeric_table(path: Path, layout: str, *, allow_extra_columns: bool = False) -> Columns:
    """Read whitespace-separated numbers: one row per data line, or an error that names the line.

    `layout` lists the columns, which a header with just those names may reorder. With
    `allow_extra_columns`, any number of further values may follow them in a row.
    """
    lines = _read_lines(path)
    names = _find_column_order(path, lines, layout.split())
    data_lines = []
    for line_number, line in enumerate(lines, start=1):
        values = line.partition("#")[0].split()
        is_header = [value.lower() for value in values] == [name.lower() for name in names]
        if is_header or NON_DATA_PATTERN.match(line):
            continue
        if len(values) < len(names) or (len(values) > len(names) and not allow_extra_columns):
            raise InputError(
                f"{path}: needs rows of {len(names)} values ({layout}); "
                f"line {line_number} has {len(values)}"
            )
        data_lines.append(line)
    if not data_lines:
        raise InputError(f"{path}: needs rows of {len(names)} values ({layout}); it has no rows")
    with translate_read_errors(path):
        table = np.loadtxt(data_lines, usecols=range(len(names)), ndmin=2)
    rows = dict(zip(names, table.T, strict=True))
    is_integer = np.isfinite(rows["id"]) & (rows["id"] == np.round(rows["id"]))
    if not is_integer.all():
        raise InputError(f"{path}: ids must be integers; got {rows['id'][~is_integer][0]}")
    return rows | {"id": rows["id"].astype(int)}


def _find_column_order(path: Path, lines: Sequence[str], names: Sequence[str]) -> Sequence[str]:
    """Return `names` in the order of the header that lists just them, if there is one."""
    spellings = {name.lower(): name for name in names}
    sorted_names = sorted(spellings)
    words_by_line = (line.lstrip("# ").lower().split() for line in lines)
    headers = {tuple(words) for words in words_by_line if sorted(words) == sorted_names}
    if len(headers) > 1:
        raise InputError(f"{path}: has {len(headers)} header lines with different column orders")
    return [spellings[word] for word in headers.pop()] if headers else names


def _join_light_curves(
    rows: Columns, archive: Path, *, redshift: Array, ebv: Array
) -> SourceCatalog:
    """Return the `rows` whose id has a valid point in `archive`, logging how many do."""
    curves = read_stripe82_archive(archive)
    ids = rows["id"].tolist()
    is_archived = np.array([object_id in curves for object_id in ids])
    if is_archived.mean() < MIN_ARCHIVED_FRACTION:
        raise InputError(
            f"{archive}: has light curves for only {is_archived.sum()} of {len(ids)} listed ids"
        )
    usable_ids = [object_id for object_id, curve in curves.items() if curve.row_count]
    is_usable = combine_cuts(
        {"a light curve": is_archived, "a valid point": np.isin(ids, usable_ids)}
    )
    selected_ids = rows["id"][is_usable]
    selected_curves = [curves[object_id] for object_id in selected_ids.tolist()]
    return SourceCatalog(
        ids=selected_ids,
        ra=rows["ra"][is_usable] % 360,
        dec=rows["dec"][is_usable],
        ebv=ebv[is_usable],
        redshift=redshift[is_usable],
        light_curves=LightCurves.from_curves(selected_curves, SDSS_BANDS),
    )
