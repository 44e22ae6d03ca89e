"""Which objects train, validate, calibrate and test a model."""

import logging

import numpy as np

from zcast.core.errors import InputError
from zcast.core.rng import derive_seed
from zcast.core.sky import group_positions
from zcast.core.types import Array, Split

logger = logging.getLogger(__name__)

SPLITS: tuple[Split, ...] = ("train", "validation", "calibration", "test")
MIN_SPLIT_SIZE = 10
DUPLICATE_RADIUS_ARCSEC = 0.5  # rows this close together are one object


def find_split_keys(ids: Array, ra: Array | None, dec: Array | None) -> Array:
    """Return the id that determines each row's split: the lowest, as text, at its position.

    One object listed under several ids then lies in one split. `ra` and `dec` are in degrees;
    without them, each row is keyed by its own id.
    """
    if ra is None or dec is None:
        return ids
    order = ids.astype(str).argsort()
    first_rows = group_positions(ra[order], dec[order], radius=DUPLICATE_RADIUS_ARCSEC)
    keys = np.empty_like(ids)
    keys[order] = ids[order][first_rows]
    if duplicate_count := int((keys != ids).sum()):
        logger.info(
            "%d rows lie within %g arcsec of another, and share its split",
            duplicate_count,
            DUPLICATE_RADIUS_ARCSEC,
        )
    return keys


def assign_splits(
    keys: Array,
    *,
    seed: int,
    test: float,
    validation: float,
    calibration: float,
    fold_offset: float = 0.0,
) -> Array:
    """Return a split name for each of `keys`, from a hash of that key and `seed` alone.

    An object therefore keeps its split whatever else is selected or reordered.

    Parameters
    ----------
    keys
        Object ids, or the result of `find_split_keys`.
    test
        The expected fraction of objects in the test split.
    validation, calibration
        The expected fractions of the remaining objects.
    fold_offset
        Added, modulo 1, to each hash in [0, 1). With `test` = 1 / n, the offsets k / n for
        k < n test each object exactly once.
    """
    hashes = np.array([derive_seed(seed, "split", key) / 2**64 for key in keys.tolist()], float)
    edges = (1 - test) * np.array([1 - validation - calibration, 1 - calibration, 1])
    splits: Array = np.array(SPLITS)[np.searchsorted(edges, (hashes + fold_offset) % 1)]
    return splits


def parse_splits(column: Array) -> Array:
    """Validate a catalogue's own split column, in any letter case, and return it in lower case."""
    splits = np.strings.lower(column.astype(str))
    if unknown := sorted(set(splits.tolist()) - set(SPLITS)):
        raise InputError(f"the split column holds {unknown[0]!r}; use only {', '.join(SPLITS)}")
    return splits


def merge_duplicate_splits(keys: Array, splits: Array) -> Array:
    """Move all rows of one key to the earliest of their splits, so that none is both fitted and
    held out."""
    rank = (splits[:, None] == np.array(SPLITS)).argmax(axis=1)
    _, group = np.unique(keys, return_inverse=True)
    group_rank = np.full(len(keys), len(SPLITS))
    np.minimum.at(group_rank, group, rank)
    if moved_count := int((group_rank[group] != rank).sum()):
        logger.warning(
            "%d rows leave their split to join another row at the same position", moved_count
        )
    return np.array(SPLITS)[group_rank[group]]


def complete_splits(keys: Array, column: Array, *, seed: int, **fractions: float) -> Array:
    """Return the splits of `column`, drawing any split that it never names from its `train` rows.

    `keys` and `fractions` are those of `assign_splits`.
    """
    splits = merge_duplicate_splits(keys, parse_splits(column))
    fractions = {name: 0.0 if name in splits else value for name, value in fractions.items()}
    return np.where(splits == "train", assign_splits(keys, seed=seed, **fractions), splits)


def count_splits(splits: Array) -> dict[str, int]:
    """Return each split's object count, refusing any below `MIN_SPLIT_SIZE`."""
    counts: dict[str, int] = {name: int((splits == name).sum()) for name in SPLITS}
    if min(counts.values()) < MIN_SPLIT_SIZE:
        raise InputError(f"every split needs {MIN_SPLIT_SIZE} usable objects; got {counts}")
    return counts
