"""What every table format provides, and the conversion of its columns to NumPy arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from zcast.core.errors import InputError
from zcast.core.types import Array

type NamePredicate = Callable[[str], bool]  # whether the caller can use a lower-case column name

BLANK_VALUES = ("", "nan", "null", "none", "na", "n/a", "#n/a", "-", "--", "<na>")
SUMMARY_LABELS = ("total", "totals", "grand total", "sum", "average", "mean")
DATE_PATTERN = r"^\d+[-/. ](\d+|[A-Za-z]{3,})[-/. ]\d+"
ISO_DATE_PATTERN = r"^\d{4}-\d\d-\d\d"
TEXT_TYPES = (pa.null(), pa.int64(), pa.float64(), pa.string())  # each holds the earlier ones
UNIX_EPOCH_MJD = 40587
MIN_ROUNDED_EXPONENT = 11  # spreadsheets write integers of 12 or more digits with an exponent


@dataclass(frozen=True)
class ColumnInfo:
    name: str
    unit: str = ""  # empty if none is declared
    width: int | None = None  # the number of elements per row of a vector column
    is_time: bool = False  # whether the values are Astropy times, which the format gives as MJD


@dataclass(frozen=True)
class RawChunk:
    arrays: list[pa.Array]  # null where a value is masked
    row_numbers: Sequence[int]  # from 1; line numbers in a text file


class RawTable(ABC):
    """One table of one format. It holds no open file between calls."""

    columns: list[ColumnInfo]
    is_text = False  # whether every value is a string of unknown type
    allows_decimal_comma = False

    def get_arrow_types(self) -> dict[int, pa.DataType]:
        """Return the types of the columns by index, in a format that can hold nested ones."""
        return {}

    @abstractmethod
    def iter_chunks(self, indices: Sequence[int], chunk_size: int) -> Iterator[RawChunk]:
        """Yield the columns at `indices` in at least one chunk of at most `chunk_size` rows."""


@dataclass(frozen=True)
class RawColumn:
    """One chunk of one scalar column, with what an error message needs to locate a value."""

    info: ColumnInfo
    values: pa.Array
    row_numbers: Sequence[int]
    is_text: bool
    allows_decimal_comma: bool

    def reject_rows(self, is_invalid: Array | pa.Array, reason: str) -> None:
        """Raise `InputError` for the first row where `is_invalid`, if there is one."""
        if (is_invalid := np.asarray(is_invalid)).any():
            index = int(is_invalid.argmax())
            location = f"{'line' if self.is_text else 'row'} {self.row_numbers[index]}"
            value = self.values[index].as_py()
            quoted_value = f"{value!r} in " if value and value == value else ""
            raise InputError(f"{location}: {quoted_value}column '{self.info.name}' {reason}")


def convert_to_numbers(column: RawColumn) -> Array:
    """Return float64, with NaN for a blank or masked value. Timestamps are refused."""
    if column.info.is_time or pa.types.is_temporal(column.values.type):
        raise InputError(f"column '{column.info.name}' holds dates or durations, not numbers")
    if _is_numeric(column.values):
        return _cast_to_float(column.values)
    text = _format_values(column)
    if column.allows_decimal_comma and not pc.any(pc.match_substring(text, ".")).as_py():
        text = pc.replace_substring(text, ",", ".")
    text = pc.if_else(_is_blank(text), None, text)
    with suppress(pa.ArrowInvalid):
        return _cast_to_float(text)
    text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
    for data_type in (pa.float64(), pa.bool_()):
        with suppress(pa.ArrowInvalid):
            return _cast_to_float(text.cast(data_type))
    numbers: Array = pd.to_numeric(text.to_pandas(), errors="coerce").to_numpy(float)
    column.reject_rows(
        np.isnan(numbers) & np.asarray(text.is_valid()),
        "is not a number; write it as in 1234.5, or leave it blank",
    )
    return numbers


def convert_to_mjd(column: RawColumn) -> Array:
    """Return timestamps and ISO 8601 text as MJD in float64, and numbers unchanged."""
    values = column.values
    if _is_numeric(values):
        return _cast_to_float(values)
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        timestamps = pd.to_datetime(values.to_pandas(), utc=True)
    else:
        text = _format_values(column)
        if not pc.any(pc.match_substring_regex(text, DATE_PATTERN)).as_py():
            return convert_to_numbers(column)
        timestamps = pd.to_datetime(text.to_pandas(), format="ISO8601", utc=True, errors="coerce")
        is_date = timestamps.notna() & np.asarray(pc.match_substring_regex(text, ISO_DATE_PATTERN))
        column.reject_rows(
            ~is_date.to_numpy() & ~np.asarray(_is_blank(text)),
            "is not an ISO 8601 date; write the whole column as in 2020-01-31T12:00:00, or as MJD",
        )
    unix_days = (timestamps - pd.Timestamp("1970-01-01", tz="UTC")) / pd.Timedelta(days=1)
    mjd: Array = UNIX_EPOCH_MJD + unix_days.to_numpy(float)
    return mjd


def convert_to_text(column: RawColumn) -> Array:
    """Return strings, empty for a blank or masked value. Whole numbers lose their ".0"."""
    text = pc.replace_substring_regex(_format_values(column), r"^(-?\d+)\.0*$", r"\1")
    return np.array(pc.if_else(_is_blank(text), "", text).to_pylist(), str)


def convert_to_identifiers(column: RawColumn) -> Array:
    """Return a typed column unchanged, and a text file's as int64 if that loses nothing."""
    if _is_numeric(column.values):
        column.reject_rows(column.values.is_null(nan_is_null=True), "is blank")
        ids = np.array(column.values)
        if ids.dtype.kind == "f":
            max_exact_integer = 2.0 ** (np.finfo(ids.dtype).nmant + 1)
            _reject_rounded_ids(column, np.abs(ids) > max_exact_integer, f"storage as {ids.dtype}")
        return ids
    text = _format_values(column)
    column.reject_rows(pc.equal(text, ""), "is blank")
    is_integer = pc.match_substring_regex(text, r"^(0|-?[1-9][0-9]{0,18})$")
    if column.is_text and pc.all(is_integer, min_count=0).as_py():
        with suppress(pa.ArrowInvalid):  # beyond int64
            return np.array(text.cast(pa.int64()))
    column.reject_rows(
        pc.match_substring(text, "\N{REPLACEMENT CHARACTER}"),
        "is not UTF-8 text; save the file as UTF-8",
    )
    column.reject_rows(
        pc.is_in(pc.ascii_lower(text), pa.array(SUMMARY_LABELS)),
        "marks a summary row, not an object; remove that row",
    )
    _reject_rounded_ids(column, _has_lost_digits(text), "a spreadsheet")
    return np.array(text.to_pylist(), str)


def infer_text_type(column: RawColumn) -> pa.DataType:
    """Return the first of `TEXT_TYPES` that holds a text file's column without losing digits."""
    text = _format_values(column)
    text = text.filter(pc.invert(_is_blank(text)))
    if not len(text):
        return pa.null()
    if pc.any(pc.match_substring_regex(text, r"^-?0[0-9]")).as_py():
        return pa.string()
    is_integer = pc.all(pc.match_substring_regex(text, r"^-?[0-9]+$")).as_py()
    with suppress(pa.ArrowInvalid):
        return text.cast(pa.int64() if is_integer else pa.float64()).type
    return pa.string()


def cast_text(column: RawColumn, data_type: pa.DataType) -> pa.Array:
    """Return a text file's column as the `data_type` from `infer_text_type`."""
    text = _format_values(column)
    if pa.types.is_null(data_type):
        return pa.nulls(len(text))
    if pa.types.is_string(data_type):
        return text
    return pc.if_else(_is_blank(text), None, text).cast(data_type)


def is_sexagesimal(column: RawColumn) -> bool:
    """Return whether the column holds angles such as 10:00:28.6 or 10h00m28.6s."""
    if _is_numeric(column.values):
        return False
    return bool(pc.any(pc.match_substring_regex(_format_values(column), r"\d[:hd ]")).as_py())


def _has_lost_digits(text: pa.Array) -> Array:
    """Return the mask of values in scientific notation that cannot give an integer exactly."""
    pattern = r"^\d[.,]?(?P<decimals>\d*)[eE]\+(?P<exponent>\d{1,3})$"
    decimals, exponent = pc.extract_regex(text, pattern).flatten()
    exponent = _cast_to_float(exponent)
    decimal_count = np.minimum(_cast_to_float(pc.utf8_length(decimals)), np.finfo(float).precision)
    has_lost_digits: Array = (exponent >= MIN_ROUNDED_EXPONENT) & (exponent > decimal_count)
    return has_lost_digits


def _reject_rounded_ids(column: RawColumn, is_rounded: Array, cause: str) -> None:
    column.reject_rows(
        is_rounded,
        f"is an id that was rounded by {cause}; export the ids again as integers or text, or put "
        "'id: null' in the column map to number the rows",
    )


def _is_numeric(values: pa.Array) -> bool:
    type_checks = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
    return any(is_type(values.type) for is_type in type_checks)


def _is_blank(text: pa.Array) -> pa.Array:
    return pc.is_in(pc.ascii_lower(text), pa.array(BLANK_VALUES))


def _cast_to_float(values: pa.Array) -> Array:
    return np.array(values.cast(pa.float64(), safe=False))


def _format_values(column: RawColumn) -> pa.Array:
    """Return the values as strings without surrounding white space, empty where null."""
    values = column.values
    if pa.types.is_floating(values.type) or pa.types.is_boolean(values.type):
        values = pa.array(values.to_pandas().astype(str))  # Python's spelling, such as "True"
    try:
        text = values.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(
            f"column '{column.info.name}' of type {values.type} is neither numbers nor UTF-8 text"
        ) from error
    return pc.utf8_trim_whitespace(text).fill_null("")
