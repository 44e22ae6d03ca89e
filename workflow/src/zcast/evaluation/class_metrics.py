"""Metrics of class probabilities, and of a selection by a threshold on them."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from zcast.core.errors import InputError
from zcast.core.records import Records
from zcast.core.types import Array, Columns
from zcast.evaluation.intervals import Proportion, compute_proportion

RECALLS = (0.90, 0.97)
MIN_PROBABILITY = 1e-12  # keeps log_loss finite
COUNT_TOLERANCE = 1e-9  # recall * count may lie just above the integer that it stands for


@dataclass(frozen=True, eq=False, kw_only=True)
class Classifications(Records):
    """One row per scored object.

    Attributes
    ----------
    classes, probability
        The model's classes, and their probabilities, shape (object_count, len(classes)).
    class_index
        The true class's index in `classes`, or -1 for a class that the model lacks.
    is_selected
        Whether the object passed a selection threshold, if one was applied.
    ids, fold, flags
        Copied from the predictions, where they have them.
    annotations
        Copied from the truth, such as the mask `simulated`.
    """

    classes: tuple[str, ...]
    probability: Array
    class_index: Array
    is_selected: Array | None = None
    ids: Array | None = None
    fold: Array | None = None
    flags: Array | None = None
    annotations: Columns = field(default_factory=dict)

    @property
    def predicted_index(self) -> Array:
        return self.probability.argmax(axis=1)

    def drop_copied_columns(self) -> Self:
        """Return only what the class metrics use, which is quicker to resample."""
        return type(self)(
            classes=self.classes,
            probability=self.probability,
            class_index=self.class_index,
            is_selected=self.is_selected,
        )


def find_recall_threshold(probability: Array, recall: float) -> float:
    """Return the highest threshold that a fraction `recall`, or more, of `probability` reach.

    `probability` holds the values of the true members of the class alone.
    """
    if not len(probability):
        raise InputError("there is no quasar to set a threshold with")
    selected_count = int(np.ceil(recall * len(probability) - COUNT_TOLERANCE))
    return float(np.sort(probability)[::-1][selected_count - 1])


def compute_precision_at_recall(probability: Array, is_member: Array, recall: float) -> Proportion:
    """Return the precision at `find_recall_threshold`, or NaN if the class has no member.

    Objects that tie with the threshold are all selected.
    """
    return _compute_precisions(probability, is_member, (recall,))[recall]


def _compute_precisions(
    probability: Array, is_member: Array, recalls: tuple[float, ...] = RECALLS
) -> dict[float, Proportion]:
    from sklearn.metrics import precision_recall_curve  # slow to import

    if not is_member.any():
        return dict.fromkeys(recalls, Proportion(np.nan, 0))
    # scikit-learn computes in the scores' dtype, and float32 would round a recall of 0.9 down.
    probability = probability.astype(float)
    curve_precision, curve_recall, thresholds = precision_recall_curve(is_member, probability)
    tolerance = COUNT_TOLERANCE / is_member.sum()
    precisions = {}
    for recall in recalls:
        index = np.flatnonzero(curve_recall >= recall - tolerance)[-1]
        selected_count = int((probability >= thresholds[index]).sum())
        precisions[recall] = Proportion(curve_precision[index], selected_count)
    return precisions


def compute_class_metrics(objects: Classifications) -> dict[str, float]:
    """Return accuracy, log loss, and each class's recall and precision at `RECALLS`.

    An object of a class that the model lacks counts as misclassified.
    """
    true_index = objects.class_index
    predicted_index = objects.predicted_index
    true_class_probability = objects.probability[np.arange(objects.row_count), true_index]
    true_class_probability = np.where(true_index < 0, 0, true_class_probability)
    metrics = {
        "accuracy": compute_proportion(predicted_index == true_index),
        "log_loss": float(-np.log(true_class_probability.clip(MIN_PROBABILITY)).mean()),
    }
    for index, name in enumerate(objects.classes):
        is_member = true_index == index
        metrics[f"recall_{name}"] = compute_proportion(predicted_index[is_member] == index)
        precisions = _compute_precisions(objects.probability[:, index], is_member)
        for recall, precision in precisions.items():
            metrics[f"precision_at_{recall:.2f}_{name}"] = precision
    return metrics


def compute_selection_metrics(objects: Classifications) -> dict[str, float]:
    """Return the metrics of a quasar selection among classes that include `pulsator`."""
    if objects.is_selected is None:
        raise ValueError("is_selected is None: the predictions have no column 'selected'")
    quasar_index = objects.classes.index("quasar")
    is_quasar = objects.class_index == quasar_index
    is_pulsator = objects.class_index == objects.classes.index("pulsator")
    is_correct = objects.predicted_index == objects.class_index
    precisions = _compute_precisions(objects.probability[:, quasar_index], is_quasar)
    return {
        **{f"precision_at_{recall:.2f}": precision for recall, precision in precisions.items()},
        "base_rate": compute_proportion(is_quasar),
        "precision": compute_proportion(is_quasar[objects.is_selected]),
        "recall": compute_proportion(objects.is_selected[is_quasar]),
        "pulsator_recall": compute_proportion(is_correct[is_pulsator]),
        "accuracy": compute_proportion(is_correct),
    }
