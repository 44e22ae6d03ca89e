"""What was unusual about a galaxy's stamp or photometry. Networks never see these flags."""

from enum import IntFlag

from zcast.core.types import Array


class StampFlag(IntFlag):
    NEIGHBOURS = 1  # other sources were replaced with noise
    GAPS = 2  # pixels without data lay on the galaxy itself
    NOISY = 4  # the scaled ACS noise exceeds the survey's, so the errors are too small
    UNDETECTED = 8  # no source at the centre; a circle of the minimum radius was used
    MIN_RADIUS = 16  # the Kron aperture was enlarged to the minimum radius
    TRUNCATED = 32  # the aperture leaves the stamp or covers pixels without data


def count_stamp_flags(flags: Array) -> dict[str, int]:
    """Return the number of objects with each flag, by its lower-case name."""
    return {str(flag.name).lower(): int((flags & flag.value != 0).sum()) for flag in StampFlag}
