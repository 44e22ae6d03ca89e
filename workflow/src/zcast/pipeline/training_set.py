"""From a user's labelled files to a `Dataset` with splits."""

import logging
from dataclasses import replace

import numpy as np

from zcast.config.sections import SplitsConfig
from zcast.core.errors import InputError, prefix_input_errors
from zcast.core.records import combine_cuts
from zcast.core.types import Array, DataKind, Target
from zcast.data.dataset import Dataset
from zcast.data.observations import Photometry
from zcast.data.splits import (
    assign_splits,
    complete_splits,
    count_splits,
    find_split_keys,
    parse_splits,
)
from zcast.features.matched_filter import estimate_sky_noise
from zcast.readers.inputs import InputSources
from zcast.readers.labels import read_labelled_objects

logger = logging.getLogger(__name__)

MAX_CLASS_COUNT = 100
MAX_REDSHIFT = 20
MAX_FRACTION_AT_ONE_POSITION = 0.5  # above it, the positions are placeholders


def read_training_set(
    sources: InputSources, *, target: Target, data_kind: DataKind, splits: SplitsConfig, seed: int
) -> Dataset:
    """Return the objects that have a label and data, with their splits.

    They are sorted by id, so that the order of the input's rows does not affect a training.
    """
    objects = read_labelled_objects(sources, target, data_kind)
    input_count = objects.row_count
    with prefix_input_errors(sources.table_origin):
        sky_noise = _measure_sky_noise(objects) if objects.stamps else None
        rows = np.flatnonzero(_select_usable_objects(objects, sky_noise))
        rows = rows[objects.ids[rows].astype(str).argsort()]
        is_fallback = objects.annotations.get("has_fallback_label", np.zeros(input_count, bool))
        objects = replace(objects, annotations={}).select_rows(rows)
        split = _assign_splits(objects, splits, seed)
        if is_fallback[rows].any():
            split, is_kept = _restrict_fallback_labels(objects, split, is_fallback[rows])
            objects = objects.select_rows(is_kept)
            rows = rows[is_kept]
        split_counts = count_splits(split)
        logger.info("objects: %s", split_counts)

        objects = _validate_classes(objects) if target == "class" else _validate_redshifts(objects)
        is_train = split == "train"
        updates: dict[str, object] = {"counts": {"read": input_count, "splits": split_counts}}
        if objects.photometry:
            updates["flux_limit"] = _measure_flux_limits(objects.photometry, is_train)
        if sky_noise is not None:
            updates["background"] = tuple(np.nanmedian(sky_noise[rows][is_train], axis=0).tolist())
        if objects.light_curves:
            first_mjd = min(times[0] for times in objects.light_curves.mjd)
            updates["first_mjd"] = float(np.floor(first_mjd))
    return replace(objects, split=split, metadata=objects.metadata.model_copy(update=updates))


def _measure_sky_noise(objects: Dataset) -> Array:
    """Return the noise per pixel, shape (object_count, band_count); NaN without data."""
    pixels = (block.stamps.pixels for block in objects.iter_loaded_blocks() if block.stamps)
    return np.concatenate([estimate_sky_noise(np.moveaxis(block, 3, 1)) for block in pixels])


def _select_usable_objects(objects: Dataset, sky_noise: Array | None) -> Array:
    target = objects.metadata.target
    cuts = {}
    if not (passes_cuts := objects.annotations["passes_cuts"]).all():
        cuts["the cuts"] = passes_cuts
    cuts[f"a {target}"] = objects.labels >= 0 if target == "class" else np.isfinite(objects.labels)
    if (weight := objects.sample_weight) is not None:
        cuts["a positive weight"] = np.isfinite(weight) & (weight > 0)

    if sky_noise is not None:
        data_name = "a stamp with data"
        has_data = np.isfinite(sky_noise).any(axis=1)
    elif objects.light_curves:
        data_name = "a light curve"
        has_data = objects.light_curves.point_counts > 0
    else:
        assert objects.photometry
        data_name = "a usable band"
        has_data = np.isfinite(objects.photometry.flux).any(axis=1)
    if objects.row_count and not has_data.any():
        raise InputError(
            f"no row has {data_name}; check the units, and that the files share their ids"
        )
    return combine_cuts(cuts | {data_name: has_data})


def _assign_splits(objects: Dataset, fractions: SplitsConfig, seed: int) -> Array:
    keys = find_split_keys(objects.ids, objects.ra, objects.dec)
    largest_group = np.unique(keys, return_counts=True)[1].max(initial=0)
    if largest_group > max(MAX_FRACTION_AT_ONE_POSITION * objects.row_count, 1):
        raise InputError(
            f"{largest_group} of {objects.row_count} rows lie at one position, so they cannot be "
            "split; if ra and dec are placeholders, put 'ra: null' in `columns=`"
        )
    if objects.split is None:
        return assign_splits(keys, seed=seed, **fractions.model_dump())
    return complete_splits(keys, objects.split, seed=seed, **fractions.model_dump())


def _restrict_fallback_labels(
    objects: Dataset, split: Array, is_fallback: Array
) -> tuple[Array, Array]:
    """Move the rows with a fallback label to `train`, since they must not calibrate or be scored.

    Return the splits of the rows to keep, and their mask. A row is omitted if it duplicates a
    held-out object, or if the table's own column holds it out.
    """
    keys = find_split_keys(objects.ids, objects.ra, objects.dec)
    is_held_out = np.isin(keys, keys[~is_fallback & (split != "train")])
    if objects.split is not None:
        is_held_out |= parse_splits(objects.split) != "train"
    is_kept = ~(is_fallback & is_held_out)
    logger.info("%d objects with a fallback label are trained on", (is_fallback & is_kept).sum())
    return np.where(is_fallback, "train", split)[is_kept], is_kept


def _validate_redshifts(objects: Dataset) -> Dataset:
    """Return `objects` with their highest redshift in the metadata."""
    highest = float(objects.labels.max())
    if highest > MAX_REDSHIFT:
        raise InputError(
            f"has a redshift of {highest:g}, and the limit is {MAX_REDSHIFT}; if that is a code "
            "for no redshift, list it under 'missing' in `columns=`"
        )
    if np.ptp(objects.labels) == 0:
        raise InputError(f"every redshift is {highest:g}, so there is nothing to learn")
    metadata = objects.metadata.model_copy(update={"highest_redshift": highest})
    return replace(objects, metadata=metadata)


def _validate_classes(objects: Dataset) -> Dataset:
    """Return `objects` without the classes that have no usable object left."""
    present, class_index = np.unique(objects.labels, return_inverse=True)
    if not 2 <= len(present) <= MAX_CLASS_COUNT:
        raise InputError(f"has {len(present)} classes, and needs 2 to {MAX_CLASS_COUNT}")
    classes = tuple((objects.metadata.classes or ())[index] for index in present)
    metadata = objects.metadata.model_copy(update={"classes": classes})
    return replace(objects, class_index=class_index, metadata=metadata)


def _measure_flux_limits(photometry: Photometry, is_train: Array) -> tuple[float, ...]:
    """Return five times each band's median error in the training split."""
    for band, flux in zip(photometry.bands, photometry.flux.T, strict=True):
        if not np.isfinite(flux[is_train]).any():
            raise InputError(
                f"band {band} has no usable value; check its unit, or leave it out in `columns=`"
            )
        logger.info(
            "band %s: missing in %d objects, not detected in %d",
            band,
            np.isnan(flux).sum(),
            (flux <= 0).sum(),
        )
    return tuple((5 * np.nanmedian(photometry.flux_err[is_train], axis=0)).tolist())
