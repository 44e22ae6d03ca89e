"""The join of predictions with true redshifts or classes."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from zcast.core.errors import InputError, translate_read_errors
from zcast.core.ids import IdIndex
from zcast.core.sky import RADIANS_PER_ARCSEC, compute_unit_vectors
from zcast.core.types import Array
from zcast.data.dataset import Dataset
from zcast.evaluation.class_metrics import Classifications
from zcast.evaluation.residuals import Residuals
from zcast.pdf.predictions import POINT_ESTIMATE_COLUMN, Predictions, limit_block_size

logger = logging.getLogger(__name__)

MAX_SEPARATION_ARCSEC = 3.0  # allows for positions that are rounded to 0.001 degrees
# Predictions pass positions through without their unit. These are the degrees per unit of ra and
# dec in a table of degrees, of radians, and of hours with degrees.
POSITION_UNITS = ((1.0, 1.0), (180 / np.pi, 180 / np.pi), (15.0, 1.0))
CUTS_ANNOTATION = "passes_cuts"


def iter_joined_blocks(
    blocks: Iterable[Predictions], truth: Dataset
) -> Iterator[tuple[Predictions, Dataset]]:
    """Yield the predictions that have a label in `truth`, in order, with their rows of `truth`.

    The join is by id if both sides have ids, and by row number if neither has. A join by row is
    validated after the last block. Rows of `truth` that fail its cuts count as unlabelled.
    """
    blocks = limit_block_size(blocks)
    first_block = next(blocks)
    is_joined_by_row = _is_joined_by_row(first_block, truth)
    truth = replace(truth, photometry=None, stamps=None, light_curves=None)
    if first_block.target == "class":
        is_labelled = _require_labels(truth.class_index, "classes") >= 0
    else:
        is_labelled = np.isfinite(_require_labels(truth.redshift, "redshifts"))
    is_labelled &= truth.annotations.get(CUTS_ANNOTATION, True)
    # Without ids, `ids` holds row numbers on both sides, so one index serves both joins.
    id_index = IdIndex(truth.ids)
    prediction_count = 0
    displaced_count = 0
    for block in chain([first_block], blocks):
        rows = id_index.find_rows(block.ids)
        prediction_count += block.row_count
        block_rows = np.flatnonzero(rows >= 0)
        if is_joined_by_row:
            displaced_count += _count_displaced_rows(
                block.select_rows(block_rows), truth.select_rows(rows[block_rows])
            )
        block_rows = block_rows[is_labelled[rows[block_rows]]]
        yield block.select_rows(block_rows), truth.select_rows(rows[block_rows])
    if is_joined_by_row:
        _validate_row_join(prediction_count, truth.row_count, displaced_count)


def _require_labels(labels: Array | None, description: str) -> Array:
    if labels is None:
        raise InputError(f"the predictions are of {description}, and the truth has none")
    return labels


def _is_joined_by_row(predictions: Predictions, truth: Dataset) -> bool:
    if truth.has_ids and predictions.id_kind == "row_number":
        raise InputError(
            "the truth has ids, but the predictions have only row numbers; predict again with the "
            "id column named in `columns=`, as in 'id: NAME', or put 'id: null' there to join "
            "this truth by row"
        )
    if not truth.has_ids and predictions.id_kind == "identifier":
        raise InputError(
            "the predictions have ids, but no id column was recognised in the truth; name it in "
            "`columns=`, as in 'id: NAME'"
        )
    return not truth.has_ids


def _count_displaced_rows(predictions: Predictions, truth: Dataset) -> int:
    """Count the rows whose two positions are both known, and too far apart for one object."""
    if predictions.ra is None or predictions.dec is None or truth.ra is None or truth.dec is None:
        return 0
    ra = _parse_angles(predictions.ra, "hourangle")
    dec = _parse_angles(predictions.dec, "deg")
    true_vectors = compute_unit_vectors(truth.ra, truth.dec)
    is_displaced = (np.abs(ra) <= 360) & (np.abs(dec) <= 90) & ((ra != 0) | (dec != 0))
    for ra_unit, dec_unit in POSITION_UNITS:
        offset = compute_unit_vectors(ra_unit * ra, dec_unit * dec) - true_vectors
        is_displaced &= np.linalg.norm(offset, axis=1) > MAX_SEPARATION_ARCSEC * RADIANS_PER_ARCSEC
    return int(is_displaced.sum())


def _parse_angles(values: Array, unit: str) -> Array:
    """Return numbers unchanged, and sexagesimal text in `unit` as degrees; NaN if it is empty."""
    if values.dtype.kind != "U":
        return values
    from astropy.coordinates import Angle  # slow to import

    degrees = np.full(len(values), np.nan)
    with translate_read_errors("the predictions' positions"):
        degrees[values != ""] = Angle(values[values != ""].tolist(), unit).degree
    return degrees


def _validate_row_join(prediction_count: int, truth_count: int, displaced_count: int) -> None:
    prefix = "neither the predictions nor the truth have ids, and they cannot be joined by row"
    fix = "add an id column to both tables, and predict again"
    if prediction_count != truth_count:
        raise InputError(f"{prefix}: they have {prediction_count} and {truth_count} rows; {fix}")
    if displaced_count:
        raise InputError(
            f"{prefix}: the positions of {displaced_count} of {truth_count} rows differ by more "
            f"than {MAX_SEPARATION_ARCSEC:g} arcsec; {fix}"
        )
    logger.warning(
        "neither the predictions nor the truth have ids, so their %d rows are joined by row number",
        truth_count,
    )


def join_redshifts(blocks: Iterable[Predictions], truth: Dataset, estimate: str) -> Residuals:
    """Return the residuals of every prediction that has a true redshift.

    `estimate` is `mean`, `median` or `mode`; or `point` for another tool's estimates.
    """
    parts = [
        _compute_residuals(block, block_truth, estimate)
        for block, block_truth in iter_joined_blocks(blocks, truth)
    ]
    return Residuals.concatenate_rows(parts)


def _compute_residuals(predictions: Predictions, truth: Dataset, estimate: str) -> Residuals:
    redshift = _require_labels(truth.redshift, "redshifts")
    columns = predictions.columns
    if predictions.pdfs is not None:
        residuals = Residuals.from_pdfs(predictions.pdfs.to_grid(), redshift, estimate)
    elif estimate == "point":
        error = columns[POINT_ESTIMATE_COLUMN] - redshift
        residuals = Residuals(redshift=redshift, error=error, mean_error=error)
    else:
        error = columns[f"z_{estimate}"] - redshift
        residuals = Residuals(
            redshift=redshift, error=error, mean_error=columns["z_mean"] - redshift
        )
    return replace(
        residuals,
        ids=predictions.ids,
        fold=predictions.fold,
        flags=predictions.flags,
        delta_mag=predictions.delta_mag,
        odds=columns.get("odds"),
        sigma_model=columns.get("sigma_model"),
        annotations=truth.annotations,
    )


def join_classes(blocks: Iterable[Predictions], truth: Dataset) -> Classifications:
    """Return every prediction that has a true class. Class names match in any letter case."""
    parts = []
    for block, block_truth in iter_joined_blocks(blocks, truth):
        model_index = {name.lower(): index for index, name in enumerate(block.classes)}
        true_classes = truth.metadata.classes or ()
        translation = np.array([model_index.get(name.lower(), -1) for name in true_classes], int)
        parts.append(
            Classifications(
                classes=block.classes,
                probability=block.probability,
                class_index=translation[block_truth.class_index],
                is_selected=block.columns.get("selected"),
                ids=block.ids,
                fold=block.fold,
                flags=block.flags,
                annotations=block_truth.annotations,
            )
        )
    return Classifications.concatenate_rows(parts)
