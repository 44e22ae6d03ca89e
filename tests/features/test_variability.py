import numpy as np
import pytest

from network_support import make_light_curves
from zcast.core.errors import InputError
from zcast.data.observations import LightCurvePoints
from zcast.features.light_curve_images import ROW_SHIFTS, make_light_curve_images, shift_images
from zcast.features.variability import compute_variability_features, subsample_visits


def make_points(mjd, band, mag):
    """Return the points of object 0, in order of time."""
    points = LightCurvePoints(
        np.array(mjd),
        np.array(band),
        np.array(mag),
        np.full(len(mjd), 0.02),
        np.zeros(len(mjd), int),
    )
    return points.select_rows(points.mjd.argsort())


@pytest.mark.parametrize("band_delay", [0.001, 1.0])
def test_responses_and_colours_are_recovered_without_simultaneous_bands(rng, band_delay):
    mjd = (np.sort(rng.uniform(55000, 58000, 300))[:, None] + band_delay * np.arange(3)).ravel()
    band = np.tile(np.arange(3), 300)
    response = np.array([1.3, 1.0, 0.7])
    mag = 20 + 0.5 * band + response[band] * 0.3 * np.sin(mjd / 150) + rng.normal(0, 0.02, 900)
    mag[100] += 5
    features = compute_variability_features(make_points(mjd, band, mag), 2, 3)
    measured_response = features.variability[0, :3]
    np.testing.assert_allclose(measured_response / measured_response[1], response, atol=0.12)
    np.testing.assert_allclose(np.diff(-2.5 * np.log10(features.flux[0])), 0.5, atol=0.02)
    assert np.isnan(features.flux[1]).all()
    assert features.variability.shape == (2, 7 * 3 + 9)


def test_subsampling_keeps_whole_visits_and_the_first(rng):
    curves = make_light_curves(50, rng)
    subsample = subsample_visits(curves.flatten_points(), rng)
    assert 0.5 < subsample.row_count / curves.point_counts.sum() < 0.85
    assert set(np.unique(subsample.mjd, return_counts=True)[1]) == {5}
    assert np.isin([mjd[0] for mjd in curves.mjd], subsample.mjd).all()


def test_image_averages_two_days_and_every_shift_keeps_every_point():
    points = make_points([51075.2, 51076.4, 54415.2], [1, 1, 3], [4.0, 6.0, 7.0])
    assert len(ROW_SHIFTS) == 13
    image = make_light_curve_images(
        points, points.mag, object_count=1, band_count=5, first_mjd=51075
    )
    assert image.shape == (1, 1700, 5)
    shifted = shift_images(image.repeat(200, axis=0), np.random.default_rng(0))
    shifts = shifted[:, :, 1].argmax(axis=1) - 15
    assert set(shifts) == set(ROW_SHIFTS)
    for image, shift in zip(shifted, shifts, strict=True):
        assert (image[15 + shift, 1], image[1685 + shift, 3], np.count_nonzero(image)) == (5, 7, 2)


def test_point_outside_image_is_refused():
    points = make_points([59000.0], [0], [20.0])
    with pytest.raises(InputError, match=r"MJD 51075 to 54421.*at 59000"):
        make_light_curve_images(points, points.mag, object_count=1, band_count=5, first_mjd=51075)
