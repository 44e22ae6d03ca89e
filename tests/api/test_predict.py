"""From a table to a catalogue and PDFs."""

import h5py
import numpy as np
import pandas as pd
import pytest
import qp
from astropy.table import Table

import zcast
from sample_data import convert_to_fluxes, get_score, make_catalog
from zcast.pdf.flags import PredictionFlag, has_flag
from zcast.pdf.predictions import read_predictions
from zcast.readers import inputs, tables

pytestmark = pytest.mark.slow


def test_result_is_independent_of_row_order_and_chunks(predict_catalog, monkeypatch):
    table = make_catalog(300, seed=1)
    expected = predict_catalog(table)
    monkeypatch.setattr(tables, "CHUNK_SIZE", 37)
    monkeypatch.setattr(inputs, "MAX_BLOCK_SIZE", 9)
    shuffled = table.sample(frac=1, random_state=0)
    catalog = predict_catalog(shuffled)
    assert catalog["id"].tolist() == shuffled["id"].tolist()
    pd.testing.assert_frame_equal(catalog.sort_values("id", ignore_index=True), expected, atol=1e-6)


@pytest.mark.parametrize("row_count", [0, 1])
@pytest.mark.parametrize("catalog_format", ["csv", "fits"])
def test_zero_or_one_row_gives_valid_files(
    model_directory, table, tmp_path, row_count, catalog_format
):
    table[:row_count].to_csv(tmp_path / "t.csv", index=False)
    out = tmp_path / "out"
    catalog = Table.read(
        zcast.predict(model_directory, tmp_path / "t.csv", out, format=catalog_format)
    )
    assert (len(catalog), catalog.colnames[:4]) == (row_count, ["id", "ra", "dec", "z_mode"])
    assert len(read_predictions(out).pdfs.density) == row_count


def test_row_without_data_is_flagged_and_not_scored(model_directory, table, tmp_path):
    table.loc[3, table.filter(regex="mag_.$").columns] = np.nan
    catalog = pd.read_parquet(zcast.predict(model_directory, table, tmp_path / "out"))
    assert catalog["flags"][3] == PredictionFlag.NO_DATA | PredictionFlag.FLAT
    assert catalog["z_median"].isna().tolist() == [row == 3 for row in range(60)]
    pdfs = read_predictions(tmp_path / "out").pdfs
    np.testing.assert_allclose(np.trapezoid(pdfs.density, pdfs.grid), 1, atol=1e-5)
    assert pdfs.grid[0] == 0 and pdfs.grid[-1] > 2 and pdfs.density.min() >= 0
    assert get_score(zcast.evaluate(tmp_path / "out", table), "nmad", column="n") == 59


@pytest.mark.parametrize("code", [99, -99, -99.9, np.nan])
def test_missing_band_is_masked_and_flagged(predict_catalog, table, code):
    table.loc[:9, "mag_u"] = code
    catalog = predict_catalog(table)
    assert has_flag(catalog["flags"], PredictionFlag.MISSING_BAND).tolist() == [1] * 10 + [0] * 50
    assert np.median(np.abs(catalog["z_median"] - table["redshift"])[:10]) < 0.15


def test_objects_fainter_than_the_training_set_are_flagged(predict_catalog):
    table = pd.concat([make_catalog(200, seed=1), make_catalog(50, seed=2, magnitude_offset=3.2)])
    is_outside = has_flag(predict_catalog(table)["flags"], PredictionFlag.OUT_OF_RANGE)
    assert is_outside[:200].mean() < 0.03 and is_outside[200:].mean() > 0.9


def test_pdfs_widen_with_the_errors(predict_catalog, table):
    noisier = table.assign(**2.5 * table.filter(like="mag_err"))
    assert (predict_catalog(noisier)["z_std"] / predict_catalog(table)["z_std"]).median() > 1.2


def test_wrong_or_undeclared_units_are_refused(assert_refused, table):
    assert_refused("give it in `columns=`", convert_to_fluxes(table))
    for factor in (1000, 0.001, 40):
        assert_refused("check the units", convert_to_fluxes(table, factor), columns={"unit": "uJy"})


@pytest.mark.parametrize(
    "ids", [2**62 + np.arange(60), [f"{n:04}" for n in range(60)], [*map(str, range(59)), "é 1"]]
)
@pytest.mark.parametrize("table_format", ["csv", "parquet"])
def test_ids_and_positions_come_back_exactly(
    predict_catalog, table, tmp_path, monkeypatch, ids, table_format
):
    monkeypatch.setattr(tables, "CHUNK_SIZE", 16)
    path = tmp_path / f"t.{table_format}"
    getattr(table.assign(id=ids), f"to_{table_format}")(path, index=False)
    catalog = predict_catalog(path)
    assert catalog["id"].tolist() == list(ids)
    np.testing.assert_array_equal(catalog[["ra", "dec"]], table[["ra", "dec"]])
    with h5py.File(tmp_path / "out0/pdfs.hdf5") as file:
        assert len(set(file["ancil/object_id"][()])) == 60


def test_sexagesimal_positions_pass_through(predict_catalog, table):
    catalog = predict_catalog(table.assign(ra="10:00:01.2", dec="+02 12 03"))
    assert (catalog["ra"][0], catalog["dec"][59]) == ("10:00:01.2", "+02 12 03")


def test_quantiles_are_compact_and_score_alike(model_directory, tmp_path):
    table = make_catalog(500, seed=1)
    scores = {}
    for form in ("grid", "quantiles"):
        catalog = pd.read_parquet(zcast.predict(model_directory, table, tmp_path / form, pdfs=form))
        scores[form] = zcast.evaluate(tmp_path / form, table)
    pdfs = qp.read(str(tmp_path / "quantiles/pdfs.hdf5"))
    np.testing.assert_allclose(pdfs.ppf(0.5).ravel(), catalog["z_median"], atol=1e-4)
    np.testing.assert_array_equal(pdfs.ancil["zmode"], catalog["z_mode"])
    assert pdfs.objdata["locs"].shape[1] < len(read_predictions(tmp_path / "grid").pdfs.grid) / 8
    for metric in ("nmad", "coverage68", "cde_loss"):
        expected = get_score(scores["grid"], metric)
        assert get_score(scores["quantiles"], metric) == pytest.approx(expected, rel=0.03)


def test_formula_id_never_reaches_a_csv(assert_refused, table):
    assert_refused("as a formula", table.assign(id=[*map(str, range(59)), "=1+1"]), format="csv")


def test_overwrite_replaces_only_an_earlier_output(model_directory, table, tmp_path):
    out = tmp_path / "out"
    zcast.predict(model_directory, table, out)
    zcast.evaluate(out, table)
    (out / "evaluation/products/notes.txt").write_text("mine")
    with pytest.raises(zcast.InputError, match="add `overwrite=True`"):
        zcast.predict(model_directory, table[:5], out)
    with pytest.raises(zcast.InputError, match="add `overwrite=True`"):
        zcast.train(table, model_directory)
    with pytest.raises(zcast.InputError, match="more than once"):
        zcast.predict(model_directory, table.assign(id=1), out, overwrite=True)
    assert len(pd.read_parquet(out / "catalog.parquet")) == 60
    assert len(pd.read_parquet(zcast.predict(model_directory, table[:5], out, overwrite=True))) == 5
    assert [p.name for p in (out / "evaluation").rglob("*") if p.is_file()] == ["notes.txt"]
    table.to_csv(out / "catalog.csv", index=False)
    with pytest.raises(zcast.InputError, match="not written by zcast"):
        zcast.predict(model_directory, out / "catalog.csv", out, overwrite=True)
    assert len(pd.read_csv(out / "catalog.csv")) == 60
