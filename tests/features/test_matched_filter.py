import numpy as np
import pytest

from sample_data import make_disc_stamps
from zcast.features.matched_filter import measure_matched_photometry


def test_colours_are_unbiased_and_reach_matched_filter_noise(rng):
    stamps = make_disc_stamps(np.tile([1.0, 2.0, 4.0], (600, 1)), rng, size=24)
    matched = measure_matched_photometry(stamps)
    ratio = matched.flux[:, 0] / matched.flux[:, 2]
    noise_limit = 0.01 * np.sqrt(4 * np.pi * 2**2) * np.hypot(1, 1 / 4) / 4
    assert ratio.mean() == pytest.approx(0.25, abs=0.003)
    assert ratio.std() == pytest.approx(noise_limit, rel=0.1)
    quoted_error = np.median(matched.flux_err[:, 0] / matched.flux[:, 2]) * np.hypot(1, 1 / 4)
    assert quoted_error == pytest.approx(ratio.std(), rel=0.12)


def test_extended_band_has_larger_gradient(rng):
    flux = np.full((50, 1), 5.0)
    bands = [make_disc_stamps(flux, rng, size=24, sigma=sigma) for sigma in (2.6, 2, 1.6)]
    matched = measure_matched_photometry(np.concatenate(bands, axis=-1))
    gradient = (matched.gradient / matched.flux).mean(axis=0)
    assert gradient[0] > gradient[1] + 0.1 > gradient[2] + 0.2
