"""Survey files: recognition, the choice of photometry, and extinction."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from astropy.table import Table

import zcast
from manual import ROOT, get_code_blocks, run_script, write_yaml_examples
from reader_support import (
    FLUX_MODEL,
    assert_same_photometry,
    get_suggested_map,
    read_labelled,
    read_observations,
    rename_bands,
)
from sample_data import BANDS, convert_to_fluxes, make_catalog, write_hats_catalog
from zcast.config.base import read_yaml
from zcast.config.galaxies import SurveyConfig
from zcast.config.survey_layouts import load_built_in_layouts, load_survey_layout
from zcast.core.errors import InputError
from zcast.readers.measurements import convert_measurements

LAYOUTS = load_built_in_layouts()
NAMINGS = [(name, columns) for name, layout in LAYOUTS.items() for columns in layout.photometry]
STORED_MODEL = ROOT / "tests/stored/format1/models/flux_net"


@pytest.fixture
def table():
    return make_catalog(60, seed=1)


@pytest.fixture
def expected(table):
    return read_observations(table)


def add_extinction(table, coefficients):
    ebv = np.linspace(0.01, 0.2, len(table))
    dimmed = {f"mag_{b}": table[f"mag_{b}"] + coefficients.get(b, 0) * ebv for b in BANDS}
    return table.assign(ebv=ebv, **dimmed)


def make_rubin_table(table, kind="gaap1p0"):
    rubin = rename_bands(convert_to_fluxes(table, 1000), f"{{}}_{kind}Flux", f"{{}}_{kind}FluxErr")
    names = {"id": "objectId", "ra": "coord_ra", "dec": "coord_dec"}
    return rubin.rename(columns=names).assign(x=1.5, xErr=0.1, y=2.5, yErr=0.1)


def make_sdss_table(table):
    """Return the columns of the manual's CasJobs query, and the uncorrected magnitudes."""
    reddened = add_extinction(table, LAYOUTS["sdss"].extinction)
    sdss = rename_bands(table, "dered_{}", "modelMagErr_{}")
    sdss = sdss.assign(**{f"modelMag_{band}": reddened[f"mag_{band}"] for band in BANDS})
    sdss = sdss.assign(extinction_r=2.285 * reddened["ebv"], zErr=1e-4, zWarning=0)
    return sdss.rename(columns={"id": "bestObjID", "redshift": "z"})


def make_legacy_table(table):
    fluxes = convert_to_fluxes(add_extinction(table, LAYOUTS["legacy"].extinction), 1 / 3.631)
    for band in BANDS:
        fluxes[f"flux_ivar_{band}"] = fluxes.pop(f"flux_err_{band}") ** -2
    fluxes = fluxes.drop(columns=["flux_u", "flux_ivar_u"])
    fluxes = fluxes.assign(
        flux_w1=fluxes["flux_z"], flux_ivar_w1=1.0, flux_w2=1.0, flux_ivar_w2=1.0
    )
    fluxes = fluxes.assign(brickid=1, objid=np.arange(len(table)) % 7, gaia_phot_g_mean_mag=0.0)
    return fluxes.assign(zwarn=0).rename(columns={"id": "targetid", "redshift": "z"})


def test_every_documented_survey_has_a_file():
    assert " ".join(LAYOUTS) == "cfhtls csst des euclid hsc legacy lsst roman sdss ztf"


@pytest.mark.parametrize(("name", "columns"), NAMINGS, ids=lambda v: getattr(v, "error", v))
def test_every_naming_is_recognised_and_converted(name, columns, caplog):
    layout = LAYOUTS[name]
    table = {"redshift": [0.5], **{column: [1] for column in columns.signature[:1]}}
    is_inverse_variance = "ivar" in columns.error
    for band in layout.bands:
        value, error = columns.get_names(band)
        table |= {value: [20.0], error: [4.0 if is_inverse_variance else 0.5]}
    with caplog.at_level(logging.INFO):
        dataset = read_labelled(table, columns={"ebv": None})
    assert f"recognised as a table of {name}" in caplog.text
    assert dataset.metadata.measurement == f"{name}/{columns.kind}"
    assert set(dataset.metadata.bands) == set(layout.bands)
    flux, flux_err = convert_measurements(np.array([20.0]), np.array([0.5]), columns.unit)
    np.testing.assert_allclose(dataset.photometry.flux, flux[0])
    np.testing.assert_allclose(dataset.photometry.flux_err, flux_err[0])


def test_rubin_table_is_read_with_rails_coefficients(table, expected):
    coefficients = {"u": 4.81, "g": 3.64, "r": 2.70, "i": 2.06, "z": 1.58}
    reddened = add_extinction(table, coefficients)
    dataset = read_labelled(make_rubin_table(reddened))
    assert_same_photometry(dataset, expected)
    np.testing.assert_array_equal(dataset.dec, table["dec"])
    assert dataset.metadata.extinction == coefficients
    assert read_labelled(reddened, survey="lsst").metadata.extinction == coefficients
    suffixed = rename_bands(reddened, "mag_{}_lsst", "mag_err_{}_lsst")
    assert read_labelled(suffixed).metadata.extinction["u_lsst"] == 4.81


def test_model_keeps_its_recorded_coefficients(table, expected):
    coefficients = dict.fromkeys(BANDS, 1.0)
    rubin = make_rubin_table(add_extinction(table, coefficients))
    model = replace(FLUX_MODEL, extinction=coefficients)
    assert_same_photometry(read_observations(rubin, model, survey="lsst"), expected)


def test_declared_unit_replaces_the_surveys(table, expected):
    rubin = Table.from_pandas(
        rename_bands(convert_to_fluxes(table), "{}_cModelFlux", "{}_cModelFluxErr")
    )
    for name in rubin.colnames[4:]:
        rubin[name].unit = "uJy"
    assert_same_photometry(read_observations(rubin), expected)


def test_model_reads_the_measurement_that_it_was_trained_on(table, expected):
    cmodel = make_rubin_table(table, "cModel")
    both = cmodel.join(2 * make_rubin_table(table).filter(like="gaap"))
    assert read_labelled(both).metadata.measurement == "lsst/gaap1p0"
    columns = {"bands": list(BANDS), "value": "{band}_cModelFlux", "error": "{band}_cModelFluxErr"}
    dataset = read_labelled(both, columns=columns, survey="lsst")
    assert_same_photometry(dataset, expected)
    model = replace(FLUX_MODEL, measurement=dataset.metadata.measurement)
    assert_same_photometry(read_observations(both, model), expected)


@pytest.mark.parametrize(
    "changes",
    [
        {"measurement": "lsst/gaap1p0"},
        {"measurement": "sdss/model"},
        {"bands": tuple(f"{band}_sdss" for band in BANDS)},
    ],
)
def test_other_measurement_is_refused_with_a_map(table, expected, changes):
    cmodel = make_rubin_table(table, "cModel")
    model = replace(FLUX_MODEL, **changes)
    columns = get_suggested_map(read_observations, cmodel, model, match="this is lsst/cmodel")
    flux = read_observations(cmodel, model, columns=columns).photometry.flux
    np.testing.assert_allclose(flux, expected.photometry.flux)


def test_two_surveys_are_refused_with_a_map(table, expected):
    both = make_rubin_table(table).join(1 + make_sdss_table(table).filter(like="model"))
    columns = get_suggested_map(read_labelled, both, match="columns of lsst and of sdss")
    assert_same_photometry(read_labelled(both, columns=columns), expected)


def test_usual_columns_take_precedence_over_a_recognised_survey(table, expected):
    both = table.join(1 + make_sdss_table(table).filter(regex="model|extinction"))
    assert_same_photometry(read_labelled(both), expected)
    assert_same_photometry(read_observations(both), expected)
    assert_same_photometry(read_labelled(both, columns={"survey": None}), expected)
    assert read_labelled(both, survey="sdss").metadata.measurement == "sdss/model"


def test_cross_matched_bands_are_read_in_training_and_prediction(table):
    legacy = make_legacy_table(table).drop(columns="gaia_phot_g_mean_mag")
    legacy = legacy.assign(mag_j_vista=20.0, mag_err_j_vista=0.1, k=20.0, k_err=0.1)
    legacy = legacy.assign(mag_h_vista=20.0, mag_err_h_vista=0.1)
    dataset = read_labelled(legacy)
    metadata = dataset.metadata
    assert {"g", "j_vista"} < set(metadata.bands) and metadata.extinction["g"] == 3.214
    keys = metadata.model_dump(include={"bands", "extinction", "measurement"})
    assert_same_photometry(read_observations(legacy, replace(FLUX_MODEL, **keys)), dataset)


def test_dereddened_columns_are_not_corrected_again(table, expected):
    sdss = make_sdss_table(table)
    dataset = read_labelled(sdss.assign(ebv=np.nan))
    assert_same_photometry(dataset, expected)
    np.testing.assert_array_equal(dataset.redshift, table["redshift"])
    model = replace(FLUX_MODEL, extinction=dataset.metadata.extinction, measurement="sdss/model")
    for unused in ("modelMag_|extinction", "dered"):
        source = sdss.drop(columns=sdss.filter(regex=unused).columns)
        assert_same_photometry(read_observations(source, model), expected)
    with pytest.raises(InputError, match="needs a table with a column 'ebv'"):
        read_observations(source.drop(columns="extinction_r"), model)


def test_model_of_uncorrected_magnitudes_reads_uncorrected_ones(table, caplog):
    sdss = make_sdss_table(table)
    dataset = read_labelled(sdss.drop(columns=sdss.filter(regex="dered|extinction").columns))
    model = replace(FLUX_MODEL, measurement=dataset.metadata.measurement)
    assert_same_photometry(read_observations(sdss, model), dataset)
    read_observations(sdss.drop(columns=sdss.filter(like="modelMag_").columns), model)
    assert "those of the training set were not" in caplog.text


def test_only_reddened_bands_are_corrected(table, expected):
    source = add_extinction(table, {"u": 4.239}).rename(columns={"mag_g": "g_dered"})
    bands = {band: {"dereddened": band != "u"} for band in BANDS}
    bands["g"] = {"value": "g_dered", "error": "mag_err_g"}
    assert_same_photometry(read_labelled(source, columns={"bands": bands}), expected)


def test_unused_ebv_is_reported(table, caplog):
    read_observations(table.assign(ebv=0.3), columns={"ebv": None})
    assert not caplog.text
    read_observations(table.assign(ebv=0.3))
    assert "column ebv is not used" in caplog.text


def test_transmission_stands_in_for_ebv(table):
    legacy = make_legacy_table(table)
    source = legacy.drop(columns="ebv").assign(mw_transmission_r=10 ** (-0.866 * legacy["ebv"]))
    assert_same_photometry(read_labelled(source), read_labelled(legacy))


def test_survey_names_the_elements_of_vectors(table, expected):
    source = {
        "id": table["id"],
        "MODELMAG": table.filter(regex="mag_.$").to_numpy(),
        "MODELMAGERR": table.filter(like="err").to_numpy(),
    }
    assert_same_photometry(read_observations(source, survey="sdss"), expected)


def test_one_file_describes_a_camera_and_its_catalogue(table, expected, tmp_path):
    values = read_yaml(ROOT / "resources/surveys/csst.yaml")
    camera = SurveyConfig.model_validate(values)
    values["bands"]["u"]["extinction"] = 1.5
    values["photometry"] = [{"kind": "total", "value": "M{band}", "error": "dM{band}"}]
    assert SurveyConfig.model_validate(values) == camera
    path = tmp_path / "mine.yaml"
    path.write_text(yaml.safe_dump(values))
    assert load_survey_layout(str(path)).extinction == {"u": 1.5}
    rename_bands(table, "M{}", "dM{}").to_csv(tmp_path / "t.csv", index=False)
    assert_same_photometry(read_observations(tmp_path / "t.csv", survey=path), expected)
    with pytest.raises(InputError, match="'sdds' is neither a file nor one of cfhtls"):
        read_observations(table, survey="sdds")


def test_stored_model_predicts_alike_from_a_survey_table(table):
    model = zcast.load_model(STORED_MODEL)
    expected = model.predict(table, columns={"ebv": None}).catalog
    catalog = model.predict(make_sdss_table(table), survey="sdss").catalog
    pd.testing.assert_frame_equal(catalog, expected)


def test_measurement_is_saved_with_the_model(table, tmp_path):
    stored = zcast.load_model(STORED_MODEL).stored
    metadata = stored.metadata.model_copy(update={"measurement": "lsst/gaap1p0"})
    zcast.Model(replace(stored, metadata=metadata)).save(tmp_path / "model")
    with pytest.raises(InputError, match="trained on lsst/gaap1p0 photometry"):
        zcast.load_model(tmp_path / "model").predict(make_sdss_table(table))


def write_recipe_files(directory):
    write_yaml_examples(directory)
    for name, table in {"spectra": make_catalog(400), "objects": make_catalog(50, 1)}.items():
        make_sdss_table(table).to_csv(directory / f"sdss_{name}.csv", index=False)
        legacy = Table.from_pandas(make_legacy_table(table).rename(columns=str.upper))
        legacy.write(directory / f"legacy_{name}.fits")


@pytest.mark.parametrize("name", ["sdss_spectra.csv", "legacy_spectra.fits"])
def test_manual_maps_read_the_true_fluxes(tmp_path, name):
    write_recipe_files(tmp_path)
    dataset = read_labelled(tmp_path / name, columns=tmp_path / f"{name.split('_')[0]}_map.yaml")
    expected = read_labelled(make_catalog(400))
    np.testing.assert_array_equal(dataset.ids, expected.ids)
    np.testing.assert_allclose(dataset.redshift, expected.redshift)
    flux = dataset.photometry.flux[:, dataset.photometry.bands.index("g")]
    np.testing.assert_allclose(flux, expected.photometry.flux[:, 1], 1e-6)


def write_rubin_catalogs(directory):
    for name, objects in {"spectra": make_catalog(400), "objects": make_catalog(50, 1)}.items():
        table = convert_to_fluxes(objects, 1000).assign(ebv=0.01, tract=9813, refExtendedness=1.0)
        names = {"id": "objectId", "ra": "coord_ra", "dec": "coord_dec"}
        names |= {f"flux_{band}": f"{band}_gaap1p0Flux" for band in "ugriz"}
        names |= {f"flux_err_{band}": f"{band}_gaap1p0FluxErr" for band in "ugriz"}
        path = directory / f"rubin_{name}"
        write_hats_catalog(path, table.rename(columns=names), "coord_ra", "coord_dec")


@pytest.mark.slow
def test_manual_recipes_run(tmp_path):
    write_recipe_files(tmp_path)
    write_rubin_catalogs(tmp_path)
    script = "".join(get_code_blocks("sh", "docs/surveys.md"))
    run_script(script.replace("zcast train", "zcast train --recipe epochs=2 --seed 0"), tmp_path)
    for name, measurement in {"sdss": "sdss/model", "legacy": "legacy/tractor"}.items():
        assert zcast.load_model(tmp_path / f"{name}_model").metadata.measurement == measurement
        catalog = pd.read_parquet(tmp_path / f"{name}_z/catalog.parquet")
        assert catalog["z_median"].notna().sum() == 50
    assert zcast.load_model(tmp_path / "rubin_model.zip").metadata.measurement == "lsst/gaap1p0"
    catalog = pd.read_parquet(tmp_path / "rubin_z/dataset")
    assert catalog[["z_median", "ra", "tract", "_healpix_29"]].notna().sum().tolist() == [50] * 4
