"""Row operations on tables: typed ones (`Records`), and dictionaries of arrays (`Columns`)."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from zcast.core.types import Array, Columns

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Records:
    """Base of frozen dataclasses whose arrays share their first axis, one row per object.

    A field that holds an array, `Columns` or other `Records` has rows. Any other field, such as
    band names or None, describes the whole table and passes through row operations unchanged.
    """

    def __post_init__(self) -> None:
        if len(row_counts := set(self._count_rows())) > 1:
            raise ValueError(
                f"the fields of {type(self).__name__} differ in length: {sorted(row_counts)}"
            )

    def _get_row_fields(self) -> Iterator[tuple[str, Any]]:
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, np.ndarray | Records | dict):
                yield field.name, value

    def _count_rows(self) -> Iterator[int]:
        for _, value in self._get_row_fields():
            if isinstance(value, dict):
                yield from map(len, value.values())
            elif isinstance(value, Records):
                yield from value._count_rows()
            else:
                yield len(value)

    @property
    def row_count(self) -> int:
        return next(self._count_rows())

    def select_rows(self, rows: Array | slice) -> Self:
        """Return the rows given by a boolean mask, an array of indices or a slice."""
        selected = {name: _select_field(value, rows) for name, value in self._get_row_fields()}
        return replace(self, **selected)

    def iter_blocks(self, block_size: int) -> Iterator[Self]:
        """Yield consecutive blocks of `block_size` rows; an empty table yields one empty block."""
        for start in range(0, max(self.row_count, 1), block_size):
            yield self.select_rows(slice(start, start + block_size))

    @classmethod
    def concatenate_rows(cls, parts: Sequence[Self]) -> Self:
        """Join `parts` end to end. Empty parts, whose dtypes are arbitrary, are skipped."""
        parts = [part for part in parts if part.row_count] or parts[:1]
        joined = {
            name: _concatenate_field([getattr(part, name) for part in parts])
            for name, _ in parts[0]._get_row_fields()
        }
        return replace(parts[0], **joined)

    def to_columns(self) -> Columns:
        """Return the fields that are arrays, by name."""
        row_fields = self._get_row_fields()
        return {name: value for name, value in row_fields if isinstance(value, np.ndarray)}

    @classmethod
    def from_columns(cls, columns: Mapping[str, Any]) -> Self:
        """Build an instance from those of `columns` that are named like a field."""
        return cls(**{f.name: columns[f.name] for f in fields(cls) if f.name in columns})


def _select_field(value: Any, rows: Array | slice) -> Any:
    if isinstance(value, Records):
        return value.select_rows(rows)
    return select_rows(value, rows) if isinstance(value, dict) else value[rows]


def _concatenate_field(values: list[Any]) -> Any:
    if isinstance(values[0], Records):
        return values[0].concatenate_rows(values)
    return concatenate_columns(values) if isinstance(values[0], dict) else np.concatenate(values)


def select_rows(columns: Columns, rows: Array | slice) -> Columns:
    """Return the rows of `columns` given by a boolean mask, an array of indices or a slice."""
    return {name: values[rows] for name, values in columns.items()}


def concatenate_columns(parts: Sequence[Columns]) -> Columns:
    """Join tables end to end. Empty ones, whose dtypes are arbitrary, are skipped."""
    parts = [part for part in parts if any(map(len, part.values()))] or parts[:1]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def make_ragged_array(rows: Sequence[Array]) -> Array:
    """Return a one-dimensional object array whose elements are `rows`, of any lengths."""
    return np.fromiter(rows, object, len(rows))


def combine_cuts(cuts: Mapping[str, Array]) -> Array:
    """Return the mask of rows that pass every named mask, logging the count after each."""
    is_selected = np.ones(len(next(iter(cuts.values()))), bool)
    for name, passes_cut in cuts.items():
        is_selected &= passes_cut
        logger.info("%d of %d left after: %s", is_selected.sum(), len(is_selected), name)
    return is_selected
