"""The cross-validation folds of the Stripe 82 sample."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from zcast.core.types import Array, Target
from zcast.data.dataset import Dataset
from zcast.data.splits import assign_splits, count_splits, find_split_keys
from zcast.pdf.predictions import Predictions
from zcast.surveys.stripe82.labels import PULSATOR

logger = logging.getLogger(__name__)


def find_fold_keys(sample: Dataset) -> Array:
    """Return the id that determines each object's splits; real ids at one position share one.

    A simulated star has its host's position but is another object, so it keeps its own id.
    """
    is_real = ~sample.annotations["simulated"]
    real = sample.select_rows(is_real)
    keys = sample.ids.copy()
    keys[is_real] = find_split_keys(real.ids, real.ra, real.dec)
    return keys


def make_fold(
    sample: Dataset,
    target: Target,
    *,
    fold_offset: float,
    test: float,
    validation: float,
    calibration: float,
    seed: int,
    unlabelled_test: float | None = None,
) -> Dataset:
    """Return the objects of one fold for `target`, with their splits.

    A class fold has the `classified` objects. A redshift fold has the quasars with a redshift,
    and its test split also has every other object that is not a pulsator, with a NaN label: a
    candidate needs a prediction. `unlabelled_test` replaces `test` for those objects, so that the
    folds cover them even if `test` < 1 / fold count. The other keywords are those of
    `assign_splits`.
    """
    assign_fold_splits = partial(
        assign_splits,
        seed=seed,
        validation=validation,
        calibration=calibration,
        fold_offset=fold_offset,
    )
    keys = find_fold_keys(sample)
    split = assign_fold_splits(keys, test=test)
    if target == "redshift" and unlabelled_test is not None:
        assert sample.redshift is not None
        is_unlabelled = ~np.isfinite(sample.redshift)
        split[is_unlabelled] = assign_fold_splits(keys[is_unlabelled], test=unlabelled_test)
    label = sample.annotations["label"]
    fold = replace(
        sample,
        split=split,
        class_index=label if target == "class" else None,
        metadata=sample.metadata.model_copy(update={"target": target}),
    )
    if target == "class":
        is_selected = sample.annotations["classified"]
    else:
        is_selected = np.isfinite(fold.labels) | ((label != PULSATOR) & (split == "test"))
    logger.info("objects: %s", count_splits(split[is_selected]))
    return fold.select_rows(is_selected)


def merge_folds(folds: Sequence[Predictions]) -> Predictions:
    """Join one model's test predictions, in order of id, with each row's index in `folds`.

    Test fractions above 1 / len(folds) overlap; an object then keeps its first prediction.
    """
    numbered = [replace(fold, fold=np.full(len(fold), index)) for index, fold in enumerate(folds)]
    merged = Predictions.concatenate_rows(numbered)
    return merged.select_rows(np.unique(merged.ids, return_index=True)[1])
