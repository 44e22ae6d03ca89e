import numpy as np
import pytest
from astropy.io import fits
from photutils.profiles import CurveOfGrowth

from support import EXTRACTOR, GALAXIES, convert_to_counts, make_acs_cutout
from zcast.core.errors import InputError
from zcast.imaging.flags import StampFlag
from zcast.imaging.resampling import rebin_image
from zcast.imaging.segmentation import isolate_source
from zcast.surveys.csst.borrowing import (
    choose_donor,
    collect_donors,
    measure_donor,
    partition_donors,
    resample_donor,
)
from zcast.surveys.csst.galsim import StampIndex, iter_stamp_images
from zcast.surveys.synthetic.cosmos_images import ACS_NOISE


def test_stamp_is_fifteen_semi_major_axes_wide():
    assert [EXTRACTOR.compute_size(axis) for axis in (0.01, 0.25, 99.0)] == [16, 50, 256]


def test_bright_neighbour_is_replaced_with_noise(rng):
    cutout = make_acs_cutout(rng, (23, 0.25, 0), (21.5, 0.2, 1.8), size=200)
    morphology = EXTRACTOR.extract_morphology(cutout, ACS_NOISE, 80, 0.03, rng)
    assert morphology.flags == StampFlag.NEIGHBOURS
    assert morphology.flux == pytest.approx(0.9 * convert_to_counts(23), rel=0.12)
    neighbour_region = morphology.image[34:46, 58:70]
    assert abs(neighbour_region.mean()) < 0.3 * morphology.noise
    assert neighbour_region.std() == pytest.approx(morphology.noise, rel=0.2)


def test_empty_centre_gives_no_morphology(rng):
    cutout = make_acs_cutout(rng, (22, 0.1, 1.4))
    assert EXTRACTOR.extract_morphology(cutout, ACS_NOISE, 48, 0.03, rng) is None


def test_gap_is_filled_and_flagged(rng):
    cutout = make_acs_cutout(rng, (22, 0.3, 0))
    cutout[:, 68:] = np.nan
    morphology = EXTRACTOR.extract_morphology(cutout, ACS_NOISE, 48, 0.03, rng)
    assert morphology.flags & StampFlag.GAPS
    assert np.isfinite(morphology.image).all()


def test_binned_noise_is_twice_that_of_independent_pixels(rng):
    binned, _ = rebin_image(make_acs_cutout(rng, size=2000), 800, 2.5)
    block_sums = binned.reshape(40, 20, 40, 20).sum(axis=(1, 3))
    binned_noise = EXTRACTOR.compute_binned_noise(ACS_NOISE, 2.5)
    assert block_sums.std() / 20 == pytest.approx(binned_noise, rel=0.06)
    assert binned_noise / (2.5 * ACS_NOISE) == pytest.approx(2, rel=0.03)


def make_donor(rng, magnitude, number=0):
    source = isolate_source(make_acs_cutout(rng, (magnitude, 0.4, 0), size=160), ACS_NOISE)
    return measure_donor(
        source, number, noise=ACS_NOISE, pixel_scale=0.03, psf_fwhm=GALAXIES.stamps.psf_fwhm
    )


def test_resampled_donor_keeps_its_flux_and_has_the_requested_size(rng):
    donor = make_donor(rng, 19)
    assert donor.half_light * 0.03 == pytest.approx(0.4, rel=0.05)
    radii = []
    for half_light in (0.2, 0.6):
        image = resample_donor(donor, half_light, EXTRACTOR, rng).image
        assert image.sum() == pytest.approx(convert_to_counts(19), rel=0.03)
        growth = CurveOfGrowth(image, [(len(image) - 1) / 2] * 2, np.arange(0.5, 14, 0.25))
        radii.append(0.075 * growth.calc_radius_at_ee(image.sum() / 2))
    assert radii == pytest.approx(np.sqrt(0.7) * np.array([0.2, 0.6]), rel=0.12)


def test_only_bright_enough_donors_are_chosen(rng):
    pool = [make_donor(rng, magnitude, number=magnitude) for magnitude in (20, 21, 23)]
    relative_noise = EXTRACTOR.compute_binned_noise(ACS_NOISE, 2.5) / convert_to_counts(22)

    def draw_numbers(max_noise):
        return {choose_donor(pool, 0.4, max_noise, EXTRACTOR, rng).number for _ in range(40)}

    assert draw_numbers(relative_noise) == {20, 21}
    assert draw_numbers(relative_noise / 100) == {20}


def test_donor_pools_are_disjoint(rng):
    pools = partition_donors([make_donor(rng, 20 + number / 4, number) for number in range(8)])
    numbers = {name: [donor.number for donor in pool] for name, pool in pools.items()}
    assert numbers == {"train": [0, 3, 4, 7], "test": [1, 5], "tuning": [2, 6]}


def write_stamp_index(path, rng, hdus, ra):
    """Write four discs to HDUs 1 to 4, and return an index of `hdus` at `ra`."""
    images = [fits.ImageHDU(make_acs_cutout(rng, (21, 0.3, 0))) for _ in range(4)]
    fits.HDUList([fits.PrimaryHDU(), *images]).writeto(path)
    count = len(hdus)
    return StampIndex(
        ra=np.array(ra, float),
        dec=np.zeros(count),
        pixel_scale=np.full(count, 0.03),
        noise=np.full(count, ACS_NOISE),
        file=np.full(count, str(path)),
        hdu=np.array(hdus),
    )


def test_too_few_distinct_donors_are_refused(tmp_path, rng):
    index = write_stamp_index(tmp_path / "images.fits", rng, [1, 2, 3, 4], [1, 2, 3, 3])
    with pytest.raises(InputError, match="only 3 stamps"):
        list(collect_donors(index, radius=0.5, psf_fwhm=0.095))


@pytest.mark.parametrize("hdu", [0, 5])
def test_hdu_without_image_is_refused(tmp_path, rng, hdu):
    index = write_stamp_index(tmp_path / "images.fits", rng, [hdu], [1])
    with pytest.raises(InputError, match=r"images\.fits"):
        list(iter_stamp_images(index))
