import h5py
import numpy as np
import pandas as pd
import pytest

import zcast
from sample_data import (
    BANDS,
    QUICK_RECIPE,
    get_score,
    make_catalog,
    make_light_curve_table,
    write_stamp_file,
)
from zcast.data import observations
from zcast.data.spool import RowSpool
from zcast.pdf.flags import PredictionFlag, has_flag

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stamp_model(tmp_path_factory):
    table = make_catalog(700)
    path = tmp_path_factory.mktemp("stamps") / "s.h5"
    write_stamp_file(path, table, np.random.default_rng(0))
    model = zcast.fit_model(table[["id", "redshift"]], stamps=path, recipe=QUICK_RECIPE)
    assert model.metadata.network == "stamp_net" and get_score(model.scores, "nmad") < 0.06
    return model


@pytest.fixture(scope="module")
def curve_model():
    table = make_catalog(700)
    points = make_light_curve_table(table, np.random.default_rng(0))
    model = zcast.fit_model(table[["id", "redshift"]], light_curves=points, recipe=QUICK_RECIPE)
    assert model.metadata.network == "epoch_net" and get_score(model.scores, "nmad") < 0.06
    return model


def test_stamps_are_joined_by_targetid_and_a_missing_one_is_flagged(
    stamp_model, table, rng, tmp_path
):
    path = write_stamp_file(tmp_path / "s.h5", table[:0:-1], rng)
    expected = stamp_model.predict(stamps=path).catalog[::-1].reset_index(drop=True)
    with h5py.File(path, "r+") as file:
        file.move("id", "targetid")
    catalog = stamp_model.predict({"targetid": table["id"]}, stamps=path).catalog
    pd.testing.assert_frame_equal(catalog[1:].reset_index(drop=True), expected, atol=1e-4)
    assert catalog["flags"][0] & PredictionFlag.NO_DATA


def test_rotation_and_flip_change_nothing(stamp_model, table, tmp_path):
    def add_knot(pixels):
        pixels[:, 2:5, 9:12] += 0.05
        return pixels

    medians = []
    for edit in (add_knot, lambda pixels: np.rot90(add_knot(pixels), axes=(1, 2))[:, ::-1]):
        path = write_stamp_file(tmp_path / "s.h5", table, np.random.default_rng(0), edit)
        medians.append(stamp_model.predict(stamps=path).catalog["z_median"])
    np.testing.assert_allclose(*medians, atol=1e-4)


def test_missing_pixels_and_bands_are_masked(stamp_model, table, rng, tmp_path):
    def remove_data(pixels):
        pixels[:, 7, 7, 2] = np.nan
        pixels[:5, :, :, 0] = np.nan
        return pixels

    path = write_stamp_file(tmp_path / "s.h5", table, rng, remove_data)
    catalog = stamp_model.predict(stamps=path).catalog
    assert has_flag(catalog["flags"], PredictionFlag.MISSING_BAND).sum() == 5
    assert np.median(np.abs(catalog["z_median"] - table["redshift"])) < 0.1


def test_model_states_what_its_inputs_must_be(assert_refused, stamp_model, table, rng, tmp_path):
    path = write_stamp_file(tmp_path / "s.h5", table, rng, lambda pixels: pixels[:, 2:-2, 2:-2])
    assert_refused("model needs 16 pixels", None, stamp_model, stamps=path)
    assert_refused("stamp_net model needs `stamps=`", table, stamp_model)


def test_papers_hybrid_takes_stamps_with_a_catalogue(table, rng, tmp_path):
    training = make_catalog(250)
    path = write_stamp_file(tmp_path / "s.h5", training, rng)
    model = zcast.fit_model(training, stamps=path, network="hybrid", recipe={"epochs": 1})
    catalog = model.predict(table, stamps=write_stamp_file(path, table, rng)).catalog
    assert catalog["z_mean"].notna().all() and (catalog["sigma_model"] > 0).all()


def test_bad_epochs_change_nothing_and_short_curves_are_flagged(curve_model, table, rng, tmp_path):
    points = make_light_curve_table(table, rng)
    expected = curve_model.predict(light_curves=points).catalog
    bad = points[:4].assign(mjd=[np.nan, 55000, 55000, 55000], mag=[20, 99.9, -99.99, np.nan])
    messy = pd.concat([points, points[:50], bad, points[:2].assign(id=5)])
    messy = messy.sample(frac=1, random_state=0).rename(columns={"band": "Filter"})
    messy.to_csv(tmp_path / "points.csv", index=False)
    catalog = curve_model.predict(light_curves=tmp_path / "points.csv").catalog
    catalog = catalog.sort_values("id", ignore_index=True)
    pd.testing.assert_frame_equal(catalog[1:].reset_index(drop=True), expected, atol=1e-4)
    assert catalog["flags"][0] & PredictionFlag.NO_DATA


def test_light_curve_degrades_band_by_band(curve_model, table, rng):
    points = make_light_curve_table(table, rng)
    points = points[(points["band"] != "u") | (points["id"] % 2 == 0)]
    catalog = curve_model.predict(table, light_curves=points).catalog
    assert has_flag(catalog["flags"], PredictionFlag.MISSING_BAND).tolist() == [False, True] * 30
    assert np.median(np.abs(catalog["z_median"] - table["redshift"])[1::2]) < 0.2
    single = curve_model.predict(light_curves=points[points["id"] == table["id"][1]]).catalog
    assert single["z_median"][0] == pytest.approx(catalog["z_median"][1], abs=1e-4)


def test_table_that_shares_no_id_with_the_curves_is_refused(
    assert_refused, curve_model, table, rng
):
    points = make_light_curve_table(table, rng)
    assert_refused("the ids", table.eval("id = id + 999"), curve_model, light_curves=points)


def test_catalogue_bands_join_the_light_curves(assert_refused, table, rng):
    def make_infrared_table(table):
        infrared = {"mag_w1": table["mag_z"] - table["redshift"], "mag_err_w1": 0.01}
        return table[["id", "redshift"]].assign(**infrared)

    def make_colourless_curves(table):
        magnitudes = {f"mag_{band}": table["mag_z"] for band in BANDS}
        return make_light_curve_table(table.assign(**magnitudes), rng)

    training = make_catalog(700)
    points = make_colourless_curves(training)
    model = zcast.fit_model(make_infrared_table(training), light_curves=points, recipe=QUICK_RECIPE)
    assert get_score(model.scores, "nmad") < 0.08
    points = make_colourless_curves(table)
    assert len(model.predict(make_infrared_table(table), light_curves=points)) == 60
    assert_refused("lacks the model's band w1", table, model, light_curves=points)


def test_training_holds_only_a_block_of_stamps(rng, tmp_path, monkeypatch):
    table = make_catalog(400)
    path = write_stamp_file(tmp_path / "s.h5", table, rng)
    read_counts = []
    read_rows = RowSpool.read_rows

    def count_rows(spool, rows):
        read_counts.append(len(rows))
        return read_rows(spool, rows)

    monkeypatch.setattr(RowSpool, "read_rows", count_rows)
    monkeypatch.setattr(observations, "MAX_BLOCK_VALUES", 7 * 16 * 16 * 5)
    zcast.train(table, tmp_path / "model", stamps=path, recipe={"epochs": 1})
    assert max(read_counts) == 7
    model = zcast.load_model(tmp_path / "model")
    seen = model.stored.seen
    delta_mag = model.predict(table, stamps=path).delta_mag  # from stamps that were not spooled
    np.testing.assert_allclose(seen.delta_mag, delta_mag[seen.ids], atol=1e-5)
