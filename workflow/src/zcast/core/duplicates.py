"""Finding a repeated id among any number of rows, in memory that hardly grows with it."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain

import numpy as np
import pandas as pd

from zcast.core.types import Array

MAX_HASHES_IN_MEMORY = 2**21
BUCKET_BITS = 6  # further hashes are divided among 2**BUCKET_BITS temporary files
MAX_CANDIDATE_COUNT = 1000


def find_repeated_id(open_chunks: Callable[[], Iterable[Array]]) -> object | None:
    """Return an id that occurs twice in the chunks, which have one dtype, or None.

    `open_chunks` is called again only if two 64-bit hashes are equal, to compare their ids.
    """
    for hashes in _iter_buckets(map(_hash_ids, open_chunks())):
        hashes.sort()
        candidates = hashes[1:][hashes[1:] == hashes[:-1]][:MAX_CANDIDATE_COUNT]
        if len(candidates):
            matches = [ids[np.isin(_hash_ids(ids), candidates)] for ids in open_chunks()]
            index = pd.Index(np.concatenate(matches))
            if index.has_duplicates:
                return index[index.duplicated()][0]
    return None


def _hash_ids(ids: Array) -> Array:
    values = ids.astype(object) if ids.dtype.kind == "U" else ids
    return pd.util.hash_array(values, categorize=False)


def _iter_buckets(chunks: Iterator[Array]) -> Iterator[Array]:
    """Yield all hashes, in arrays such that equal hashes are in the same one."""
    buffered = [np.zeros(0, np.uint64)]
    buffered_count = 0
    for chunk in chunks:
        buffered.append(chunk)
        buffered_count += len(chunk)
        if buffered_count > MAX_HASHES_IN_MEMORY:
            break
    else:
        yield np.concatenate(buffered)
        return
    boundaries = np.arange(1, 2**BUCKET_BITS, dtype=np.uint64) << np.uint64(64 - BUCKET_BITS)
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(2**BUCKET_BITS)]
        for chunk in chain(buffered, chunks):
            chunk.sort()
            parts = np.split(chunk, chunk.searchsorted(boundaries))
            for file, part in zip(files, parts, strict=True):
                file.write(part.tobytes())
        for file in files:
            file.seek(0)
            yield np.fromfile(file, np.uint64)
