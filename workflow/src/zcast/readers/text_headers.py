"""The header of a delimited text table, found among titles and comments."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from zcast.core.errors import InputError
from zcast.readers.memory_tables import parse_astropy_units
from zcast.readers.raw_tables import NamePredicate

WHITESPACE = " "  # as a separator, any run of spaces and tabs
SEPARATORS = (",", ";", "\t", "|", WHITESPACE)
NAME_WITH_UNIT_PATTERN = re.compile(r"(.+?)\s*[(\[](.*)[)\]]")
UNIT_PATTERN = re.compile(r"(?i)(ab ?)?m?mags?|deg(rees?)?|days?|.{0,5}jy|nanomagg(y|ies)")
NUMBER_PATTERN = re.compile(r"[-+.,\d]*\d([eE][-+]?\d+)?")
ECSV_COLUMN_PATTERN = re.compile(r"# (?:- \{name: ([^,]*),|  ) ?unit: ([^,}]*)")
SEXTRACTOR_COLUMN_PATTERN = re.compile(r"#\s+(\d+)\s+([A-Z][-\w]*)(?:\s.*?(\[.*\])?)?\s*$")


@dataclass(frozen=True)
class Header:
    line_index: int  # from 0
    separator: str
    names: list[str]
    units: list[str]  # "" where none is declared
    recognized_count: int  # distinct names that the caller can use
    is_commented: bool
    # Matches a comment that declares a column; its groups must agree between concatenated files.
    declaration_pattern: re.Pattern[str] | None = None

    @property
    def lower_names(self) -> list[str]:
        return [name.lower() for name in self.names]

    def parse_declaration(self, line: str) -> tuple[str, ...] | None:
        """Return what `line` declares about a column, or None if it declares nothing."""
        match = self.declaration_pattern.match(line) if self.declaration_pattern else None
        return match.groups() if match else None

    def fits_cells(self, cells: Sequence[str]) -> bool:
        """Return whether there is one cell per name, followed only by blank cells."""
        return len(cells) >= len(self.names) and not any(cells[len(self.names) :])

    def fits_row(self, line: str) -> bool:
        """Return whether `line` is evidently a row of values under this header."""
        cells = split_line(line, self.separator)
        return self.fits_cells(cells) and has_values(cells)


def split_line(line: str, separator: str) -> list[str]:
    """Return the cells of one record, without quotes or surrounding white space."""
    if separator == WHITESPACE:
        line = line.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error as error:
        raise InputError(f"is not a text table ({error})") from error
    return [cell.strip() for cell in cells]


def is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def has_values(cells: Sequence[str]) -> bool:
    """Return whether `cells` are data. A title may contain an integer, but does not start so."""
    numbers = [cell for cell in cells if NUMBER_PATTERN.fullmatch(cell)]
    if not numbers:
        return False
    is_mostly_numeric = 2 * len(numbers) > sum(map(bool, cells))
    return is_mostly_numeric or numbers[0] == cells[0] or not all(map(str.isdigit, numbers))


def parse_header(
    line: str, line_index: int, separator: str, is_recognized_name: NamePredicate
) -> Header:
    """Interpret `line` as column names, each with an optional unit as in `flux_u (nJy)`."""
    text = line.lstrip("# ")
    if separator == WHITESPACE:
        # No-break spaces keep a unit such as `(deg J2000)` in one cell with its name.
        text = re.sub(r"\s*[(\[][^)\]]*", lambda unit: unit[0].strip().replace(" ", "\xa0"), text)
    cells = [" ".join(cell.split()) for cell in split_line(text, separator)]
    while cells and not cells[-1]:
        cells.pop()
    names = []
    units = []
    for cell in cells:
        match = None if is_recognized_name(cell.lower()) else NAME_WITH_UNIT_PATTERN.fullmatch(cell)
        names.append(match[1] if match else cell)
        units.append(match[2] if match else "")
    words = {name.lower() for name in names if not NUMBER_PATTERN.fullmatch(name)}
    recognized_count = sum(map(is_recognized_name, words))
    return Header(line_index, separator, names, units, recognized_count, is_comment(line))


def parse_unit_row(line: str, line_number: int, header: Header) -> list[str] | None:
    """Return the units in `line`, which follows `header`, or None if it is not a row of units."""
    text = line.lstrip("# ") if header.separator == WHITESPACE else line
    cells = [cell.strip("#[]() ") for cell in split_line(text, header.separator)]
    has_units = any(map(UNIT_PATTERN.fullmatch, cells)) or (
        "-" in cells and (cells[0] == "" or set(cells) <= {"", "-"})
    )
    repeats_names = {cell.lower() for cell in cells if cell} == set(header.lower_names) - {""}
    if not has_units or repeats_names or any(map(NUMBER_PATTERN.fullmatch, cells)):
        return None
    if header.fits_cells(cells):
        return [cell.strip("-") for cell in cells[: len(header.names)]]
    if is_comment(line) and not all(UNIT_PATTERN.fullmatch(c) or c in ("", "-") for c in cells):
        return None
    raise InputError(f"line {line_number} needs one unit per column; write - for none")


def find_header(
    lines: Sequence[str], is_recognized_name: NamePredicate, names: Sequence[str] = ()
) -> Header:
    """Return the header among the first `lines` of a file, with the units declared around it.

    `names` are the columns, in order, of a file that has no header of its own.
    """
    if sextractor_header := _parse_sextractor_header(lines):
        return sextractor_header
    if names and (positional_header := _make_positional_header(lines, is_recognized_name, names)):
        return positional_header
    header = _select_header(lines, is_recognized_name)
    for index, line in enumerate(lines[: header.line_index]):
        cells = split_line(line, header.separator)
        number_count = sum(bool(NUMBER_PATTERN.fullmatch(cell)) for cell in cells)
        if not is_comment(line) and header.fits_cells(cells) and 2 * number_count > len(cells):
            raise InputError(
                f"line {index + 1} is a row of values above the header in line "
                f"{header.line_index + 1}; move the header to the top"
            )
    if lines[0].startswith("# %ECSV"):
        yaml_lines = [line[2:] for line in lines[1 : header.line_index] if line.startswith("# ")]
        units = parse_astropy_units(yaml_lines)
        header = replace(header, units=[units.get(name, "") for name in header.names])
        return replace(header, declaration_pattern=ECSV_COLUMN_PATTERN)
    # VizieR and spreadsheets put a row of units under the names.
    for index in range(header.line_index + 1, len(lines)):
        if unit_row := parse_unit_row(lines[index], index + 1, header):
            return replace(header, units=unit_row)
        if not is_filler(split_line(lines[index], header.separator)):
            break
    return header


def is_filler(cells: Sequence[str]) -> bool:
    """Return whether `cells` are an empty row, or the dashes that underline a header."""
    return all(re.fullmatch("(--+)?", cell) for cell in cells)


def _parse_sextractor_header(lines: Sequence[str]) -> Header | None:
    """Return the header of a file that has one numbered comment per column, and then its rows."""
    line_count = len(list(takewhile(SEXTRACTOR_COLUMN_PATTERN.match, lines)))
    rows = [line for line in lines[line_count:] if line.strip() and not is_comment(line)]
    if line_count < 2 or (rows and not has_values(rows[0].split())):
        return None
    from astropy.io import ascii

    try:
        table = ascii.read([*lines[:line_count], *rows[:1]], format="sextractor", guess=False)
    except ValueError as error:
        raise InputError(f"has a SExtractor header that does not fit its rows ({error})") from error
    units = [str(column.unit or "") for column in table.itercols()]
    return Header(
        line_index=line_count - 1,
        separator=WHITESPACE,
        names=table.colnames,
        units=units,
        recognized_count=len(units),
        is_commented=True,
        declaration_pattern=SEXTRACTOR_COLUMN_PATTERN,
    )


def _make_positional_header(
    lines: Sequence[str], is_recognized_name: NamePredicate, names: Sequence[str]
) -> Header | None:
    """Return a header of `names`, or None if the file has its own above its first row."""
    rows = (
        (index, line)
        for index, line in enumerate(lines)
        if not is_comment(line) and has_values(re.split(r"[,;|\s]+", line.strip()))
    )
    row_index, row = next(rows, (len(lines), ""))
    for index, line in enumerate(lines[:row_index]):
        for separator in SEPARATORS:
            header = parse_header(line, index, separator, is_recognized_name)
            is_complete = not row or header.fits_cells(split_line(row, separator))
            if header.recognized_count > 1 and is_complete:
                return None
    for separator in SEPARATORS:
        # A line above the first row is left to be read, and refused, as a row.
        header = Header(-1, separator, list(names), [""] * len(names), len(names), True)
        if not row or header.fits_cells(split_line(row, separator)):
            return header
    value_count = max(len(split_line(row, separator)) for separator in SEPARATORS)
    raise InputError(
        f"line {row_index + 1} has {value_count} values, but 'names' in the column map lists "
        f"{len(names)} columns; give one name per column"
    )


def _select_header(lines: Sequence[str], is_recognized_name: NamePredicate) -> Header:
    """Choose among the lines with a known name that precede the first row of values."""
    candidates: list[Header] = []
    for index, line in enumerate(lines):
        headers = [
            parse_header(line, index, separator, is_recognized_name) for separator in SEPARATORS
        ]
        header = max(headers, key=lambda header: header.recognized_count)
        # A row may hold a known name as a value, such as a light curve's band.
        fitting = [
            candidate
            for candidate in candidates
            if not header.is_commented
            and header.recognized_count < max(candidate.recognized_count, 2)
            and candidate.fits_row(line)
        ]
        if fitting:
            return _select_best_candidate(fitting)
        recognized_names = [name for name in header.lower_names if is_recognized_name(name)]
        is_unit_row = bool(candidates) and all(map(UNIT_PATTERN.fullmatch, recognized_names))
        is_row = header.recognized_count == 1 and has_values(header.names) and bool(candidates)
        if header.recognized_count and not is_unit_row and not is_row:
            candidates.append(header)
    if candidates:
        return _select_best_candidate(candidates)
    if not lines:
        raise InputError("is empty, with no header line")
    raise InputError(
        "has no header line with a column name that is needed here; add one to the UTF-8 text, "
        "or give the names in a column map. For a file without a header, list its columns in "
        "order under 'names' there, as in 'names: [id, mag_g, mag_err_g, mag_r, mag_err_r]'"
    )


def _select_best_candidate(candidates: Sequence[Header]) -> Header:
    def rank_candidate(header: Header) -> tuple[int, ...]:
        # No comment outranks a plain line with two known names. One may be a title's word.
        is_plain = not header.is_commented
        return (
            is_plain and header.recognized_count > 1,
            header.recognized_count,
            is_plain,
            header.line_index,
        )

    best = max(candidates, key=rank_candidate)
    # The same names on an earlier line mean concatenated files, whose first header counts.
    return next(
        candidate
        for candidate in candidates
        if sorted(candidate.lower_names) == sorted(best.lower_names)
        and candidate.is_commented == best.is_commented
    )
