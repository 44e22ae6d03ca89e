"""The column map's keys for unusual tables, and the maps that refusals suggest."""

import numpy as np
import pytest
import yaml

import zcast
from manual import ROOT
from reader_support import (
    assert_same_photometry,
    get_suggested_map,
    read_labelled,
    read_observations,
    rename_bands,
)
from sample_data import BANDS, convert_to_fluxes, make_catalog
from zcast.config.column_map import load_column_map
from zcast.config.sections import SplitsConfig
from zcast.core.errors import InputError
from zcast.pdf.flags import PredictionFlag
from zcast.pipeline.training_set import read_training_set
from zcast.readers.inputs import InputSources
from zcast.readers.labels import read_truth

U_COLUMNS = ["mag_u", "mag_err_u"]
FALLBACK_MAP = {"redshift_fallback": {"value": "z_phot", "error": "z_phot_sigma"}}


@pytest.fixture
def table():
    return make_catalog(60, seed=1)


@pytest.fixture
def expected(table):
    return read_observations(table)


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize("comment", ["", "# columns: id, then mag and mag_err\n"])
def test_names_give_columns_by_position(table, expected, tmp_path, separator, comment):
    path = tmp_path / "t.in"
    path.write_text(comment + table.to_csv(sep=separator, header=False, index=False))
    assert_same_photometry(read_labelled(path, columns={"names": list(table)}), expected)
    with pytest.raises(InputError, match="has 14 values, but 'names' in the column map lists 13"):
        read_labelled(path, columns={"names": list(table)[1:]})


def test_file_without_a_header_is_refused_with_the_key(table, tmp_path):
    table.to_csv(tmp_path / "t.in", header=False, index=False)
    with pytest.raises(InputError, match="in order under 'names'"):
        read_labelled(tmp_path / "t.in")


def test_own_header_takes_precedence_over_names(table, expected, tmp_path):
    table.to_csv(tmp_path / "t.csv", index=False)
    columns = {"names": list(table)[::-1]}
    assert_same_photometry(read_labelled(tmp_path / "t.csv", columns=columns), expected)


@pytest.mark.parametrize("read", [read_labelled, read_observations])
@pytest.mark.parametrize("value", ["{}", "mag_{}"])
def test_suggested_constant_error_keeps_every_band(table, read, value):
    errors = table.filter(like="err").columns
    source = rename_bands(table.drop(columns=errors), value, "")
    columns = get_suggested_map(read, source, match="no errors beside it")
    expected = read(table.assign(**dict.fromkeys(errors, 0.05)))
    assert_same_photometry(read(source, columns=columns), expected)


def test_constant_error_replaces_only_absent_errors(table):
    columns = {"bands": {"u": {}, "g": {"constant_error": 0.3}, "r": {}}, "constant_error": 0.1}
    dataset = read_labelled(table.drop(columns="mag_err_u"), columns=columns)
    expected = read_labelled(
        table.assign(mag_err_u=0.1, mag_err_g=0.3), columns={"bands": [*"ugr"]}
    )
    assert_same_photometry(dataset, expected)


@pytest.mark.parametrize("read", [read_labelled, read_observations])
@pytest.mark.parametrize(
    ("value", "error"),
    [("{}_aper", "e{}_aper"), ("petroMag_{}", "petroMagErr_{}"), ("{}MeanMag", "{}MeanMagErr")],
)
def test_suggested_patterns_read_the_table(table, expected, read, value, error):
    source = rename_bands(table, value, error).assign(extinction_u=0.1, extinction_g=0.1)
    columns = get_suggested_map(read, source, match="the columns are id, redshift")
    assert_same_photometry(read(source, columns=columns), expected)


def test_suggested_patterns_name_the_columns_that_they_omit(table):
    source = rename_bands(table, "f_{}", "ferr_{}").assign(f_ib427=1.0, ferr_ib427=0.1)
    with pytest.raises(InputError, match=r"also give their 'unit'\. That leaves out f_ib427,"):
        read_labelled(source)


def test_suggested_vector_bands_read_the_table(table, expected):
    source = {
        "id": table["id"],
        "MAG": table.filter(regex="mag_.$").to_numpy(),
        "MAG_ERR": table.filter(like="err").to_numpy(),
    }
    columns = get_suggested_map(read_observations, source)
    assert_same_photometry(read_observations(source, columns=columns), expected)


def test_suggested_band_entry_settles_an_ambiguity(table, expected):
    source = table.assign(u_mag=table["mag_u"] + 1, u_mag_err=0.1)
    with pytest.raises(InputError, match="could each be band u") as refusal:
        read_labelled(source)
    entry = yaml.safe_load(str(refusal.value).partition("as in ")[2])
    bands = {band: {} for band in BANDS} | entry
    assert_same_photometry(read_labelled(source, columns={"bands": bands}), expected)


def test_detection_limit_makes_blanks_non_detections(table):
    table.loc[:2, "mag_u"] = [np.nan, 99, -99]
    table.loc[3, U_COLUMNS] = [99, 23.9]
    table.loc[0, "mag_g"] = np.nan
    photometry = read_observations(table, columns={"detection_limits": {"U": 26.4}}).photometry
    np.testing.assert_array_equal(photometry.flux[:4, 0], [0, 0, np.nan, 0])
    np.testing.assert_allclose(photometry.flux_err[:4, 0], [0.02, 0.02, np.nan, 1])
    assert np.isnan(photometry.flux[0, 1])
    with pytest.raises(InputError, match="has no band uu"):
        read_observations(table, columns={"detection_limits": {"uu": 26.4}})
    with pytest.raises(InputError, match="needs a 'unit'"):
        read_labelled(convert_to_fluxes(table), columns={"detection_limits": {"u": 26.4}})


def test_absent_band_is_masked_announced_and_flagged(table, caplog):
    model = zcast.load_model(ROOT / "tests/stored/format1/models/flux_net")
    table = table.assign(ebv=0.1, tract=np.arange(60), field="a", snr_g=5.5, size=0.7)
    expected = model.predict(table.assign(mag_u=np.nan)).catalog
    catalog = model.predict(table.drop(columns=U_COLUMNS)).catalog
    assert catalog.equals(expected)
    assert (catalog["flags"] & PredictionFlag.MISSING_BAND.value).all()
    assert "lacks the model's band u, which is masked" in caplog.text


@pytest.mark.parametrize(
    "names",
    ["mag_uu mag_err_uu", "mga_u mga_err_u", "mag_y mag_err_y", "F336W dF336W", "uPSF uPSFsig"],
)
def test_unrecognised_columns_are_never_taken_for_an_absent_band(table, expected, names):
    value, error = names.split()
    source = table.rename(columns={"mag_u": value, "mag_err_u": error})
    columns = get_suggested_map(read_observations, source, match=f"unused columns {value.lower()}")
    masked = read_observations(table.assign(mag_u=np.nan))
    assert_same_photometry(read_observations(source, columns=columns), masked)
    bands = {band: {} for band in BANDS} | {"u": {"value": value, "error": error}}
    assert_same_photometry(read_observations(source, columns={"bands": bands}), expected)


def test_lone_column_of_magnitudes_is_not_taken_for_an_absent_band(table):
    with pytest.raises(InputError, match="unused columns f336w"):
        read_observations(table.drop(columns="mag_err_u").rename(columns={"mag_u": "F336W"}))
    bare = rename_bands(table, "{}", "{}_err")
    with pytest.raises(InputError, match="band z, but has the unused columns z"):
        read_observations(bare.drop(columns="z_err"))


def test_survey_table_may_lack_a_band_but_not_misspell_it(table):
    rubin = rename_bands(table, "{}_cModelMag", "{}_cModelMagErr").assign(x=1.5, y=20.5)
    masked = read_observations(table.assign(mag_u=np.nan))
    assert_same_photometry(read_observations(rubin.filter(regex="^[^u]")), masked)
    with pytest.raises(InputError, match="unused columns uu_cmodelmag"):
        read_observations(rubin.rename(columns=lambda name: name.replace("u_", "uu_")))


def test_fallback_labels_are_weighted_and_only_trained_on():
    table = make_catalog(600)
    table["z_phot"] = table["redshift"] + 0.01
    table["z_phot_sigma"] = 0.03 * (1 + table["z_phot"])
    table.loc[300:, "redshift"] = -99
    table.loc[590:, "z_phot_sigma"] = np.nan
    table.loc[300:399, ["ra", "dec"]] = table.loc[:99, ["ra", "dec"]].to_numpy()
    sources = InputSources.from_arguments(table, columns=FALLBACK_MAP)
    dataset = read_training_set(
        sources, target="redshift", data_kind="real", splits=SplitsConfig(), seed=0
    )
    is_fallback = dataset.ids >= 300
    labels = np.where(is_fallback, table["z_phot"][dataset.ids], table["redshift"][dataset.ids])
    np.testing.assert_array_equal(dataset.redshift, labels)
    np.testing.assert_allclose(dataset.sample_weight, np.where(is_fallback, 0.5, 1))
    assert set(dataset.split[is_fallback]) == {"train"}
    trained_duplicates = 300 + dataset.ids[(dataset.ids < 100) & (dataset.split == "train")]
    assert set(dataset.ids[is_fallback]) == {*trained_duplicates, *range(400, 590)}
    truth = read_truth(table, load_column_map(FALLBACK_MAP), "redshift", "real")
    assert np.isnan(truth.redshift[300:]).all()
