"""Columns of an input table that are copied to its predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, override

import numpy as np
import pyarrow as pa

from zcast.core.records import Records
from zcast.core.types import Array


@dataclass(frozen=True, eq=False)
class KeptColumns(Records):
    """The columns as Arrow arrays, which keep nulls, large integers and nested types exactly."""

    table: pa.Table

    @property
    @override
    def row_count(self) -> int:
        return len(self.table)

    @override
    def select_rows(self, rows: Array | slice) -> Self:
        if isinstance(rows, slice):
            return type(self)(self.table[rows])
        return type(self)(self.table.take(np.arange(self.row_count)[rows]))

    @classmethod
    @override
    def concatenate_rows(cls, parts: Sequence[Self]) -> Self:
        tables = [part.table for part in parts]
        return cls(pa.concat_tables(tables, promote_options="permissive"))
