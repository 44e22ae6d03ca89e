"""Delimited text and IPAC tables, streamed through Arrow.

Arrow parses the rows. This module decides which lines are rows, so that none is lost: a line is a
row, or evidently not one (blank, comment, title, repeated header, units), or an error.
"""

import bz2
import gzip
import logging
import lzma
import re
from collections.abc import Callable, Iterator, Sequence
from compression import zstd
from itertools import batched, islice, pairwise, takewhile
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from zcast.core.errors import InputError, translate_read_errors
from zcast.readers.raw_tables import ColumnInfo, NamePredicate, RawChunk, RawTable
from zcast.readers.text_headers import (
    NUMBER_PATTERN,
    WHITESPACE,
    find_header,
    has_values,
    is_comment,
    is_filler,
    parse_header,
    parse_unit_row,
    split_line,
)

logger = logging.getLogger(__name__)

type NumberedLine = tuple[int, str]  # the line number, from 1, and the text without its newline

DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
MAX_HEADER_LINES = 2000  # ECSV and IPAC files describe every column above the header


def iter_lines(path: Path) -> Iterator[NumberedLine]:
    """Yield the lines of a UTF-8 file, without the byte order mark of any concatenated part."""
    open_file = DECOMPRESSORS.get(path.suffix.lower(), open)
    # Only titles and unused columns stray from ASCII, so other bytes need not be understood.
    with (
        translate_read_errors(path, lzma.LZMAError, zstd.ZstdError),
        open_file(path, "rt", encoding="utf-8", errors="replace") as file,
    ):
        for line_number, line in enumerate(file, 1):
            yield line_number, line.removeprefix("\ufeff").removesuffix("\n")


def read_first_lines(path: Path) -> list[str]:
    """Return the lines within which the header must lie."""
    return [line for _, line in islice(iter_lines(path), MAX_HEADER_LINES)]


def _iter_batches(
    rows: Iterator[NumberedLine], chunk_size: int
) -> Iterator[tuple[list[int], list[str]]]:
    """Yield the line numbers and text of `rows`, in at least one batch."""
    is_empty = True
    for batch in batched(rows, chunk_size, strict=False):
        is_empty = False
        yield [line_number for line_number, _ in batch], [text for _, text in batch]
    if is_empty:
        yield [], []


class DelimitedTable(RawTable):
    is_text = True

    def __init__(
        self,
        path: Path,
        lines: list[str],
        is_recognized_name: NamePredicate,
        names: Sequence[str] = (),
    ) -> None:
        """`lines` are the result of `read_first_lines`, and `names` those of `find_header`."""
        self._path = path
        self._is_recognized_name = is_recognized_name
        self._header = find_header(lines, is_recognized_name, names)
        self.columns = list(map(ColumnInfo, self._header.names, self._header.units, strict=True))
        self.allows_decimal_comma = self._header.separator == ";"
        self._has_warned = False

        self._preamble = lines[: self._header.line_index + 1]
        titles = [self._split_cells(line) for line in self._preamble[:-1] if not is_comment(line)]
        self._titles = [cells for cells in titles if any(cells)]
        self._declarations = {None, *map(self._header.parse_declaration, self._preamble)}

        # These patterns only classify lines; the cells are parsed by Arrow.
        is_whitespace = self._header.separator == WHITESPACE
        separator = " \t" if is_whitespace else re.escape(self._header.separator)
        cell_start = rf"(?<![^{separator}])"
        cell_end = rf"(?![^{separator}])"
        quoted_text = r'"(?:[^"]|"")*+'
        self._number_cell = re.compile(rf'{cell_start} *"?{NUMBER_PATTERN.pattern}"? *{cell_end}')
        self._quoted_cell = re.compile(rf'{cell_start}{quoted_text}"{cell_end}')
        closed_cell = rf'(?> *{quoted_text}"|(?! *"))[^{separator}]*+'
        self._closed_record = re.compile(rf"{closed_cell}(?:[{separator}]{closed_cell})*+")

    def iter_chunks(self, indices: Sequence[int], chunk_size: int) -> Iterator[RawChunk]:
        all_names = [str(index) for index in range(len(self.columns))]
        names = [all_names[index] for index in indices]
        parse_options = pyarrow.csv.ParseOptions(
            delimiter=self._header.separator, newlines_in_values=True
        )
        convert_options = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(all_names, pa.string()), include_columns=names
        )
        for line_numbers, records in _iter_batches(self._iter_records(), chunk_size):
            content = "\n".join([*records, ""]).encode() or b"\n"
            read_options = pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(content), column_names=all_names
            )
            with translate_read_errors(self._path):
                table = pyarrow.csv.read_csv(
                    pa.BufferReader(content), read_options, parse_options, convert_options
                )
            if len(table) != len(records):
                raise RuntimeError(f"Arrow parsed {len(records)} records as {len(table)} rows")
            yield RawChunk([table[name].combine_chunks() for name in names], line_numbers)

    def _iter_records(self) -> Iterator[NumberedLine]:
        """Yield each row as a record that has exactly one cell per column."""
        lines = islice(iter_lines(self._path), self._header.line_index + 1, None)
        preamble = set(self._preamble)
        # Lines without values: titles if a repeated header follows them, and otherwise rows.
        pending: list[tuple[int, list[str]]] = []
        follows_header = True
        has_rows = False
        for line_number, line in lines:
            record = None if line in preamble else self._match_plain_row(line)
            if record is None:
                cells = self._split_cells(line)
                if not any(cells) or (follows_header and is_filler(cells)):
                    continue
                if self._is_repeated_header(line, line_number, has_rows=has_rows):
                    self._drop_titles(pending)
                    yield from self._flush_rows(pending)
                    follows_header = True
                    continue
                if follows_header and self._is_unit_row(line, line_number, has_rows=has_rows):
                    continue
                if is_comment(line) and not self._is_row_with_hash(line, line_number, cells):
                    continue
                if '"' in line:
                    cells = self._split_cells(self._join_quoted_lines(line, line_number, lines))
                pending.append((line_number, cells))
                is_row = has_values(cells) and line not in preamble
                if is_row or len(pending) > MAX_HEADER_LINES:
                    yield from self._flush_rows(pending, 0 if is_row else MAX_HEADER_LINES // 2)
            else:
                if pending:
                    yield from self._flush_rows(pending)
                yield line_number, record
            follows_header = False
            has_rows = True
        yield from self._flush_rows(pending)

    def _match_plain_row(self, line: str) -> str | None:
        """Return the record of an ordinary row, which has a number and one cell per column."""
        separator = self._header.separator
        if not self._number_cell.search(line) or is_comment(line):
            return None
        if separator == WHITESPACE and '"' not in line:
            cells = line.split()
            return " ".join(cells) if len(cells) == len(self.columns) else None
        unquoted = self._quoted_cell.sub("_", line) if '"' in line else line
        if '"' in unquoted or (separator == WHITESPACE and unquoted != " ".join(unquoted.split())):
            return None
        excess = unquoted.count(separator) + 1 - len(self.columns)
        if excess < 0 or not line.endswith(separator * excess):
            return None
        return line[: len(line) - excess]

    def _flush_rows(
        self, pending: list[tuple[int, list[str]]], keep_count: int = 0
    ) -> Iterator[NumberedLine]:
        """Remove all but the last `keep_count` rows from `pending`, and yield their records."""
        row_count = len(pending) - keep_count
        for line_number, cells in pending[:row_count]:
            if not self._header.fits_cells(cells):
                raise InputError(
                    f"line {line_number} has {len(cells)} values under {len(self.columns)} names"
                )
            quoted = ['"' + cell.replace('"', '""') + '"' for cell in cells[: len(self.columns)]]
            yield line_number, self._header.separator.join(quoted)
        del pending[:row_count]

    def _join_quoted_lines(self, line: str, line_number: int, lines: Iterator[NumberedLine]) -> str:
        """Extend `line` with `lines` until its quotes are closed.

        A quoted cell may span lines, but at most one of them may be as wide as a row. Otherwise
        the quote is a stray one, which would merge rows.
        """
        record = line
        row_count = int(self._is_row_wide(line))
        while not self._closed_record.fullmatch(record):
            next_number, line = next(lines, (None, ""))
            row_count += self._is_row_wide(line)
            if not next_number or row_count > 1 or next_number > line_number + MAX_HEADER_LINES:
                raise InputError(f"line {line_number} has an unclosed quote; close or remove it")
            record += f"\n{line}"
        return record

    def _is_row_wide(self, line: str) -> bool:
        separator = self._header.separator
        return len(line.split(None if separator == WHITESPACE else separator)) >= len(self.columns)

    def _is_repeated_header(self, line: str, line_number: int, *, has_rows: bool) -> bool:
        """Return whether `line` repeats the header. One that contradicts it is refused."""
        first = self._header
        if first.parse_declaration(line) not in self._declarations:
            raise self._make_conflict_error(line_number, "a column's description")
        lower_line = line.lower()
        if not any(name and name in lower_line for name in first.lower_names):
            return False
        header = parse_header(line, line_number - 1, first.separator, self._is_recognized_name)
        if header.lower_names == first.lower_names:
            self._validate_units(header.units, line_number)
            return True
        shared_names = (set(header.lower_names) & set(first.lower_names)) - {""}
        if len(shared_names) < 2 or 2 * len(shared_names) <= len(header.names):
            return False
        if header.is_commented and not first.is_commented and not has_rows:
            return False
        if header.is_commented and line in self._preamble:
            return False
        raise self._make_conflict_error(line_number, "column names or their order")

    def _is_unit_row(self, line: str, line_number: int, *, has_rows: bool) -> bool:
        units = parse_unit_row(line, line_number, self._header)
        if units and (has_rows or not is_comment(line)):
            self._validate_units(units, line_number)
        return units is not None

    def _validate_units(self, units: Sequence[str], line_number: int) -> None:
        if any(
            unit not in ("", first) for unit, first in zip(units, self._header.units, strict=True)
        ):
            raise self._make_conflict_error(line_number, "units")

    def _make_conflict_error(self, line_number: int, subject: str) -> InputError:
        return InputError(
            f"line {line_number} differs in {subject} from the header in line "
            f"{self._header.line_index + 1}; concatenate only files with the same header"
        )

    def _is_row_with_hash(self, line: str, line_number: int, cells: Sequence[str]) -> bool:
        """Return whether a line that starts with `#` is a row, as with the id `#12`."""
        if line in self._preamble:
            return False
        if re.match(r"\s*#[^ #]", line):
            is_short_row = len(cells) > 1 and all(map(NUMBER_PATTERN.fullmatch, cells[1:]))
            is_misquoted_row = '"' in line and self._is_row_wide(line)
            return self._header.fits_cells(cells) or is_short_row or is_misquoted_row
        if not self._has_warned and self._header.fits_row(line.lstrip("# ")):
            self._has_warned = True
            message = "%s: skipping rows that are commented out with '# ', first in line %d"
            logger.warning(message, self._path, line_number)
        return False

    def _drop_titles(self, pending: list[tuple[int, list[str]]]) -> None:
        """Remove the titles of a repeated header from the end of `pending`.

        A line that could also be a row is a title only if the first header has one like it.
        """
        shapes = [[*map(bool, title)] for title in self._titles]
        while pending:
            cells = pending[-1][1]
            is_wide = self._is_row_wide(self._header.separator.join(cells))
            if is_wide and len(cells) < len(self.columns) and cells not in self._titles:
                break  # a row that stray quotes have merged
            if not self._titles and any(map(NUMBER_PATTERN.fullmatch, cells)):
                break  # a truncated row
            if (shape := [*map(bool, cells)]) in shapes:
                shapes.remove(shape)
            elif self._header.fits_cells(cells):
                break
            pending.pop()

    def _split_cells(self, line: str) -> list[str]:
        return split_line(line, self._header.separator)


class IpacTable(RawTable):
    """Fixed-width columns between the bars of the header. Astropy's reader does not stream."""

    is_text = True

    def __init__(self, path: Path) -> None:
        self._path = path
        lines = [line.rstrip() for line in read_first_lines(path)]
        start = next((index for index, line in enumerate(lines) if line.startswith("|")), None)
        if start is None:
            raise InputError("has no IPAC header line, which starts with '|'")
        self._header_index = start
        self._header_lines = list(takewhile(lambda line: line.startswith("|"), lines[start:]))
        self._spans = list(pairwise(match.start() for match in re.finditer(r"\|", lines[start])))
        names, _, units, nulls, *_ = [
            [line[left + 1 : right] for left, right in self._spans]
            for line in (*self._header_lines, "", "", "")
        ]
        self._null_values = [null.strip() for null in nulls]
        self.columns = [
            ColumnInfo(name.strip(" -"), unit.strip(" -"))
            for name, unit in zip(names, units, strict=True)
        ]

    def iter_chunks(self, indices: Sequence[int], chunk_size: int) -> Iterator[RawChunk]:
        for line_numbers, records in _iter_batches(self._iter_records(), chunk_size):
            lines = pa.array(records, pa.large_string())
            arrays = []
            for index in indices:
                left, right = self._spans[index]
                cells = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(lines, left, right + 1))
                arrays.append(pc.if_else(pc.equal(cells, self._null_values[index]), None, cells))
            yield RawChunk(arrays, line_numbers)

    def _iter_records(self) -> Iterator[NumberedLine]:
        for line_number, line in islice(iter_lines(self._path), self._header_index, None):
            if line.startswith("|"):
                if line.rstrip() not in self._header_lines:
                    raise InputError(
                        f"line {line_number} differs from the header in line "
                        f"{self._header_index + 1}; concatenate only files with the same header"
                    )
            elif line.strip() and not line.startswith("\\"):
                yield line_number, line
