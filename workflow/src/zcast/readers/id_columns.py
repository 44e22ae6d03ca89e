"""Finding a table's id column, and checking that its ids are unique."""

import logging
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from zcast.core.duplicates import find_repeated_id
from zcast.core.errors import InputError
from zcast.core.types import Array
from zcast.readers.column_names import (
    ID_SPELLINGS,
    find_role_column,
    is_recognized_name,
    normalize_name,
)
from zcast.readers.tables import TableReader

logger = logging.getLogger(__name__)

ID_LIKE_PATTERN = re.compile(
    r"ids?$|^id[_\d]|(^|_)(name|number|identifier|designation)$|objname$"
    r"|^(seq|object|obj|source|galaxy|target)$"
)
NON_ID_PATTERN = re.compile(r"band|filter|centroid|valid|^$|^unnamed|^_*index(_level_\d__)?$")
MIN_DISTINCT_FRACTION = 0.5  # at or below it, a column labels fields or tiles rather than objects


@dataclass(frozen=True)
class IdSummary:
    row_count: int
    dtype: np.dtype


def find_id_column(
    table: TableReader, names: Collection[str], partner_names: Collection[str] = ()
) -> str | None:
    """Return the id among the columns `names`, of a table that has one row per object.

    Without a recognised spelling, the candidates are the columns that are filled like an id, and
    are either named like one or among `partner_names`, the columns of a file to be joined. A
    single candidate is used, and several are refused.
    """
    if id_name := find_role_column(names, "id", ID_SPELLINGS):
        return id_name
    candidates = [
        name
        for name in names
        if (name in partner_names or ID_LIKE_PATTERN.search(normalize_name(name)))
        and not (is_recognized_name(name) or NON_ID_PATTERN.search(name))
        and _has_id_values(next(table.iter_chunks(text=[name]))[name])
    ]
    if len(candidates) > 1:
        raise InputError(
            f"columns {' and '.join(candidates)} could each be the id; choose one in `columns=`, "
            f"as in 'id: {candidates[0]}', or put 'id: null' there to number the rows"
        )
    if not candidates:
        return None
    logger.info("%s: column %s looks like an id, and is used as one", table.origin, candidates[0])
    return candidates[0]


def _has_id_values(text: Array) -> bool:
    """Return whether the values are mostly distinct, and are not real-valued measurements."""
    numbers = pd.to_numeric(pd.Series(text), errors="coerce")
    has_fractions = (numbers % 1 > 0).any()
    distinct_count = len(set(text.tolist()) - {""})
    is_distinct = distinct_count > MIN_DISTINCT_FRACTION * len(text) or not len(text)
    return is_distinct and not has_fractions


def summarize_ids(table: TableReader, name: str) -> IdSummary:
    """Count the rows and find one dtype for the ids of every chunk, refusing a repeated id.

    Memory does not grow with the number of rows.
    """

    def iter_ids() -> Iterator[Array]:
        return (chunk[name] for chunk in table.iter_chunks(identifiers=[name]))

    chunk_summaries = [IdSummary(len(ids), ids.dtype) for ids in iter_ids()]
    dtypes = [chunk.dtype for chunk in chunk_summaries if chunk.row_count]
    dtype = np.result_type(*dtypes or [chunk_summaries[0].dtype])
    repeated_id = find_repeated_id(lambda: (ids.astype(dtype) for ids in iter_ids()))
    if repeated_id is not None:
        raise InputError(
            f"id {repeated_id} occurs more than once in column '{name}'; remove the repeats, name "
            "a unique column as 'id' in `columns=`, or put 'id: null' there to number the rows"
        )
    return IdSummary(sum(chunk.row_count for chunk in chunk_summaries), dtype)
