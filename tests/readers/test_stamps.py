"""Stamp files, and their join with a table."""

import logging
from dataclasses import replace

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

from reader_support import STAMP_MODEL, read_labelled, read_observations, write_stamps
from sample_data import BANDS, compute_true_fluxes, make_catalog, make_disc_stamps
from zcast.core.errors import InputError
from zcast.core.provenance import make_provenance
from zcast.data.dataset import write_dataset


@pytest.fixture
def table():
    return make_catalog(60, seed=1)


@pytest.fixture
def pixels(table, rng):
    flux = compute_true_fluxes(table["redshift"].to_numpy(), table["mag_z"].to_numpy())
    return make_disc_stamps(flux, rng)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "stamps.h5"


def read_pixels(table, path, **columns):
    return read_observations(table, STAMP_MODEL, stamps=path, columns=columns).stamps.pixels


def test_fits_stamps_are_matched_by_id_and_band(table, pixels, tmp_path):
    header = fits.Header({"BANDS": "z,i,r,g,u"})
    cube = fits.PrimaryHDU(np.moveaxis(pixels, 3, 1)[:0:-1, ::-1], header)
    ids = fits.BinTableHDU(Table({"ID": table["id"].to_numpy()[:0:-1]}))
    fits.HDUList([cube, ids]).writeto(tmp_path / "stamps.fits")
    pixels[0] = np.nan
    np.testing.assert_array_equal(read_pixels(table[["id"]], tmp_path / "stamps.fits"), pixels)


def test_stamps_alone_keep_their_ids_or_are_numbered(table, pixels, path):
    write_stamps(path, pixels, targetid=table["id"])
    observations = read_observations(None, STAMP_MODEL, stamps=path)
    assert observations.has_ids and observations.ids.tolist() == table["id"].tolist()
    observations = read_observations(None, STAMP_MODEL, stamps=write_stamps(path, pixels))
    assert not observations.has_ids and observations.ids.tolist() == list(range(60))
    np.testing.assert_array_equal(observations.stamps.pixels, pixels)


@pytest.mark.parametrize(
    ("table_name", "stamp_name", "columns"),
    [
        ("targetid", "TARGETID", {}),
        ("objid", "id", {}),
        ("cataid", "cataid", {}),
        ("gal", "gal", {}),
        ("gal", "gal", {"id": "gal"}),
        ("gal", "id", {"id": "gal"}),
    ],
)
def test_reordered_stamps_are_joined_by_id(table, pixels, path, table_name, stamp_name, columns):
    write_stamps(path, pixels[::-1], **{stamp_name: table["id"][::-1]})
    table = table.rename(columns={"id": table_name})
    np.testing.assert_array_equal(read_pixels(table, path, **columns), pixels)


def test_shared_id_column_outranks_the_tables_own(table, pixels, path):
    table["targetid"] = table["id"].to_numpy()[::-1]
    write_stamps(path, pixels, targetid=table["targetid"])
    observations = read_observations(table, STAMP_MODEL, stamps=path)
    np.testing.assert_array_equal(observations.stamps.pixels, pixels)
    np.testing.assert_array_equal(observations.ids, table["id"])


def test_ids_on_one_side_are_refused(table, pixels, path):
    with pytest.raises(InputError, match=r"stamps\.h5: has no ids.*'id: null'"):
        read_pixels(table, write_stamps(path, pixels))
    np.testing.assert_array_equal(read_pixels(table, path, id=None), pixels)
    with pytest.raises(InputError, match=r"the table: has no ids.*'id: null'"):
        read_pixels(table.drop(columns="id"), write_stamps(path, pixels, id=table["id"]))
    np.testing.assert_array_equal(read_pixels(table, path, id=None), pixels)


def test_join_by_row_is_announced(table, pixels, path, caplog):
    with caplog.at_level(logging.WARNING):
        dataset = read_labelled(table[["redshift"]], stamps=write_stamps(path, pixels))
    assert "are joined by row" in caplog.text and not dataset.has_ids
    np.testing.assert_array_equal(dataset.stamps.pixels, pixels)
    with pytest.raises(InputError, match="59 stamps for 60 rows"):
        read_pixels(table[["redshift"]], write_stamps(path, pixels[1:]))


def test_repeated_stamp_ids_are_refused(table, pixels, path):
    with pytest.raises(InputError, match="one distinct id for each of the 60 stamps"):
        read_pixels(table, write_stamps(path, pixels, id=np.arange(60) // 2))


def test_dataset_file_is_both_table_and_stamps(table, pixels, path, tmp_path):
    dataset = read_labelled(table, stamps=write_stamps(path, pixels, id=table["id"]))
    assert dataset.metadata.catalog_bands == tuple(BANDS)
    assert dataset.metadata.units == {"flux": "uJy", "stamps": ""}
    write_dataset(tmp_path / "dataset.h5", dataset, make_provenance("test", {}))
    reread = read_labelled(tmp_path / "dataset.h5", stamps=tmp_path / "dataset.h5")
    assert reread.metadata.bands == tuple(BANDS)
    np.testing.assert_array_equal(reread.stamps.pixels, pixels)


def test_extinction_is_removed_from_stamps(table, pixels, path):
    table["ebv"] = [np.nan] + [0.5] * 59
    model = replace(STAMP_MODEL, extinction=dict.fromkeys(BANDS, 5.0))
    stamps = read_observations(table, model, stamps=write_stamps(path, pixels, id=table["id"]))
    pixels[0] = np.nan
    np.testing.assert_allclose(stamps.stamps.pixels, 10 * pixels, rtol=1e-6)


@pytest.mark.parametrize(
    ("shape", "bands", "message"),
    [
        ((3, 12, 12, 5), BANDS, "model needs 16 pixels"),
        ((3, 14, 16, 5), BANDS, "must be square"),
        ((3, 16, 16), BANDS, "four axes"),
        ((3, 16, 16, 5), "ugriy", "lacks the model's band z"),
        ((3, 16, 16, 5), "ugri", "has 5 bands, but they are named u, g, r, i"),
        ((1, 258, 258, 5), BANDS, "limits are 8 to 256"),
    ],
)
def test_stamps_that_do_not_fit_are_refused(path, shape, bands, message):
    with pytest.raises(InputError, match=message):
        read_pixels(None, write_stamps(path, np.zeros(shape), bands))


def test_stamps_in_another_unit_are_refused(pixels, tmp_path):
    fits.writeto(tmp_path / "stamps.fits", pixels, fits.Header({"BUNIT": "adu"}))
    model = replace(STAMP_MODEL, units={"stamps": "electron"})
    with pytest.raises(InputError, match="unit adu, and the model's are in electron"):
        read_observations(None, model, stamps=tmp_path / "stamps.fits")


def test_inputs_must_be_those_of_the_model(table, pixels, path):
    with pytest.raises(InputError, match="this stamp_net model needs `stamps=`"):
        read_observations(table, replace(STAMP_MODEL, network="stamp_net"))
    with pytest.raises(InputError, match="does not take `stamps=`"):
        read_observations(table, stamps=write_stamps(path, pixels))
    with pytest.raises(InputError, match="needs a table of fluxes"):
        read_observations(None, replace(STAMP_MODEL, parts={"stamps", "photometry"}), stamps=path)
    with pytest.raises(InputError, match="not both"):
        read_labelled(table, stamps=path, light_curves=table)
