"""From two sides' predictions and the truth to the rows of comparison.csv."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from zcast.config.registry import get_point_estimate
from zcast.core.errors import InputError
from zcast.data.dataset import Dataset
from zcast.evaluation.class_metrics import (
    Classifications,
    compute_class_metrics,
    compute_selection_metrics,
)
from zcast.evaluation.comparison import (
    Difference,
    compare_matches,
    select_shared_objects,
)
from zcast.evaluation.redshift_metrics import compute_bootstrap_metrics
from zcast.evaluation.residuals import Residuals
from zcast.evaluation.scoring import exclude_flagged_objects, limit_resamples
from zcast.evaluation.truth_join import join_classes, join_redshifts
from zcast.pdf.predictions import Predictions

# Each training seed's predictions, as blocks that are read once.
type Repeats = Sequence[Iterable[Predictions]]

COMPARISON_NAME = "comparison.csv"


def compare_predictions(
    baseline: Repeats, variant: Repeats, truth: Dataset, *, resamples: int, seed: int
) -> list[Difference]:
    """Compare redshifts or classes, on the objects that every one of the predictions holds out.

    The join, the excluded objects and each side's point estimate are those of `score_predictions`.
    """
    repeats = _concatenate_sides(baseline, variant)
    if truth.metadata.target == "class":
        objects = [join_classes(blocks, truth) for blocks in repeats]
        return _compare_sides(objects, compute_class_metrics, "test", resamples, seed)
    residuals = [_join_point_estimates(blocks, truth) for blocks in repeats]
    return _compare_sides(residuals, compute_bootstrap_metrics, "test", resamples, seed)


def compare_quasar_selections(
    baseline: Repeats, variant: Repeats, sample: Dataset, *, resamples: int, seed: int
) -> list[Difference]:
    """Compare classifiers of the Stripe 82 `sample`, without its simulated variables."""
    truth = replace(sample, class_index=sample.annotations["label"])
    truth = truth.select_rows(~truth.annotations["simulated"])
    objects = [join_classes(blocks, truth) for blocks in _concatenate_sides(baseline, variant)]
    return _compare_sides(objects, compute_selection_metrics, "real_only", resamples, seed)


def _concatenate_sides(baseline: Repeats, variant: Repeats) -> Repeats:
    if len(baseline) != len(variant):
        raise InputError(
            "the two sides must have one set of predictions per seed, for the same seeds; got "
            f"{len(baseline)} and {len(variant)}"
        )
    return [*baseline, *variant]


def _join_point_estimates(blocks: Iterable[Predictions], truth: Dataset) -> Residuals:
    blocks = iter(blocks)
    first_block = next(blocks)
    estimate = "point" if first_block.is_external else get_point_estimate(first_block.network or "")
    return join_redshifts(chain([first_block], blocks), truth, estimate)


def _compare_sides[M: (Residuals, Classifications)](
    matches: Sequence[M],
    compute_metrics: Callable[[M], Mapping[str, float]],
    sample: str,
    resamples: int,
    seed: int,
) -> list[Difference]:
    """The first half of `matches` is the baseline's."""
    shared = select_shared_objects([exclude_flagged_objects(objects) for objects in matches])
    seed_count = len(shared) // 2
    return compare_matches(
        shared[:seed_count],
        shared[seed_count:],
        compute_metrics,
        sample=sample,
        resamples=limit_resamples(resamples, shared[0].row_count),
        seed=seed,
    )
