"""Detection of the source at the centre of a cut-out, and masking of every other source."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import numpy as np
import sep
from scipy.ndimage import binary_dilation

from zcast.core.types import Array
from zcast.imaging.flags import StampFlag

DETECTION_KERNEL = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1]).astype(np.float32)
DETECTION_THRESHOLD = 1.5  # pixel sigmas; about 3 sigma in drizzled noise once smoothed
MIN_AREA = 15  # pixels
DEBLEND_CONTRAST = 0.03  # the fraction of a blend's flux that makes a peak a separate source
MASK_SCALE = 4.0  # a neighbour is masked out to this many times its second-moment ellipse
SEARCH_RADIUS = 10  # pixels from the cut-out's centre within which the source must be detected
MIN_PIXEL_STACK = 300_000  # SEP's default limit on pixels above the threshold
MAX_PIXEL_STACK = 4_000_000
SUB_OBJECT_LIMIT = 16384


@dataclass(frozen=True)
class Ellipse:
    """The centre and semi-axes `a` >= `b` in pixels, and the position angle in radians."""

    x: float
    y: float
    a: float
    b: float
    theta: float

    @classmethod
    def from_detection(cls, source: np.void) -> Self:
        """Return the second-moment ellipse of one of SEP's detections."""
        # SEP refuses the angle that it measures when single precision rounds it past pi/2.
        theta = min(max(float(source["theta"]), -np.pi / 2), np.pi / 2)
        x, y, a, b = (float(source[name]) for name in "xyab")
        return cls(x, y, a, b, theta)


@dataclass(frozen=True, eq=False)
class IsolatedSource:
    image: Array  # NaN where there is a neighbour or no data
    ellipse: Ellipse  # of the source's second moments
    flags: int


def find_central_segment(segments: Array, search_radius: int) -> int:
    """Return the label nearest the centre, or 0 if none is within `search_radius` pixels."""
    y, x = (max(size // 2 - search_radius, 0) for size in segments.shape)
    window = segments[y : segments.shape[0] - y, x : segments.shape[1] - x]
    rows, columns = np.nonzero(window)
    if not len(rows):
        return 0
    distance = np.hypot(rows - (window.shape[0] - 1) / 2, columns - (window.shape[1] - 1) / 2)
    return int(window[rows, columns][distance.argmin()])


def isolate_source(image: Array, noise: float) -> IsolatedSource | None:
    """Mask all but the central source of a sky-subtracted `image`, with `noise` per pixel.

    NaN marks a pixel without data. Return None if there is no source at the centre.
    """
    is_gap = ~np.isfinite(image)
    with _raise_sep_limits(image.size):
        sources, segments = sep.extract(
            np.where(is_gap, 0, image).astype(np.float32, order="C"),
            DETECTION_THRESHOLD * noise,
            minarea=MIN_AREA,
            filter_kernel=DETECTION_KERNEL,
            deblend_cont=DEBLEND_CONTRAST,
            segmentation_map=True,
        )
    label = find_central_segment(segments, SEARCH_RADIUS)
    if not label:
        return None
    is_source = segments == label
    is_neighbour = segments > 0
    for detection in np.delete(sources, label - 1):
        other = Ellipse.from_detection(detection)
        sep.mask_ellipse(
            is_neighbour, other.x, other.y, other.a, other.b, other.theta, r=MASK_SCALE
        )
    is_neighbour &= ~is_source
    flags = StampFlag(0)
    if is_neighbour.any():
        flags |= StampFlag.NEIGHBOURS
    if is_gap.any() and (is_gap & binary_dilation(is_source)).any():
        flags |= StampFlag.GAPS
    ellipse = Ellipse.from_detection(sources[label - 1])
    return IsolatedSource(np.where(is_neighbour, np.nan, image), ellipse, int(flags))


@contextmanager
def _raise_sep_limits(pixel_count: int) -> Iterator[None]:
    """Fit SEP's process-wide limits to a large cut-out, and restore the caller's afterwards."""
    pixel_stack = sep.get_extract_pixstack()
    sub_object_limit = sep.get_sub_object_limit()
    sep.set_extract_pixstack(min(max(pixel_count + 1, MIN_PIXEL_STACK), MAX_PIXEL_STACK))
    sep.set_sub_object_limit(SUB_OBJECT_LIMIT)
    try:
        yield
    finally:
        sep.set_extract_pixstack(pixel_stack)
        sep.set_sub_object_limit(sub_object_limit)
