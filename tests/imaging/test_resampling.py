import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zcast.imaging.resampling import rebin_image


def test_rebinning_equals_splitting_2x2_and_summing_5x5(rng):
    image = rng.random((20, 20))
    expected = np.kron(image, np.full((2, 2), 0.25)).reshape(8, 5, 8, 5).sum(axis=(1, 3))
    np.testing.assert_allclose(rebin_image(image, 8, 2.5)[0], expected)


@given(st.integers(1, 30), st.integers(1, 30), st.floats(0.5, 6))
def test_rebinning_conserves_flux_and_area(height, width, pixel_ratio):
    image = np.random.default_rng(height).random((height, width))
    image[0, 0] = np.nan
    binned, coverage = rebin_image(image, 64, pixel_ratio)
    assert binned.sum() == pytest.approx(np.nansum(image))
    assert coverage.sum() * pixel_ratio**2 == pytest.approx(image.size - 1)
