"""The join by id, also where one table holds as numbers what the other holds as text."""

from functools import cached_property

import numpy as np
import pandas as pd

from zcast.core.types import Array


def _normalize_ids(ids: Array) -> Array:
    """Write whole-valued ids, such as 12.0 or "12.0", without their fractional part."""
    if ids.dtype.kind == "U" and len(ids) and np.strings.endswith(ids, ".0").all():
        return np.strings.rpartition(ids, ".")[0]
    is_whole = ids.dtype.kind == "f" and bool((ids == np.round(ids)).all())
    return ids.astype(np.int64) if is_whole else ids


class IdIndex:
    """A hash index from id to row. A repeated id maps to its first row."""

    def __init__(self, ids: Array) -> None:
        self.ids = _normalize_ids(ids)
        is_first = ~pd.Index(self.ids).duplicated()
        self._unique_ids = self.ids[is_first]
        self._rows = np.append(np.flatnonzero(is_first), -1)

    @cached_property
    def _integer_index(self) -> pd.Index:
        return pd.Index(self._unique_ids)

    @cached_property
    def _text_index(self) -> pd.Index:
        return pd.Index(self._unique_ids.astype(str))

    def find_rows(self, ids: Array) -> Array:
        """Return the row of each of `ids`, or -1 for an id that the index lacks."""
        ids = _normalize_ids(ids)
        # int64 with uint64 promotes to float64, which would merge large ids.
        if np.result_type(self.ids, ids).kind in "iu":
            positions: Array = self._integer_index.get_indexer(ids)
        else:
            positions = self._text_index.get_indexer(ids.astype(str))
        rows: Array = self._rows[positions]
        return rows


def find_row_indices(ids: Array, required_ids: Array) -> Array:
    """Return the row in `ids` of each of `required_ids`; a missing one raises `KeyError`."""
    rows = IdIndex(ids).find_rows(required_ids)
    if (rows < 0).any():
        raise KeyError(required_ids[rows < 0][0])
    return rows
