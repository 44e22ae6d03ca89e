"""Warnings about one object's prediction, and the check of a whole catalogue's."""

import logging
from collections import Counter
from enum import IntFlag

from zcast.core.errors import InputError
from zcast.core.types import Array

logger = logging.getLogger(__name__)

MAX_OUT_OF_RANGE_FRACTION = 0.9
MIN_VALIDATED_COUNT = 10  # a smaller catalogue is never refused for its flags


class PredictionFlag(IntFlag):
    OFF_GRID = 1  # most of the probability lay below z = 0 or above the grid
    FLAT = 2  # the prediction was unusable, so the PDF is flat
    MISSING_BAND = 4  # a band was not observed, or had no usable value
    OUT_OF_RANGE = 8  # the brightness, a colour or the noise is outside the training set's range
    NO_DATA = 16  # no usable band, stamp or light curve: the estimates are NaN
    SEEN = 32  # the model was trained, validated or calibrated on this object


def has_flag(flags: Array, flag: PredictionFlag) -> Array:
    """Return the mask of objects whose `flags` include `flag`."""
    return flags & flag.value != 0


def count_flags(flags: Array) -> Counter[str]:
    """Count the objects with each flag, by its lower-case name, and all of them as `objects`.

    The counts of consecutive blocks can be added.
    """
    counts = {str(flag.name).lower(): int(has_flag(flags, flag).sum()) for flag in PredictionFlag}
    return Counter(objects=len(flags), **counts)


def describe_flag_counts(counts: Counter[str]) -> str:
    """Return text such as "3 missing_band, 1 no_data" for the result of `count_flags`."""
    names = [str(flag.name).lower() for flag in PredictionFlag]
    return ", ".join(f"{counts[name]} {name}" for name in names if counts[name]) or "none"


def validate_flag_counts(counts: Counter[str]) -> None:
    """Log a whole catalogue's `count_flags`, and refuse one that the model does not apply to."""
    usable_count = counts["objects"] - counts["no_data"]
    if counts["objects"] >= MIN_VALIDATED_COUNT and not usable_count:
        raise InputError("no object has usable data; check the units and the ids")
    if (
        usable_count >= MIN_VALIDATED_COUNT
        and counts["out_of_range"] > MAX_OUT_OF_RANGE_FRACTION * usable_count
    ):
        raise InputError(
            f"{counts['out_of_range']} of {usable_count} objects lie outside the model's training "
            "magnitudes, colours or errors; check the units, and give them in `columns=`"
        )
    logger.info("%d objects; flagged: %s", counts["objects"], describe_flag_counts(counts))
