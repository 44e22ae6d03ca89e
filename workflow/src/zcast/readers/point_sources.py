"""Light-curve points from a flat table, a nested table, or a directory of files."""

import logging
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from zcast.config.column_map import POINT_ROLES, ColumnMap, PointRole
from zcast.core.errors import InputError, prefix_input_errors
from zcast.core.partitions import TABLE_SUFFIXES, get_format_suffix
from zcast.core.records import concatenate_columns
from zcast.core.types import Columns
from zcast.readers.catalog import make_name_predicate
from zcast.readers.column_names import POINT_ROLE_SPELLINGS, find_columns
from zcast.readers.hints import format_columns, format_map
from zcast.readers.nested_tables import NestedTable, find_nested_columns
from zcast.readers.raw_tables import NamePredicate
from zcast.readers.tables import TableReader, TableSource, open_raw_table

logger = logging.getLogger(__name__)

type PointTable = TableReader | PointFiles

INTEGER_PATTERN = re.compile(r"0|[1-9]\d{0,17}")  # without leading zeros, and within int64


def open_point_table(source: TableSource, column_map: ColumnMap) -> PointTable:
    """Open `source` as a table with one row per point."""
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        return PointFiles(Path(source), column_map)
    return _open_single_table(source, column_map)


def _open_single_table(source: TableSource, column_map: ColumnMap) -> TableReader:
    settings = column_map.light_curves
    table, origin = open_raw_table(source, make_name_predicate(column_map), settings.names)
    nested_names = find_nested_columns(table, _make_role_predicate(column_map, "mjd"))
    if settings.nested:
        if settings.nested.lower() not in nested_names:
            raise InputError(
                f"{origin}: has no nested column '{settings.nested}' with times; those that have "
                f"times are {', '.join(nested_names) or 'none'}"
            )
        nested_names = [settings.nested.lower()]
    if len(nested_names) > 1:
        raise InputError(
            f"{origin}: the nested columns {' and '.join(filter(None, nested_names))} could each "
            "be the light curves; choose one in `columns=`, as in the map "
            f"{format_map(light_curves={'nested': nested_names[-1]})}"
        )
    if nested_names:
        table = NestedTable(table, nested_names[0], _make_role_predicate(column_map, "id"))
    return TableReader(table, origin)


def _make_role_predicate(column_map: ColumnMap, role: PointRole) -> NamePredicate:
    if mapped_name := column_map.light_curves.role_columns.get(role):
        return lambda name: name == mapped_name
    return lambda name: bool(find_columns([name], POINT_ROLE_SPELLINGS[role]))


class PointFiles:
    """The tables of points in a directory, which must have the same columns and units.

    Files without an id column take their id from their name. The map's `file_name` pattern selects
    the files, and its `{id}` and `{band}` replace any such columns. `origin`, `units`,
    `iter_chunks` and `read_columns` are those of `TableReader`.
    """

    def __init__(self, directory: Path, column_map: ColumnMap) -> None:
        self.origin = str(directory)
        pattern = column_map.light_curves.file_name
        with prefix_input_errors(directory):
            fields = _list_files(directory, pattern)
        self._tables = [_open_single_table(path, column_map) for path in fields]
        self.units = dict(self._tables[0].units)
        for table in self._tables:
            if differences := table.units.items() ^ self.units.items():
                raise InputError(
                    f"{table.origin}: differs from {self._tables[0].origin} in the columns or "
                    f"units {format_columns(sorted(dict(differences)))}; if one is not a light "
                    "curve, move it, or select the files with 'file_name' under 'light_curves' "
                    "in `columns=`"
                )
        has_id_column = any(map(_make_role_predicate(column_map, "id"), self.units))
        self._file_values: Columns = {}
        if pattern or not has_id_column:
            with prefix_input_errors(directory):
                self._file_values = _convert_name_fields(fields)
            first_id = self._file_values["id"][0]
            logger.info("ids are in the file names: %s is %s", next(iter(fields)).name, first_id)
        self.units |= dict.fromkeys(self._file_values, "")

    @property
    def file_name_roles(self) -> list[PointRole]:
        """The roles whose values come from the file names, in columns named like the roles."""
        return [role for role in POINT_ROLES if role in self._file_values]

    def read_columns(
        self,
        numeric: Collection[str] = (),
        identifiers: Collection[str] = (),
        text: Collection[str] = (),
        times: Collection[str] = (),
    ) -> Columns:
        return concatenate_columns(list(self.iter_chunks(numeric, identifiers, text, times)))

    def iter_chunks(
        self,
        numeric: Collection[str] = (),
        identifiers: Collection[str] = (),
        text: Collection[str] = (),
        times: Collection[str] = (),
    ) -> Iterator[Columns]:
        """Yield the rows. A file that is named by its id and has no rows gives one blank row."""
        name_columns = self._file_values.keys() & {*identifiers, *text}
        identifiers = set(identifiers) - name_columns
        text = set(text) - name_columns
        for index, table in enumerate(self._tables):
            for part in table.iter_chunks(numeric, identifiers, text, times):
                if "id" in name_columns and not any(map(len, part.values())):
                    part = {name: np.array(["" if name in text else np.nan]) for name in part}
                row_count = max(map(len, part.values()))
                for name in name_columns:
                    part[name] = self._file_values[name][[index]].repeat(row_count)
                yield part


def _list_files(directory: Path, pattern: str | None) -> dict[Path, dict[str, str]]:
    """Return each file to read, with the id and any band in its name."""
    expression = re.escape(pattern or "").replace(r"\{id\}", "(?P<id>.+)")
    expression = expression.replace(r"\{band\}", "(?P<band>[^._]+)")
    fields = {}
    skipped_names = []
    for path in sorted(filter(Path.is_file, directory.rglob("*"))):
        parts = path.relative_to(directory).parts
        if any(part.startswith((".", "_", "README")) for part in parts):
            continue
        suffix = get_format_suffix(path)
        if pattern and (match := re.fullmatch(expression, path.name)):
            fields[path] = match.groupdict()
        elif not pattern and suffix in TABLE_SUFFIXES:
            fields[path] = {"id": path.name[: path.name.lower().rindex(suffix)]}
        else:
            skipped_names.append(path.name)
    if not fields:
        expected = f"named {pattern}" if pattern else "with the suffix of a table, such as .csv"
        raise InputError(
            f"has no light curve {expected}, or named as in Stripe 82; give the files' names as "
            "'file_name' under 'light_curves' in `columns=`, as in 'lc_{id}.phot' "
            f"(the files are {format_columns(skipped_names) or 'none'})"
        )
    if skipped_names:
        logger.warning("%s: skipping the files %s", directory, format_columns(skipped_names))
    return fields


def _convert_name_fields(fields: dict[Path, dict[str, str]]) -> Columns:
    """Return one id, and band if there is one, per file. Ids are integers if that loses nothing."""
    rows = list(fields.values())
    key, count = Counter(tuple(row.values()) for row in rows).most_common(1)[0]
    if count > 1:
        paths = [str(path) for path, row in fields.items() if tuple(row.values()) == key]
        raise InputError(f"{paths[0]} and {paths[1]} have the same id; keep one of them")
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    if all(INTEGER_PATTERN.fullmatch(row["id"]) for row in rows):
        columns["id"] = columns["id"].astype(np.int64)
    return columns
