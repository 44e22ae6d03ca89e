import numpy as np

from zcast.features.variability import compute_mean_magnitudes
from zcast.surveys.stripe82.provider_files import read_stars
from zcast.surveys.stripe82.sample import merge_sources
from zcast.surveys.stripe82.simulated_stars import compute_offsets_from_r, draw_star_curves
from zcast.surveys.stripe82.variability_models import draw_damped_random_walk


def test_damped_random_walk_has_exponential_correlation(rng):
    mjd = np.array([0.0, 50, 300])
    walks = np.array([draw_damped_random_walk(mjd, 200, rng) for _ in range(4000)])
    np.testing.assert_allclose(np.cov(walks.T)[0], np.exp(-mjd / 200), atol=0.05)


def test_offsets_from_r_preserve_colours(paths):
    colours = read_stars(paths["stars"]).colours
    offsets = compute_offsets_from_r(colours)
    np.testing.assert_allclose(-np.diff(offsets), colours)
    assert not offsets[:, 2].any()


def test_stars_have_host_cadence_and_own_colours(paths, sources):
    stars = read_stars(paths["stars"])
    hosts = merge_sources(sources).light_curves
    host_rows, curves = draw_star_curves(stars, hosts, seed=0)
    host_mjd = hosts.select_rows(host_rows).flatten_points().mjd
    np.testing.assert_array_equal(curves.flatten_points().mjd, host_mjd)

    colours = -np.diff(compute_mean_magnitudes(curves))
    assert np.median(np.abs(colours[:, 1] - stars.colours[:, 1])) < 0.03
    errors_and_bands = zip(curves.mag_err, curves.band, strict=True)
    u_errors = [mag_err[band == 0].mean() for mag_err, band in errors_and_bands]
    assert np.corrcoef(stars.colours[:, 0], u_errors)[0, 1] > 0.3
