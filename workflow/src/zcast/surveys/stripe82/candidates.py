"""The selection of quasars by probability, and the catalogue of unlabelled candidates."""

import logging
from dataclasses import replace

import numpy as np

from zcast.core.ids import find_row_indices
from zcast.core.types import Array, Columns
from zcast.data.dataset import Dataset
from zcast.data.observations import Observations
from zcast.evaluation.class_metrics import find_recall_threshold
from zcast.pdf.predictions import Predictions
from zcast.surveys.stripe82.labels import CLASSES, OTHER, QUASAR

logger = logging.getLogger(__name__)


def select_quasars(
    fold: Dataset, calibration_probability: Array, test_probability: Array, *, recall: float
) -> Predictions:
    """Return a class fold's test predictions, with the columns `threshold` and `selected`.

    The threshold on `p_quasar` is the highest that keeps `recall` of the calibration quasars.
    Each probability array has shape (object_count, len(CLASSES)), in the order of its split.
    """
    is_quasar = fold.select_splits("calibration").labels == QUASAR
    threshold = find_recall_threshold(calibration_probability[is_quasar, QUASAR], recall)
    logger.info(
        "p_quasar >= %.4f recalls %g of %d calibration quasars", threshold, recall, is_quasar.sum()
    )
    test_objects = Observations(ids=fold.select_splits("test").ids)
    predictions = Predictions.from_probabilities(test_objects, test_probability, CLASSES)
    selection = {
        "threshold": np.full(len(predictions), threshold),
        "selected": test_probability[:, QUASAR] >= threshold,
    }
    return replace(predictions, columns=predictions.columns | selection)


def list_candidates(
    sample: Dataset, classes: Predictions, redshifts: Predictions, dr14_ids: Array
) -> Columns:
    """Return the columns of candidates.parquet: the selected `other` objects, most probable first.

    Parameters
    ----------
    sample
        The whole labelled sample.
    classes, redshifts
        A classifier's and a redshift model's predictions, merged over folds.
    dr14_ids
        The quasars that DR14 confirmed. They are among the candidates only in a blind test, since
        they are otherwise labelled as quasars.
    """
    label = sample.annotations["label"][find_row_indices(sample.ids, classes.ids)]
    candidates = classes.select_rows(classes.columns["selected"] & (label == OTHER))
    candidates = candidates.select_rows(np.argsort(-candidates.columns["p_quasar"], kind="stable"))
    objects = sample.select_rows(find_row_indices(sample.ids, candidates.ids))
    estimates = redshifts.select_rows(find_row_indices(redshifts.ids, candidates.ids))

    is_simulated = objects.annotations["simulated"]
    # A simulated curve only borrows a real star's id, so that id's spectrum does not apply to it.
    is_confirmed = np.isin(objects.ids, dr14_ids) & ~is_simulated
    logger.info(
        "%d candidates: %d simulated, %d confirmed by DR14",
        objects.row_count,
        is_simulated.sum(),
        is_confirmed.sum(),
    )
    assert objects.ra is not None and objects.dec is not None
    return {
        "id": objects.ids,
        "ra": objects.ra,
        "dec": objects.dec,
        "p_quasar": candidates.columns["p_quasar"],
        "threshold": candidates.columns["threshold"],
        "simulated": is_simulated,
        **estimates.to_columns(),
        "dr14_quasar": is_confirmed,
    }
