"""The paired comparison of two models, each trained with one or more seeds."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import stdtr

from zcast.core.errors import InputError, translate_read_errors
from zcast.core.ids import IdIndex, find_row_indices
from zcast.core.rng import make_rng
from zcast.core.types import Array
from zcast.evaluation.class_metrics import Classifications
from zcast.evaluation.intervals import compute_interval
from zcast.evaluation.residuals import Residuals

logger = logging.getLogger(__name__)

type Verdict = Literal["better", "worse", "unclear", ""]

SIGNIFICANCE_LEVEL = 0.05
ROUNDING_TOLERANCE = 1e-6  # relative; PDFs are stored in float32
# Prefixes of the metrics' names. The others, such as `bias` and `coverage68`, have a target value.
MINIMIZED_METRICS = ("nmad", "outliers", "mae", "rms", "cde_loss", "crps", "log_loss")
MAXIMIZED_METRICS = (
    "within_",
    "accuracy",
    "draw_accuracy",
    "recall",
    "precision",
    "pulsator_recall",
)


@dataclass(frozen=True, kw_only=True)
class Difference:
    """One metric of two models on the same objects. docs/variants.md defines each field."""

    metric: str
    baseline_value: float
    variant_value: float
    difference: float
    low: float
    high: float
    baseline_scatter: float
    variant_scatter: float
    seed_error: float
    p_value: float
    verdict: Verdict
    object_count: int
    seed_count: int


def select_shared_objects[M: (Residuals, Classifications)](matches: Sequence[M]) -> list[M]:
    """Return each of `matches` with only the objects that all of them have, in one order."""
    ids = [np.asarray(objects.ids) for objects in matches]
    shared_ids = ids[0]
    for other_ids in ids[1:]:
        shared_ids = shared_ids[IdIndex(other_ids).find_rows(shared_ids) >= 0]
    if not len(shared_ids):
        raise InputError(
            "the predictions have no held-out object in common; predict the same table with every "
            "model, and check that the ids match"
        )
    if any(len(other_ids) != len(shared_ids) for other_ids in ids):
        logger.warning(
            "the predictions hold out up to %d objects; only the %d that all of them do are scored",
            max(map(len, ids)),
            len(shared_ids),
        )
    return [
        objects.select_rows(find_row_indices(object_ids, shared_ids))
        for objects, object_ids in zip(matches, ids, strict=True)
    ]


def compare_matches[M: (Residuals, Classifications)](
    baseline: Sequence[M],
    variant: Sequence[M],
    compute_metrics: Callable[[M], Mapping[str, float]],
    *,
    sample: str,
    resamples: int,
    seed: int,
) -> list[Difference]:
    """Return the difference, variant minus baseline, in each metric that both sides have.

    Parameters
    ----------
    baseline, variant
        One entry per training seed, in the same order. All hold the same objects in the same order.
    sample, resamples, seed
        Determine the bootstrap's resamples, which are those of `score_samples`.
    """
    matches: list[M] = [objects.drop_copied_columns() for objects in chain(baseline, variant)]
    object_count = matches[0].row_count
    measured = [compute_metrics(objects) for objects in matches]
    names = [name for name in measured[0] if all(name in metrics for metrics in measured)]

    def stack_metrics(results: Iterable[Mapping[str, float]]) -> Array:
        """Return shape (2, seed_count, metric_count), with the baseline first."""
        values = [[metrics[name] for name in names] for metrics in results]
        return np.reshape(values, (2, len(baseline), len(names)))

    rng = make_rng(seed, "bootstrap", sample)
    resampled = np.empty((resamples, len(names)))
    for index in range(resamples):
        rows = rng.integers(object_count, size=object_count)
        values = stack_metrics(compute_metrics(objects.select_rows(rows)) for objects in matches)
        resampled[index] = np.mean(values[1] - values[0], axis=0)
    values = stack_metrics(measured)
    return [
        _summarize_metric(name, values[..., index], resampled[:, index], object_count)
        for index, name in enumerate(names)
    ]


def _summarize_metric(
    metric: str, values: Array, resampled_differences: Array, object_count: int
) -> Difference:
    """`values` has shape (2, seed_count), with the baseline first."""
    baseline, variant = values
    seed_count = len(baseline)
    difference = float(np.mean(variant - baseline))
    low, high = compute_interval(difference, resampled_differences)
    # Pairing by seed stays valid where the sides share weights, as under another calibration.
    seed_error = _compute_scatter(variant - baseline) / seed_count**0.5
    object_error = _compute_scatter(resampled_differences[np.isfinite(resampled_differences)])
    p_value = compute_p_value(difference, object_error, seed_error, seed_count)
    if np.allclose(variant, baseline, rtol=ROUNDING_TOLERANCE, atol=0):
        p_value = 1.0
    return Difference(
        metric=metric,
        baseline_value=float(baseline.mean()),
        variant_value=float(variant.mean()),
        difference=difference,
        low=low,
        high=high,
        baseline_scatter=_compute_scatter(baseline),
        variant_scatter=_compute_scatter(variant),
        seed_error=seed_error,
        p_value=p_value,
        verdict=select_verdict(metric, difference, p_value),
        object_count=object_count,
        seed_count=seed_count,
    )


def _compute_scatter(values: Array) -> float:
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan


def compute_p_value(
    difference: float, object_error: float, seed_error: float, seed_count: int
) -> float:
    """Return the two-sided p-value of `difference`, given its two independent standard errors.

    Few seeds determine `seed_error` poorly, so the test is Student's, with the degrees of freedom
    of Welch and Satterthwaite. With one seed, `seed_error` is ignored.
    """
    seed_variance = seed_error**2 if seed_count > 1 else 0.0
    variance = object_error**2 + seed_variance
    if variance == 0:
        return float(difference == 0)
    seed_fraction = seed_variance / variance
    degrees_of_freedom = (seed_count - 1) / seed_fraction**2 if seed_fraction else np.inf
    return float(2 * stdtr(degrees_of_freedom, -abs(difference) / variance**0.5))


def select_verdict(metric: str, difference: float, p_value: float) -> Verdict:
    """Return whether the variant improves `metric`; empty if neither direction is better."""
    if not metric.startswith(MINIMIZED_METRICS + MAXIMIZED_METRICS):
        return ""
    if not p_value < SIGNIFICANCE_LEVEL:
        return "unclear"
    return "better" if (difference > 0) == metric.startswith(MAXIMIZED_METRICS) else "worse"


def make_comparison_frame(
    differences: Iterable[Difference],
    *,
    task: str,
    sample: str,
    baseline: str,
    variant: str,
    data_kind: str,
) -> pd.DataFrame:
    """Return the rows of comparison.csv. `baseline` and `variant` are the two sides' names."""
    labels = {"task": task, "sample": sample, "baseline": baseline, "variant": variant}
    columns = [*labels, *(field.name for field in fields(Difference))]
    table = pd.DataFrame([labels | asdict(row) for row in differences], columns=columns)
    table = table.rename(columns={"object_count": "n", "seed_count": "seeds"})
    return table.assign(data_kind=data_kind)


def read_comparison(path: Path) -> pd.DataFrame:
    """Read a comparison.csv, in which an empty number is NaN."""
    with translate_read_errors(path):
        table = pd.read_csv(path, dtype={"variant": str}, keep_default_na=False, na_values=[""])
    return table.assign(verdict=table["verdict"].astype("str").fillna(""))
