"""A glibc setting that avoids page faults in loops over large arrays."""

import ctypes

M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3
MMAP_THRESHOLD_BYTES = 2**28


def retain_freed_memory() -> None:
    """Make glibc reuse large freed blocks instead of returning them to the system.

    The setting is process-wide, so only zcast's own processes call this: the command and the
    workflow's steps, never the library.
    """
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_TRIM_THRESHOLD, 4 * MMAP_THRESHOLD_BYTES)
        mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES)
