import numpy as np
import pytest

from network_support import make_photometry
from zcast.features.augmentation import (
    add_flux_noise,
    apply_mixup,
    augment_photometry,
    augment_stamps,
)
from zcast.features.colours import fit_colour_scaling


def test_flux_noise_scales_with_errors(rng):
    photometry = make_photometry(np.ones((5000, 2)), [0.1, 3.0])
    noisy = add_flux_noise(photometry, rng, flux_noise=1.0)
    np.testing.assert_allclose(noisy.flux.std(axis=0), [0.1, 3.0], 0.04)
    assert (photometry.flux == 1).all()


def test_stamps_take_eight_orientations_with_bands_aligned(rng):
    stamp = np.arange(4.0).reshape(2, 2, 1) + np.array([0, 10])
    augmented = augment_stamps(np.tile(stamp, (200, 1, 1, 1)), [1, 1], rng, pixel_noise=0)
    expected = {np.rot90(image, k).tobytes() for image in (stamp, stamp[::-1]) for k in range(4)}
    assert {image.tobytes() for image in augmented} == expected


def test_pixel_noise_scales_with_background(rng):
    noisy = augment_stamps(np.zeros((200, 8, 8, 2), "f4"), [1.0, 4.0], rng, pixel_noise=0.5)
    np.testing.assert_allclose(noisy.std(axis=(0, 1, 2)), [0.5, 2.0], 0.02)


def test_mixup_keeps_noise_and_never_mixes_classes(rng):
    photometry = make_photometry(rng.normal(1000, 1, (400, 30)), 1.0)
    labels = np.arange(400, dtype="f4") // 3
    mixed, mixed_labels = apply_mixup(
        photometry, labels, fit_colour_scaling(photometry), rng, max_fraction=0.5, are_classes=True
    )
    np.testing.assert_array_equal(mixed_labels, labels)
    assert np.mean(mixed.flux != photometry.flux) > 0.9
    assert mixed.flux.std() == pytest.approx(1, abs=0.06)


def test_band_dropout_removes_flux_and_error_together(rng):
    photometry = make_photometry(np.ones((5000, 6)), 0.1)
    augmented = augment_photometry(
        photometry, rng, flux_noise=0, band_dropout=0.2, degraded_fraction=0
    )
    np.testing.assert_array_equal(np.isnan(augmented.flux), np.isnan(augmented.flux_err))
    assert np.isnan(augmented.flux).sum(axis=1).mean() == pytest.approx(0.2 * 1.5, rel=0.1)
