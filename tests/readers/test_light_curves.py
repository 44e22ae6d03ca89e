"""Cleaning light curves, and reading tables of points."""

import logging
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

from reader_support import CURVE_MODEL, assert_same_curves, read_labelled, read_observations
from sample_data import BANDS, make_catalog, make_light_curve_table
from zcast.core.errors import InputError
from zcast.data.observations import LightCurve
from zcast.readers import light_curve_points
from zcast.readers.light_curves import clean_light_curve


@pytest.fixture
def table():
    return make_catalog(20, seed=1)


@pytest.fixture
def points(table, rng):
    return make_light_curve_table(table, rng)


@pytest.fixture
def expected(points):
    return read_curves(points)


@pytest.fixture
def ztf_points(table, points, rng):
    """Each band of a source has another oid, the lowest in u. One source straddles ra = 0."""
    table.loc[0, "ra"] = 0
    points = points.merge(table[["id", "ra", "dec"]])
    points[["ra", "dec"]] += rng.normal(0, 0.1 / 3600, (len(points), 2))
    points["ra"] %= 360
    points["oid"] = points.pop("id") + 10**7 * points["band"].map(BANDS.index)
    return points


def read_curves(points, table=None, model=CURVE_MODEL, **columns):
    return read_observations(table, model, light_curves=points, columns={"light_curves": columns})


def make_curve(*points):
    mjd, band, mag, mag_err = np.array(points, float).reshape(-1, 4).T
    return LightCurve(mjd, band.astype(int), mag, mag_err)


def test_cleaning_drops_counts_merges_and_sorts():
    curve = make_curve(
        (52001.000001, 2, 20, 0.1),
        (52000, 1, 19, 0.1),
        (52000, 1, 19.2, 0.3),
        (52000, 0, 21, 1),
        (0.003, 0, 20, 0.1),
        (np.nan, 0, 20, 0.1),
        (52002, 0, -99.99, 0.1),
        (52002, 1, 100.4, 0.1),
        (52003, 0, 20, 99.999),
        (52003, 1, 20, 0),
    )
    counts = Counter()
    cleaned = clean_light_curve(curve, counts)
    assert counts == {"bad time": 2, "bad magnitude": 2, "bad error": 2, "repeated": 1, "kept": 3}
    assert cleaned.mjd.tolist() == [52000, 52000, 52001.000001]
    np.testing.assert_allclose(cleaned.mag, [21, 19.1, 20], 1e-6)
    np.testing.assert_allclose(cleaned.mag_err, [1, 0.2, 0.1], 1e-6)


POINT = st.tuples(
    st.sampled_from([0.0, 51075.2, 52000.5, np.nan]),
    st.integers(0, 4),
    st.sampled_from([-99.99, 18.0, 20.5, np.inf]),
    st.sampled_from([0.0, 0.25, 99.999]),
)


@given(st.lists(POINT, max_size=20))
def test_cleaning_is_idempotent_and_ignores_order(rows):
    cleaned = clean_light_curve(make_curve(*rows), Counter())
    for curve in (make_curve(*rows[::-1]), cleaned):
        recleaned = clean_light_curve(curve, Counter())
        np.testing.assert_equal(recleaned.to_columns(), cleaned.to_columns())


def test_points_are_sorted_by_time_with_band_indices(table, points, expected):
    curve = expected.light_curves.get_curve(3)
    rows = points[points["id"] == table["id"][3]].sort_values(["mjd", "band"])
    np.testing.assert_array_equal(curve.mjd, rows["mjd"])
    np.testing.assert_array_equal(curve.mag, rows["mag"].astype("f4"))
    assert [BANDS[index] for index in curve.band] == rows["band"].tolist()


def test_bad_points_change_nothing_and_short_curves_are_empty(points, expected, tmp_path):
    bad = points[:4].assign(mjd=[np.nan, 55000, 55000, 55000], mag=[20, 99.9, -99.99, np.nan])
    mixed = pd.concat([points, points[:50], bad, points[:2].assign(id=5)])
    mixed = mixed.sample(frac=1, random_state=0)
    mixed = mixed.rename(columns={"band": "Filter", "mag_err": "magerr"})
    mixed.to_csv(tmp_path / "points.csv", index=False)
    observations = read_curves(tmp_path / "points.csv")
    assert observations.ids.tolist() == mixed["id"].unique().tolist()
    observations = observations.select_rows(observations.ids.argsort())
    assert observations.light_curves.point_counts[0] == 0
    assert_same_curves(observations.select_rows(slice(1, None)), expected)


def test_curves_follow_the_table_and_may_lack_a_band(table, points):
    points = points[(points["band"] != "u") & (points["id"] != table["id"][0])]
    curves = read_curves(points, table[::-1]).light_curves
    assert curves.bands == tuple(BANDS) and curves.point_counts.tolist() == [48] * 19 + [0]
    assert set(curves.flatten_points().band) == {1, 2, 3, 4}


def test_curves_are_joined_on_the_shared_id_column(table, points, expected):
    points = points.rename(columns={"id": "oid"})
    source = table.assign(oid=table["id"], id=table["id"].to_numpy()[::-1])
    assert_same_curves(replace(read_curves(points, source), ids=expected.ids), expected)
    source = table.rename(columns={"id": "oid"})
    assert_same_curves(read_curves(points, source, id="oid"), expected)
    with pytest.raises(InputError, match="the table: has no column 'id'"):
        read_curves(points, table.drop(columns="id"))


def test_catalog_bands_accompany_curves(table, points):
    infrared = table[["id", "redshift"]].assign(mag_w1=21.4, mag_err_w1=0.01)
    dataset = read_labelled(infrared, light_curves=points)
    assert (dataset.metadata.bands, dataset.metadata.catalog_bands) == (tuple(BANDS), ("w1",))
    model = replace(CURVE_MODEL, catalog_bands=["w1"], parts={"light_curves", "photometry"})
    np.testing.assert_allclose(read_curves(points, infrared, model).photometry.flux, 10)
    with pytest.raises(InputError, match="lacks the model's band w1"):
        read_curves(points, table, model)


def test_extinction_is_removed_from_curves(table, points):
    model = replace(CURVE_MODEL, extinction=dict.fromkeys(BANDS, 2.0))
    reddened = points.assign(mag=points["mag"] + 0.5)
    observations = read_curves(reddened, table.assign(ebv=[np.nan] + [0.25] * 19), model)
    assert_same_curves(observations, read_curves(points[60:], table))


def test_unusable_point_tables_are_refused(points, monkeypatch):
    with pytest.raises(InputError, match="no column mag_err"):
        read_curves(points.drop(columns="mag_err"))
    with pytest.raises(InputError, match=r"times must be MJD.*'bad time': 1200"):
        read_curves(points.eval("mjd = mjd - 50000"))
    with pytest.raises(InputError, match="no usable point"):
        read_curves(points[:0])
    with pytest.raises(InputError, match="both band r and R"):
        read_curves(points.replace({"band": {"i": "R"}}))
    with pytest.raises(InputError, match="'fluxcal' holds fluxes"):
        read_curves(points.rename(columns={"mag": "fluxcal"}), mag="fluxcal")
    monkeypatch.setattr(light_curve_points, "MAX_POINT_COUNT", 59)
    with pytest.raises(InputError, match="limit of 59 points"):
        read_curves(points)


def test_point_errors_keep_their_own_unit(points, expected):
    source = Table.from_pandas(points.assign(mag_err=20.0))
    source["mag_err"].unit = "mmag"
    assert_same_curves(read_curves(source), expected)
    assert_same_curves(read_curves(points.drop(columns="mag_err").assign(mag_ivar=2500)), expected)


def test_flagged_points_are_dropped_and_counted(table, points, expected, caplog):
    points["catflags"] = np.where(np.arange(len(points)) % 10 == 0, 32768, 0)
    points.loc[:59, "catflags"] = 1  # every point of the first object, which must keep its row
    is_good = points["catflags"] == 0
    with caplog.at_level(logging.INFO):
        observations = read_curves(points)
    assert f"'flagged': {(~is_good).sum()}" in caplog.text
    assert_same_curves(observations, read_curves(points[is_good], table))
    assert_same_curves(read_curves(points, flags=None), expected)
    observations = read_curves(points, cuts=["catflags < 32768"])
    assert_same_curves(observations, read_curves(points.query("catflags < 32768"), flags=None))


def test_map_cuts_points_and_unused_flags_are_reported(points, rng, caplog):
    points["quality_flag"] = rng.integers(0, 2, len(points))
    with caplog.at_level(logging.WARNING):
        expected = read_curves(points.query("quality_flag == 0 and mjd > 55100"))
    assert "column quality_flag is not used" in caplog.text
    assert_same_curves(read_curves(points, flags="quality_flag", cuts=["mjd > 55100"]), expected)


def test_ztf_names_are_read(points):
    points = points[points["band"].isin(["g", "r"])]
    ztf = points.assign(band="z" + points["band"])
    ztf = ztf.rename(columns={"id": "oid", "band": "filtercode", "mag_err": "magerr"})
    expected = read_curves(points, model=None)
    assert_same_curves(read_curves(ztf, model=None), expected)
    for bands in (("g", "r"), ("zg", "zr")):
        curves = read_curves(ztf, model=replace(CURVE_MODEL, bands=bands)).light_curves
        np.testing.assert_array_equal(curves.band[0], expected.light_curves.band[0])


def test_single_band_ids_are_grouped_by_position(table, ztf_points, expected):
    assert_same_curves(read_curves(ztf_points), expected)
    r_band_ids = table[["id"]] + 2 * 10**7
    assert_same_curves(replace(read_curves(ztf_points, r_band_ids), ids=expected.ids), expected)


def test_single_band_ids_without_positions_are_refused(ztf_points):
    with pytest.raises(InputError, match=r"one band only.*add ra and dec"):
        read_curves(ztf_points.drop(columns=["ra", "dec"]))
    with pytest.raises(InputError, match="100 ids share one position"):
        read_curves(ztf_points.assign(ra=0.0, dec=0.0))


def test_labelled_rows_that_share_a_curve_need_positions(table, ztf_points):
    labels = pd.concat([table, table[:1].eval("id = id + 10**7")])
    assert read_labelled(labels, light_curves=ztf_points).row_count == 21
    with pytest.raises(InputError, match="ids 1000000 and 11000000 share one light curve"):
        read_labelled(labels[["id", "redshift"]], light_curves=ztf_points)


@pytest.mark.parametrize(
    ("expression", "unit"),
    [
        ("mjd + 2400000.5", None),
        ("mjd + 2400000.5", "d"),
        ("(mjd - 40587) * 86400", None),
        ("(mjd - 40587) * 86400", "s"),
        ("(mjd - 40587) * 86400000", "ms"),
        ("mjd * 86400", "s"),
        ("mjd * 24", "h"),
    ],
)
def test_numeric_times_become_mjd(points, expected, expression, unit):
    source = Table.from_pandas(points.eval(f"time = {expression}").drop(columns="mjd"))
    source["time"].unit = unit
    assert_same_curves(read_curves(source), expected)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_timestamps_become_mjd(points, expected, tmp_path, suffix):
    points["time"] = pd.to_datetime(points.pop("mjd") - 40587, unit="D").dt.round("ms")
    getattr(points, f"to_{suffix}")(tmp_path / f"points.{suffix}", index=False)
    assert_same_curves(read_curves(tmp_path / f"points.{suffix}"), expected)


@pytest.mark.parametrize(
    ("time", "unit"), [(20190315, None), (1.6e12, None), (58000, "s"), (1.6e9, "d")]
)
def test_times_on_an_unknown_scale_are_refused(points, time, unit):
    source = Table.from_pandas(points.assign(mjd=time))
    source["mjd"].unit = unit
    with pytest.raises(InputError, match="is not an MJD, a JD or a Unix time"):
        read_curves(source)


def test_stripe82_directory_is_read(tmp_path):
    (tmp_path / "LC_7.dat").write_text("".join(f"52000 {band} 20 0.1\n" for band in BANDS))
    observations = read_curves(tmp_path)
    assert observations.ids.tolist() == [7]
    assert observations.light_curves.band[0].tolist() == [0, 1, 2, 3, 4]
    (tmp_path / "LC_8.dat").write_text("52000 g 20\n")
    with pytest.raises(InputError, match=r"LC_8\.dat: cannot be read"):
        read_curves(tmp_path)
