"""Light curves as fluxes, in nested tables, in a file per object, and with relative times."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import zcast
from manual import ROOT
from reader_support import CURVE_MODEL, assert_same_curves, get_suggested_map, read_observations
from sample_data import BANDS, make_catalog, make_light_curve_table
from zcast.core.errors import InputError
from zcast.readers import nested_tables

FIELDS = ["mjd", "band", "mag", "mag_err"]


@pytest.fixture
def table():
    return make_catalog(8, seed=1)


@pytest.fixture
def points(table, rng):
    return make_light_curve_table(table, rng)


@pytest.fixture
def expected(points):
    return read_curves(points)


def read_curves(source, table=None, **keys):
    columns = {"light_curves": keys}
    return read_observations(table, CURVE_MODEL, light_curves=source, columns=columns)


def convert_to_fluxes(points, zero_point):
    flux = 10 ** (-0.4 * (points["mag"] - zero_point))
    flux_err = flux * points["mag_err"] * 0.4 * np.log(10)
    return points.drop(columns=["mag", "mag_err"]).assign(flux=flux, flux_err=flux_err)


def test_snana_fluxes_are_converted_and_non_positive_ones_reported(points, caplog):
    names = {"id": "SNID", "band": "FLT", "flux": "FLUXCAL", "flux_err": "FLUXCALERR"}
    snana = convert_to_fluxes(points, 27.5).rename(columns=names)
    snana.loc[:2, "FLUXCAL"] = [-5, 0, np.nan]
    assert_same_curves(read_curves(snana), read_curves(points[3:]))
    assert "2 of 480 points have a flux of zero or less" in caplog.text


def test_suggested_maps_read_fluxes(points, expected, rng):
    zero_point = rng.uniform(25, 30, len(points))
    for source in (
        convert_to_fluxes(points, 31.4),
        convert_to_fluxes(points, zero_point).assign(zp=zero_point),
    ):
        keys = get_suggested_map(read_curves, source, match="no declared unit")["light_curves"]
        assert_same_curves(read_curves(source, **keys), expected)
    source = convert_to_fluxes(points, 25).rename(columns={"flux_err": "err"})
    keys = get_suggested_map(read_curves, source, mag="flux")["light_curves"]
    assert_same_curves(read_curves(source, zero_point=25, **keys), expected)


def test_band_codes_are_renamed(points, expected):
    source = points.assign(band=points["band"].map(BANDS.index))
    assert_same_curves(read_curves(source, band_names=dict(enumerate(BANDS))), expected)


def test_names_give_point_columns_by_position(points, expected, tmp_path):
    points.to_csv(tmp_path / "t.txt", sep=" ", header=False, index=False)
    assert_same_curves(read_curves(tmp_path / "t.txt", names=list(points)), expected)


def test_time_origin_restores_dates(points, expected):
    assert_same_curves(read_curves(points.eval("mjd = mjd - 50000"), time_origin=50000), expected)
    reduced = points.eval("hjd = mjd - 49999.5").drop(columns="mjd")
    assert_same_curves(read_curves(reduced, time_origin=2450000), expected)


def test_unknown_time_origin_gives_the_same_predictions(table, points, caplog):
    model = zcast.load_model(ROOT / "tests/stored/format1/models/epoch_net")
    relative = points.eval("time = mjd - 55500.25").drop(columns="mjd")
    assert relative["time"].min() < 0
    actual, expected = (
        model.predict(table.assign(ebv=0), light_curves=source).catalog["z_median"]
        for source in (relative, points)
    )
    np.testing.assert_allclose(actual, expected, atol=1e-5)
    assert "from an unknown origin" in caplog.text


@pytest.mark.parametrize("expression", ["time = 1858.9 + mjd / 365.25", "time = mjd % 1"])
def test_years_and_phases_are_refused(points, expression):
    with pytest.raises(InputError, match="may be years or phases"):
        read_curves(points.eval(expression).drop(columns="mjd"))


def nest_points(points, layout):
    """Return one row per object. The first has no points."""
    lists = points.groupby("id")[FIELDS].agg(list).reset_index()
    curves = [None, *lists[FIELDS].to_dict("records")[1:]]
    columns = {"id": lists["id"], "mag": np.zeros(len(lists))}
    if layout == "lists":
        columns |= {name: [curve and curve[name] for curve in curves] for name in FIELDS}
    elif layout == "struct_of_lists":
        columns["lc"] = curves
    else:
        groups = [group[FIELDS].to_dict("records") for _, group in points.groupby("id")]
        columns["lc"] = [[], *groups[1:]]
    return pa.table(columns)


@pytest.mark.parametrize("layout", ["lists", "struct_of_lists", "list_of_structs"])
def test_nested_tables_give_one_curve_per_row(table, points, tmp_path, monkeypatch, layout):
    monkeypatch.setattr(nested_tables, "OBJECTS_PER_CHUNK", 3)
    points = points[:-7]
    nested = nest_points(points, layout)
    pq.write_table(nested, tmp_path / "t.parquet")
    expected = read_curves(points[60:], table)
    for source in (tmp_path / "t.parquet", nested, nested.to_pandas()):
        assert_same_curves(read_curves(source), expected)
    assert_same_curves(read_curves(tmp_path / "t.parquet", tmp_path / "t.parquet"), expected)


def test_several_nested_columns_are_refused_with_a_map(table, points):
    nested = nest_points(points.eval("mag = mag + 1"), "struct_of_lists")
    nested = nested.append_column("forced", nest_points(points, "struct_of_lists")["lc"])
    keys = get_suggested_map(read_curves, nested, match="lc and forced")["light_curves"]
    assert_same_curves(read_curves(nested, **keys), read_curves(points[60:], table))


def test_lists_of_different_lengths_are_refused():
    lists = {"mjd": [[6e4, 6e4]], "band": [["g", "r"]], "mag": [[20.0]], "mag_err": [[0.1, 0.1]]}
    with pytest.raises(InputError, match=r"row 1: the lists .* differ in length"):
        read_curves(pa.table({"id": [1], **lists}))


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz", ".dat"])
def test_file_names_give_ids(table, points, tmp_path, suffix):
    for object_id, curve in points.groupby("id"):
        rows = curve[:0] if object_id == table["id"][0] else curve
        rows[FIELDS].to_csv(tmp_path / f"{object_id}{suffix}", index=False)
    (tmp_path / "README.txt").write_text("Light curves")
    assert_same_curves(read_curves(tmp_path), read_curves(points[60:], table))


def test_file_name_pattern_gives_ids_and_bands(table, points, expected, tmp_path):
    for (object_id, band), curve in points.groupby(["id", "band"]):
        rows = curve[["mjd", "mag", "mag_err"]]
        rows.to_csv(tmp_path / f"lc_{object_id}_{band}.txt", sep=" ", header=False, index=False)
    table.to_csv(tmp_path / "objects.csv")
    keys = {"file_name": "lc_{id}_{band}.txt", "names": ["mjd", "mag", "mag_err"]}
    assert_same_curves(read_curves(tmp_path, **keys), expected)


def test_files_with_an_id_column_keep_their_ids(points, expected, tmp_path):
    points[:100].to_parquet(tmp_path / "part0.parquet")
    points[100:].reset_index(drop=True).to_parquet(tmp_path / "part1.parquet")
    assert_same_curves(read_curves(tmp_path), expected)


def test_inconsistent_directories_are_refused(points, expected, tmp_path):
    with pytest.raises(InputError, match="has no light curve"):
        read_curves(tmp_path)
    curve = points.loc[:59, FIELDS]
    curve.to_csv(tmp_path / "007.csv", index=False)
    first = replace(expected.select_rows(slice(1)), ids=np.array(["007"]))
    assert_same_curves(read_curves(tmp_path), first)
    curve.to_csv(tmp_path / "007.txt", index=False)
    with pytest.raises(InputError, match="have the same id"):
        read_curves(tmp_path)
    curve.assign(catflags=1).to_csv(tmp_path / "008.csv", index=False)
    with pytest.raises(InputError, match=r"008\.csv: differs from .* catflags"):
        read_curves(tmp_path)
