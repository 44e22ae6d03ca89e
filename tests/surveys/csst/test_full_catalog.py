"""The map of all COSMOS2015 bands, on the stand-in catalogue."""

import numpy as np
import pytest

from support import GALAXIES, LIBRARY
from zcast.config.base import WORKFLOW_ROOT
from zcast.config.run import load_run_config
from zcast.readers.mock_catalog import read_mock_catalog
from zcast.sed.photometry import ForwardModel, fit_templates
from zcast.surveys.synthetic.cosmos_catalogs import draw_cosmos2015_catalog, draw_sources
from zcast.surveys.synthetic.cosmos_curves import make_passband
from zcast.surveys.synthetic.cosmos_files import write_table
from zcast.workflow.sources import read_source_table


@pytest.fixture(scope="module")
def galaxies():
    values = {"run": "a", "simulate": {}, "galaxies": {"catalog": "cosmos2015_full"}}
    return load_run_config(values).galaxies


def test_full_map_extends_broad_band_map(galaxies):
    broad_bands = {name: galaxies.catalog.bands[name] for name in GALAXIES.catalog.bands}
    assert galaxies.catalog.model_copy(update={"bands": broad_bands}) == GALAXIES.catalog


def test_every_curve_has_a_checksum(galaxies):
    table = read_source_table(WORKFLOW_ROOT / "resources/sources.tsv")
    assert all(table[name].sha256 for name in galaxies.catalog_passband_files)


def test_fit_of_all_bands_recovers_true_fluxes(galaxies, rng, tmp_path):
    grid = galaxies.mosaic.grid
    passbands = [make_passband(name) for name in galaxies.catalog_passband_files]
    sources = draw_sources(200, grid, LIBRARY, [*passbands, make_passband("F814W")], rng)
    path = tmp_path / "catalog.fits"
    write_table(path, draw_cosmos2015_catalog(sources, grid, galaxies.catalog, rng))
    catalog = read_mock_catalog([path], galaxies.catalog)

    forward_model = ForwardModel(LIBRARY, passbands, catalog.redshift.max())
    fits = fit_templates(
        forward_model, catalog.redshift, catalog.flux, catalog.flux_err, error_floor=0
    )
    assert np.median(fits.bands_used) >= 31
    assert np.median(fits.chi2 / fits.bands_used) == pytest.approx(1, abs=0.15)
    fitted_flux = fits.scale[:, None] * forward_model.compute_fluxes(catalog.redshift, fits.model)
    true_flux = sources.flux[catalog.ids.astype(int) - 1, :-1]
    np.testing.assert_allclose(fitted_flux.sum(axis=0), true_flux.sum(axis=0), rtol=0.02)
