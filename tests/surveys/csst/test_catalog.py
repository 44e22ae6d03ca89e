from dataclasses import replace

import numpy as np
import pytest
from astropy.coordinates import SkyCoord

from support import GALAXIES, LIBRARY, write_eazy_run
from zcast.config.galaxies import CutsConfig
from zcast.config.sections import SplitsConfig
from zcast.core.errors import InputError
from zcast.core.provenance import Provenance
from zcast.data.store import read_metadata
from zcast.readers.mock_catalog import MockCatalog
from zcast.sed.curves import Curve, write_curve
from zcast.sed.library import write_library
from zcast.surveys.csst.borrowing import find_distinct_positions
from zcast.surveys.csst.catalog import match_catalog, read_catalog, select_galaxies, split_galaxies
from zcast.surveys.csst.mosaic import read_mosaic_sources
from zcast.surveys.csst.seds import select_magnitudes
from zcast.workflow.steps import ingest_eazy


def make_catalog(ra, dec):
    flux = np.ones((len(ra), 5))
    return MockCatalog(
        ids=np.arange(len(ra)), redshift=np.ones(len(ra)), flux=flux, flux_err=flux, ra=ra, dec=dec
    )


def test_matches_agree_with_astropy_across_ra_zero(rng):
    catalog = make_catalog(rng.uniform(-0.1, 0.1, 500) % 360, rng.uniform(60, 60.1, 500))
    ra = (catalog.ra + rng.normal(0, 1e-4, 500))[::-1]
    dec = (catalog.dec + rng.normal(0, 1e-4, 500))[::-1]
    nearest, distance, _ = SkyCoord(catalog.ra, catalog.dec, unit="deg").match_to_catalog_sky(
        SkyCoord(ra, dec, unit="deg")
    )
    rows, source_rows = match_catalog(catalog, ra, dec, radius=0.5)
    np.testing.assert_array_equal(rows, np.flatnonzero(distance.arcsec < 0.5))
    np.testing.assert_array_equal(source_rows, nearest[rows])


def test_duplicate_source_is_matched_once():
    single = (np.array([150.0]), np.array([2.0]))
    duplicate = (np.array([150.00005, 150.00001]), np.array([2.0, 2.0]))
    np.testing.assert_equal(
        match_catalog(make_catalog(*single), *duplicate, radius=0.5), [[0], [1]]
    )
    np.testing.assert_equal(
        match_catalog(make_catalog(*duplicate), *single, radius=0.5), [[1], [0]]
    )
    assert find_distinct_positions(*duplicate, radius=0.5).tolist() == [True, False]


def test_match_without_pairs_or_positions_is_refused():
    catalog = make_catalog(np.array([150.0]), np.array([2.0]))
    with pytest.raises(InputError, match=r"within 0\.5 arcsec"):
        match_catalog(catalog, catalog.ra + 1, catalog.dec, radius=0.5)
    with pytest.raises(InputError, match="no positions"):
        match_catalog(replace(catalog, ra=None, dec=None), catalog.ra, catalog.dec, radius=0.5)


def test_cuts_remove_unusable_galaxies():
    catalog = make_catalog(np.array([150.1, 150.1, 150.1, np.nan, 10.0]), np.full(5, 2.2))
    catalog.redshift[1] = 4.5
    catalog.flux[2, 0] = np.nan
    assert select_galaxies(catalog, CutsConfig()).ids.tolist() == [0]
    assert select_galaxies(catalog, CutsConfig(field=None)).ids.tolist() == [0, 4]
    with pytest.raises(InputError, match="no galaxy"):
        select_galaxies(catalog, CutsConfig(min_bands=6))


def test_ids_at_one_position_share_a_split(rng):
    ra = np.tile(rng.uniform(150, 151, 200), 2) + rng.normal(0, 1e-5, 400)
    splits = split_galaxies(make_catalog(ra, np.full(400, 2.0)), SplitsConfig(), seed=0)
    assert len(set(splits)) == 4
    np.testing.assert_array_equal(splits[:200], splits[200:])


def test_split_column_replaces_the_random_split():
    catalog = replace(make_catalog(np.ones(2), np.ones(2)), split=np.array(["Test", "train"]))
    assert split_galaxies(catalog, SplitsConfig(), seed=0).tolist() == ["test", "train"]


def test_magnitudes_far_out_of_range_suggest_the_unit(rng):
    with pytest.raises(InputError, match="unit"):
        select_magnitudes(rng.normal(23.5, 1, 1000) + 7.5, (17, 26))


def test_every_missing_source_column_is_named(tmp_path):
    (tmp_path / "acs.txt").write_text("ra dec mu_class\n150 2 1\n")
    with pytest.raises(InputError, match="no column a_image, clean, unique"):
        read_mosaic_sources(tmp_path / "acs.txt", GALAXIES.mosaic.columns)


def test_ingest_eazy_matches_closed_form(tmp_path):
    """Template 0 is flat in f_nu and template 1 in f_lambda; the passbands are top hats."""
    wavelength = np.geomspace(500, 20000, 4000)
    f_lambda = [(5500 / wavelength) ** 2, np.ones(4000)]
    coefficients = np.array([[2.0, 0.0], [1.0, 1.0], [0.0, 3.0], [1.0, 1.0], [5.0, 7.0]])
    redshift = np.array([0.5, -1.0, 1.5, 2.5, 0.9])  # a failed fit, and one above the range
    runs = [
        *write_eazy_run(tmp_path / "a.v4", wavelength, f_lambda, coefficients[:4], redshift[:4]),
        *write_eazy_run(tmp_path / "b.v4", wavelength, f_lambda, coefficients[4:], redshift[4:]),
    ]
    band_edges = np.array([[4000.0, 5000.0], [7000.0, 9000.0]])
    passbands = [tmp_path / "g.fil", tmp_path / "i.fil"]
    for path, edges in zip(passbands, band_edges, strict=True):
        write_curve(path, Curve(edges, np.ones(2)))
    provenance = Provenance(step="test")
    write_library(tmp_path / "library.h5", LIBRARY, provenance)

    ingest_eazy.main(
        runs,
        tmp_path / "library.h5",
        passbands,
        tmp_path / "catalog.h5",
        bands=["g", "i"],
        cuts=CutsConfig(field=None, redshift_range=(0.02, 2.0), min_bands=2),
        error_fraction=0.05,
        error_floor=0.01,
        provenance=provenance,
    )

    catalog = read_catalog(tmp_path / "catalog.h5")
    assert catalog.ids.tolist() == ["a.v4:1", "a.v4:3", "b.v4:1"]
    assert catalog.redshift.tolist() == [0.5, 1.5, 0.9]
    assert read_metadata(tmp_path / "catalog.h5", "catalog") == {"bands": ["g", "i"]}
    low, high = band_edges.T
    mean_squared_wavelength = (high**2 - low**2) / 2 / np.log(high / low)
    power_law_flux = mean_squared_wavelength / (5500 * (1 + catalog.redshift[:, None])) ** 2
    flat, power_law = coefficients[[0, 2, 4]].T[..., None]
    expected = 10 ** (-0.4 * (25 - 23.9)) * (flat + power_law * power_law_flux)
    np.testing.assert_allclose(catalog.flux, expected, rtol=1e-4)
    np.testing.assert_allclose(catalog.flux_err, np.hypot(0.05 * expected, 0.01), rtol=1e-4)
