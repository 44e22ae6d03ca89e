"""From predictions and the truth to rows of metrics.csv, for the API and for the workflow."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from zcast.config.registry import get_point_estimate
from zcast.core.errors import InputError
from zcast.data.dataset import Dataset
from zcast.evaluation.class_metrics import (
    Classifications,
    compute_class_metrics,
    compute_selection_metrics,
)
from zcast.evaluation.intervals import Score, score_samples
from zcast.evaluation.metric_records import MetricRecord
from zcast.evaluation.redshift_metrics import (
    compute_bootstrap_metrics,
    compute_mean_bias,
    compute_redshift_metrics,
    get_metric_estimate,
)
from zcast.evaluation.residuals import Residuals
from zcast.evaluation.samples import (
    Samples,
    add_shared_fold_samples,
    assign_tomographic_bins,
    make_bin_samples,
    make_quartile_samples,
)
from zcast.evaluation.truth_join import join_classes, join_redshifts
from zcast.pdf.flags import PredictionFlag, has_flag
from zcast.pdf.predictions import Predictions

logger = logging.getLogger(__name__)

MAX_BOOTSTRAP_ROWS = 2 * 10**7  # a larger catalogue gets fewer resamples
MIN_RESAMPLES = 20
MAX_BIN_RESAMPLES = 200
EXCLUSION_REASONS = {
    PredictionFlag.SEEN: "were used to make the model",
    PredictionFlag.NO_DATA: "had no usable data",
}


@dataclass(frozen=True)
class Evaluation[M: (Residuals, Classifications)]:
    """The scored objects with their true values, and their rows of metrics.csv."""

    matches: M
    records: list[MetricRecord]


def score_predictions(
    blocks: Iterable[Predictions],
    truth: Dataset,
    *,
    resamples: int,
    seed: int,
    with_quartiles: bool = True,
    with_bins: bool = False,
    estimate: str | None = None,
) -> Evaluation[Residuals] | Evaluation[Classifications]:
    """Score redshifts or classes, leaving out objects that are flagged `SEEN` or `NO_DATA`.

    Parameters
    ----------
    blocks
        One or more blocks of predictions. Without PDFs, only point estimates are scored.
    truth
        Labels, joined by `truth_join.iter_joined_blocks`, and the records' `data_kind`.
    resamples, seed
        Of the bootstrap. `resamples` is reduced for a catalogue beyond `MAX_BOOTSTRAP_ROWS`.
    with_quartiles
        Also score redshifts in quartiles of magnitude and of the point estimate.
    with_bins
        Also score them in fixed bins of magnitude and of true redshift.
    estimate
        The point estimate to score; by default the network's.
    """
    blocks = iter(blocks)
    first_block = next(blocks)
    blocks = chain([first_block], blocks)
    model = first_block.network or "model"

    if first_block.target == "class":
        objects = exclude_flagged_objects(join_classes(blocks, truth))
        scores = score_samples(
            objects.drop_copied_columns(),
            {"test": np.ones(objects.row_count, bool)},
            compute_class_metrics,
            resamples=limit_resamples(resamples, objects.row_count),
            seed=seed,
        )
        return Evaluation(objects, _label_scores(scores, "class", model, "probability", truth))

    estimate = "point" if first_block.is_external else estimate or get_point_estimate(model)
    residuals = exclude_flagged_objects(join_redshifts(blocks, truth, estimate))
    if not residuals.has_pdfs:
        logger.info("the predictions have no PDFs, so only their point estimates are scored")
    samples = {"test": np.ones(residuals.row_count, bool)}
    if with_quartiles:
        samples |= make_quartile_samples(residuals)
    resamples = limit_resamples(resamples, residuals.row_count)
    scores = _score_residuals(residuals, samples, resamples, seed)
    if with_bins:
        bins = make_bin_samples(residuals)
        scores += _score_residuals(residuals, bins, min(resamples, MAX_BIN_RESAMPLES), seed)
    return Evaluation(residuals, _label_scores(scores, "redshift", model, estimate, truth))


def score_survey_redshifts(
    blocks: Iterable[Predictions],
    truth: Dataset,
    *,
    task: str,
    model: str,
    estimate: str,
    subset: str,
    shared_fold_count: int | None = None,
    resamples: int,
    seed: int,
) -> Evaluation[Residuals]:
    """Score one of a survey's models, on quartiles and tomographic bins too.

    No flagged object is left out, so that all the survey's models are compared on one sample.

    Parameters
    ----------
    task, model
        The records' labels.
    estimate
        The point estimate to score: `mean` or `median`.
    subset
        The annotation of `truth` that masks the sample to compare with the paper.
    shared_fold_count
        The number of folds that every model predicts, if some models predict fewer than all.
    """
    truth = replace(truth, annotations={subset: truth.annotations[subset]})
    residuals = join_redshifts(blocks, truth, estimate)
    samples = {"test": np.ones(residuals.row_count, bool), subset: residuals.annotations[subset]}
    samples = add_shared_fold_samples(samples, residuals.fold, shared_fold_count)
    samples |= make_quartile_samples(residuals)
    scores = _score_residuals(residuals, samples, resamples, seed)
    scores += score_samples(
        residuals.drop_copied_columns(),
        {f"bin_{n}": mask for n, mask in enumerate(assign_tomographic_bins(residuals), 1)},
        lambda members: {"mean_bias": compute_mean_bias(members)},
        resamples=resamples,
        seed=seed,
    )
    return Evaluation(residuals, _label_scores(scores, task, model, estimate, truth))


def score_quasar_selection(
    blocks: Iterable[Predictions],
    truth: Dataset,
    *,
    model: str,
    shared_fold_count: int | None = None,
    resamples: int,
    seed: int,
) -> Evaluation[Classifications]:
    """Score a classifier's column `selected`, without and with the simulated variables.

    The annotation `simulated` of `truth` masks those, and the sample `part_simulated` has the
    `data_kind` `simulated`. The other parameters are those of `score_survey_redshifts`.
    """
    objects = join_classes(blocks, truth)
    is_simulated = objects.annotations["simulated"]
    samples = {
        "real_only": ~is_simulated,
        "part_simulated": np.full(objects.row_count, is_simulated.any()),
    }
    samples = add_shared_fold_samples(samples, objects.fold, shared_fold_count)
    scores = score_samples(
        objects.drop_copied_columns(),
        samples,
        compute_selection_metrics,
        resamples=resamples,
        seed=seed,
    )
    records = [
        record if record.sample.startswith("real_only") else replace(record, data_kind="simulated")
        for record in _label_scores(scores, "quasar_class", model, "probability", truth)
    ]
    return Evaluation(objects, records)


def exclude_flagged_objects[M: (Residuals, Classifications)](matches: M) -> M:
    for flag, reason in EXCLUSION_REASONS.items():
        if matches.flags is not None and (is_excluded := has_flag(matches.flags, flag)).any():
            logger.warning("%d objects %s, and are not scored", is_excluded.sum(), reason)
            matches = matches.select_rows(~is_excluded)
    if not matches.row_count:
        raise InputError("no held-out object has a true value; check that the ids match")
    logger.info("scoring %d objects", matches.row_count)
    return matches


def limit_resamples(resamples: int, object_count: int) -> int:
    return min(resamples, max(MAX_BOOTSTRAP_ROWS // object_count, MIN_RESAMPLES))


def _score_residuals(
    residuals: Residuals, samples: Samples, resamples: int, seed: int
) -> list[Score]:
    return score_samples(
        residuals.drop_copied_columns(),
        samples,
        compute_redshift_metrics,
        resamples=resamples,
        seed=seed,
        compute_resampled_metrics=compute_bootstrap_metrics,
    )


def _label_scores(
    scores: list[Score], task: str, model: str, estimate: str, truth: Dataset
) -> list[MetricRecord]:
    return [
        MetricRecord.from_score(
            score,
            task=task,
            model=model,
            estimate=get_metric_estimate(score.metric, estimate),
            data_kind=truth.metadata.data_kind,
        )
        for score in scores
    ]
