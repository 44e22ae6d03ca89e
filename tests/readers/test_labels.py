"""Labelled objects and truth tables."""

import numpy as np
import pytest
from astropy.table import Table

from reader_support import assert_same_photometry, read_labelled
from sample_data import BANDS, make_catalog
from zcast.config.column_map import load_column_map
from zcast.core.errors import InputError
from zcast.readers.labels import read_truth


@pytest.fixture
def table():
    return make_catalog(20, seed=1)


def read_redshifts(table, **columns):
    return read_truth(table, load_column_map(columns), "redshift", "real")


def test_every_row_is_kept_with_its_labels(table):
    table.loc[:3, "redshift"] = [np.nan, -99, 9.99, -0.1]
    table = table.assign(weight=2.0, split="Test", quality=np.arange(20))[::-1]
    dataset = read_labelled(table, columns={"cuts": ["quality < 15"]})
    np.testing.assert_array_equal(dataset.ids, table["id"])
    np.testing.assert_array_equal(dataset.redshift, [*table["redshift"][:16], *[np.nan] * 4])
    np.testing.assert_array_equal(dataset.annotations["passes_cuts"], table["quality"] < 15)
    assert set(dataset.split) == {"Test"} and set(dataset.sample_weight) == {2}
    assert dataset.metadata.bands == tuple(BANDS) and dataset.metadata.units == {"flux": "uJy"}


def test_classes_ignore_letter_case(table):
    names = ["star", "QSO", "qso", "", "Junk"] * 4
    table = table.assign(label=names, quality=[name != "Junk" for name in names])
    dataset = read_labelled(table, "class", columns={"cuts": ["quality == 1"]})
    assert dataset.metadata.classes == ("QSO", "star")
    assert dataset.class_index.tolist() == [1, 0, 0, -1, -1] * 4


def test_mlz_layout_is_read(table, tmp_path):
    names = {"redshift": "zs"} | {f"mag_{band}": band for band in BANDS}
    names |= {f"mag_err_{band}": f"e{band}" for band in BANDS}
    path = tmp_path / "galaxies.train"
    path.write_text("#" + table[list(names)].rename(columns=names).to_csv(sep=" ", index=False))
    dataset = read_labelled(path)
    assert_same_photometry(dataset, read_labelled(table.drop(columns="id")))
    np.testing.assert_array_equal(dataset.redshift, table["redshift"])


def test_labels_that_look_like_magnitudes_are_refused(table):
    table["z"] = table["mag_z"] - 5
    with pytest.raises(InputError, match="'z' looks like magnitudes"):
        read_labelled(table, columns={"redshift": "z"})
    with pytest.raises(InputError, match="'z' looks like magnitudes"):
        read_redshifts(table[["id", "z"]])


def test_sexagesimal_positions_become_degrees(table):
    dataset = read_labelled(table.assign(ra=["10:00:01.2"] * 19 + [""], dec="-00 12 36"))
    np.testing.assert_allclose(dataset.ra, [150.005] * 19 + [np.nan])
    np.testing.assert_allclose(dataset.dec, [-0.21] * 19 + [np.nan])
    with pytest.raises(InputError, match="put 'ra: null'"):
        read_labelled(table.assign(ra="150:00:01.2"))


def test_radians_become_degrees(table):
    source = Table.from_pandas(table.assign(**np.radians(table[["ra", "dec"]])))
    source["ra"].unit = source["dec"].unit = "rad"
    np.testing.assert_allclose(read_labelled(source).dec, table["dec"])


@pytest.mark.parametrize("placeholder", [0, -99, -999])
def test_placeholder_positions_are_masked(table, placeholder):
    table.loc[:4, ["ra", "dec"]] = placeholder
    assert np.isnan(read_labelled(table).ra).tolist() == [True] * 5 + [False] * 15


@pytest.mark.parametrize("name", ["TARGETID", "CATAID", "ls_id", "id_zcosmos", "NUMBER", "name"])
def test_single_id_like_column_is_the_id(table, name):
    source = table.rename(columns={"id": name}).assign(field_id=7, xcentroid=np.arange(20))
    for dataset in (read_redshifts(source), read_labelled(source)):
        assert dataset.has_ids and dataset.metadata.has_ids
        np.testing.assert_array_equal(dataset.ids, table["id"])
        np.testing.assert_array_equal(dataset.ra, table["ra"])


def test_several_id_like_columns_are_refused(table):
    source = table.rename(columns={"id": "cataid"}).assign(specid=np.arange(20))
    with pytest.raises(InputError, match="columns cataid and specid could each be the id"):
        read_redshifts(source)
    np.testing.assert_array_equal(read_redshifts(source, id="cataid").ids, table["id"])


def test_recognised_id_outranks_id_like_columns(table):
    source = table.rename(columns={"id": "objid"}).assign(targetid=np.arange(20))
    np.testing.assert_array_equal(read_redshifts(source).ids, table["id"])


def test_rows_are_numbered_without_an_id(table):
    for dataset in (read_redshifts(table.drop(columns="id")), read_redshifts(table, id=None)):
        assert not dataset.has_ids and not dataset.metadata.has_ids
        assert dataset.ids.tolist() == list(range(20))
