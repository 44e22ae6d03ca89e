import numpy as np
import pytest
import sep
from photutils.aperture import EllipticalAperture

from support import make_acs_cutout
from zcast.imaging.apertures import sum_aperture
from zcast.imaging.flags import StampFlag
from zcast.imaging.segmentation import Ellipse, isolate_source
from zcast.surveys.synthetic.cosmos_images import ACS_NOISE


def test_aperture_sum_matches_photutils(rng):
    image = rng.random((40, 40))
    mask = EllipticalAperture((19.3, 20.6), 7.2, 3.1, theta=-0.7).to_mask(method="center")
    result = sum_aperture(image, Ellipse(19.3, 20.6, 7.2, 3.1, -0.7))
    assert result.total == pytest.approx(mask.get_values(image).sum(), 1e-6)
    assert result.pixel_count == pytest.approx(mask.data.sum())
    assert result.flags == 0


def test_aperture_with_missing_pixels_is_flagged():
    image = np.ones((20, 20), ">f8")
    assert sum_aperture(image, Ellipse(1, 10, 4, 4, 0)).flags == StampFlag.TRUNCATED
    image[10, 10] = np.nan
    result = sum_aperture(image[:, ::-1], Ellipse(10, 10, 4, 4, 0))
    assert np.isfinite(result.total)
    assert result.flags == StampFlag.TRUNCATED


def test_angle_rounded_past_right_angle_is_accepted():
    detection = {"x": 9, "y": 9, "a": 3, "b": 2, "theta": np.float32(np.pi / 2)}
    assert sum_aperture(np.ones((20, 20)), Ellipse.from_detection(detection)).total > 0


def test_segmentation_restores_sep_limits(rng):
    limits = (sep.get_extract_pixstack(), sep.get_sub_object_limit())
    assert isolate_source(make_acs_cutout(rng, (22, 0.3, 0), size=560), ACS_NOISE) is not None
    assert (sep.get_extract_pixstack(), sep.get_sub_object_limit()) == limits
