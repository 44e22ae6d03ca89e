"""The galaxy mock against real survey files. These tests skip without them."""

import numpy as np
import pytest
import sep
from astropy.io import fits
from astropy.stats import mad_std
from astropy.table import Table
from photutils.segmentation import detect_sources
from scipy.ndimage import gaussian_filter

from support import CAMERA, EXTRACTOR, GALAXIES
from zcast.config.galaxies import GalaxiesConfig
from zcast.imaging.apertures import scale_to_kron_aperture, sum_aperture
from zcast.imaging.flags import StampFlag
from zcast.imaging.resampling import rebin_image
from zcast.imaging.segmentation import Ellipse
from zcast.readers.expressions import find_column_names
from zcast.sed.curves import read_curve, read_curves
from zcast.surveys.csst.camera import Camera
from zcast.surveys.csst.footprint import assign_tiles, list_tiles
from zcast.surveys.csst.galsim import iter_stamp_images, read_stamp_index


def test_kron_fluxes_match_source_extractor(data_directory):
    directory = data_directory / "acs/sep_reference"
    image = fits.getdata(directory / "image.fits").astype("f4")
    reference = Table.read(directory / "image.cat", format="ascii.sextractor")
    background = sep.Background(image)
    image -= background.back()
    sources = sep.extract(image, 1.5 * background.globalrms, deblend_cont=1.0)
    assert len(sources) == len(reference) == 65
    ratios = []
    for source in sources:
        ellipse = Ellipse.from_detection(source)
        aperture = scale_to_kron_aperture(image, ellipse, multiplier=2.5, min_radius=0.0)
        distance = np.hypot(
            reference["X_IMAGE"] - 1 - aperture.x, reference["Y_IMAGE"] - 1 - aperture.y
        )
        expected_flux = reference["FLUX_AUTO"][distance.argmin()]
        ratios.append(sum_aperture(image, aperture).total / expected_flux)
    assert np.sum(np.abs(np.array(ratios) - 1) < 5e-4) >= 64


def test_simulated_passbands_have_the_real_gain(data_directory):
    passbands = read_curves(data_directory / name for name in GALAXIES.survey.passband_files)
    real_camera = Camera.from_survey(GALAXIES.survey, passbands)
    np.testing.assert_allclose(CAMERA.gain, real_camera.gain, rtol=0.01)


def test_each_real_tile_owns_all_but_its_overlaps(data_directory):
    tiles = Table.read(data_directory / "acs/tiles/cosmos_hst_tiles.ecsv")
    grid = GALAXIES.mosaic.grid
    assert list_tiles(grid) == tiles["tilename"].tolist()
    margin = 0.7 * 480 * 0.03 / 3600
    for ra in (tiles["ra_min"] + margin, tiles["ra_max"] - margin):
        for dec in (tiles["dec_min"] + margin, tiles["dec_max"] - margin):
            assert assign_tiles(grid, np.array(ra), np.array(dec)).tolist() == list_tiles(grid)


@pytest.mark.parametrize("catalog_name", ["cosmos2015", "cosmos2015_full"])
def test_cosmos2015_map_names_real_columns(data_directory, catalog_name):
    real_names = (data_directory / "cosmos/cosmos2015_v1.1_column_names.txt").read_text().split()
    catalog = GalaxiesConfig(catalog=catalog_name).catalog
    names = {name for band in catalog.bands.values() for name in (band.value, band.error)}
    names |= {catalog.id, catalog.ra, catalog.dec, catalog.redshift, catalog.offset, catalog.ebv}
    names |= find_column_names(catalog.cuts)
    assert names <= set(real_names)


def test_cosmos2015_extinction_follows_milky_way_law_at_each_curve(data_directory):
    """The tolerance, 0.003 mag at COSMOS's E(B-V) in the optical, detects a mismatched curve."""
    law = read_curve(data_directory / "lephare-data/ext/MW_seaton.dat")
    for name, band in GalaxiesConfig(catalog="cosmos2015_full").catalog.bands.items():
        wavelength, throughput = read_curve(data_directory / band.curve)
        integral = np.trapezoid(throughput * np.interp(wavelength, *law), wavelength)
        expected = integral / np.trapezoid(throughput, wavelength)
        assert band.extinction == pytest.approx(expected, abs=0.17, rel=0.07), name


@pytest.mark.slow
def test_real_stamps_keep_their_catalog_flux_within_two_kron_radii(data_directory, rng):
    path = data_directory / "acs/galsim_cosmos_23.5/real_galaxy_catalog_23.5_example.fits"
    index = read_stamp_index([path])
    expected_magnitude = fits.getdata(path)["MAG"]
    offsets = []
    for row, image in iter_stamp_images(index):
        flux = EXTRACTOR.extract_morphology(image, index.noise[row], None, 0.03, rng).flux
        offsets.append(25.936 - 2.5 * np.log10(flux) - expected_magnitude[row])
    assert len(offsets) == 100
    assert 0 < np.median(offsets) < 0.2


def count_segments(image, noise):
    """Count the separate regions that photutils detects well above `noise`."""
    return detect_sources(gaussian_filter(image, 1.5), noise, 12).n_labels


@pytest.mark.parametrize("name", ["Cut_HST.fits", "Cut_HST1.fits"])
def test_real_blends_lose_their_neighbours(data_directory, rng, name):
    image = fits.getdata(data_directory / "acs/cosmos_cutouts" / name).astype("f4")
    morphology = EXTRACTOR.extract_morphology(image, mad_std(image), 100, 0.03, rng)
    blended, _ = rebin_image(image, 100, 2.5)
    assert morphology.flags & StampFlag.NEIGHBOURS
    assert count_segments(blended, morphology.noise) > 1
    assert count_segments(morphology.image, morphology.noise) == 1
    assert morphology.image.max() == pytest.approx(blended[35:65, 35:65].max())
