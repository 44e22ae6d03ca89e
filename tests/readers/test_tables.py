"""Typed table formats and tables in memory: masks, ids, times and vector columns."""

import logging
from decimal import Decimal

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, QTable, Table
from astropy.time import Time

from zcast.core.errors import InputError
from zcast.readers import hdf5_tables, table_formats, tables, text_tables
from zcast.readers.tables import open_table, read_columns

IDS = [2**60 + 1, 7, 8]
MAGNITUDES = [21.5, np.nan, -0.25]
DATES = ["2020-01-31T12:00:00", "2020-02-01T06:00:00"]
MJDS = [58879.5, 58880.25]
ASTROPY_FILE_NAMES = ["t.fits", "t.parquet", "t.h5", "t.ecsv"]


def assert_standard_columns(source):
    columns = read_columns(source, ["mag"], ["id"])
    assert columns["id"].tolist() == IDS
    np.testing.assert_array_equal(columns["mag"], MAGNITUDES)
    assert columns["mag"].dtype == np.dtype("=f8")
    assert all(values.flags.writeable for values in columns.values())


def write_astropy_table(table, path, **options):
    if path.suffix == ".h5":
        options |= {"path": "data", "serialize_meta": True}
    table.write(path, **options)
    return path


def read_times(source):
    return open_table(source, bool).read_columns(times=["time"])["time"]


@pytest.mark.parametrize(
    "name",
    ["t.fits", "t.fits.gz", "t.parquet", "t.csv", "t.ecsv", "t.tbl", "t.h5", "t.vot", "t.mrt"],
)
def test_formats_give_equal_columns(tmp_path, monkeypatch, name):
    monkeypatch.setattr(tables, "CHUNK_SIZE", 2)
    path = tmp_path / name
    table = Table({"ID": IDS, "Mag": np.ma.masked_invalid(MAGNITUDES), "note": ["a b", "c", "d"]})
    if name.endswith("parquet"):
        table.to_pandas().to_parquet(path)
    elif name.endswith("h5"):
        with h5py.File(path, "w") as file:
            file["photometry/ID"] = IDS
            file["photometry/Mag"] = np.array(MAGNITUDES, ">f4")
            file["note"] = ["a b", "c", "d"]
    else:
        formats = {"t.tbl": "ascii.ipac", "t.vot": "votable", "t.mrt": "ascii.mrt"}
        table.write(path, format=formats.get(name))
    assert_standard_columns(str(path))
    chunks = open_table(path, "id".__eq__).iter_chunks(text=["note"])
    assert [chunk["note"].tolist() for chunk in chunks] == [["a b", "c"], ["d"]]


@pytest.mark.parametrize(
    "source",
    [
        pd.DataFrame({"id": IDS, "mag": MAGNITUDES}, index=[5, 3, 4]),
        pd.DataFrame({"id": IDS, "mag": MAGNITUDES}).set_index("id"),
        pd.DataFrame({"id": IDS, "mag": MAGNITUDES}).convert_dtypes(),
        pd.DataFrame({"id": IDS, "mag": MAGNITUDES}).convert_dtypes(dtype_backend="pyarrow"),
        pd.DataFrame({"id": pd.Categorical(IDS), "mag": [21.5, "--", "-0.25"]}),
        Table({"id": IDS, "mag": np.ma.array([21.5, 3, -0.25], mask=[0, 1, 0])}),
        QTable({"id": IDS, "mag": MaskedColumn([21.5, 3, -0.25], mask=[0, 1, 0], unit="mag")}),
        pa.table({"id": pa.chunked_array([IDS[:1], IDS[1:]]), "mag": [21.5, None, -0.25]}),
        pa.table({"id": IDS, "mag": [Decimal("21.5"), None, Decimal("-0.25")]}),
        {"id": np.array(IDS, ">i8"), "mag": np.ma.array([21.5, 3, -0.25], mask=[0, 1, 0])},
        {"id": IDS, "mag": [21.5, None, -0.25]},
    ],
)
def test_memory_sources_give_equal_columns(source):
    assert_standard_columns(source)


@pytest.mark.parametrize("name", [*ASTROPY_FILE_NAMES, None])
def test_units_come_from_source(tmp_path, name):
    table = Table({"ID": IDS, "Flux": MAGNITUDES}, units={"Flux": "nJy"})
    source = write_astropy_table(table, tmp_path / name) if name else table
    assert open_table(source, "id".__eq__).units == {"id": "", "flux": "nJy"}


@pytest.mark.parametrize("name", [*ASTROPY_FILE_NAMES, None])
def test_empty_table_gives_one_chunk(tmp_path, name):
    table = Table({"id": IDS, "mag": MAGNITUDES})[:0]
    source = write_astropy_table(table, tmp_path / name) if name else table
    (chunk,) = open_table(source, "id".__eq__).iter_chunks(["mag"], ["id"])
    assert chunk["mag"].shape == chunk["id"].shape == (0,)


@pytest.mark.parametrize("name", ASTROPY_FILE_NAMES)
def test_astropy_mask_columns_are_applied(tmp_path, name):
    mask = [False, True, False]
    table = Table(
        {
            "id": IDS,
            "mag": np.ma.array([21.5, 3, -0.25], mask=mask),
            "class": np.ma.array(["a", "b", "c"], mask=mask),
        }
    )
    # Parquet and HDF5 get mask columns by default.
    options = {"serialize_method": "data_mask"} if name in ("t.fits", "t.ecsv") else {}
    path = write_astropy_table(table, tmp_path / name, **options)
    assert_standard_columns(path)
    reader = open_table(path, "id".__eq__)
    assert list(reader.units) == ["id", "mag", "class"]
    assert reader.read_columns(text=["class"])["class"].tolist() == ["a", "", "c"]


@pytest.mark.parametrize(
    ("options", "values", "expected"),
    [
        ({"format": "J", "null": -1}, np.array([3, -1]), [3, np.nan]),
        ({"format": "I", "null": 32767, "bzero": 32768}, np.array([3, 65535], "u2"), [3, np.nan]),
    ],
)
def test_fits_tnull_is_masked(tmp_path, options, values, expected):
    column = fits.Column("count", array=values, **options)
    fits.BinTableHDU.from_columns([column]).writeto(tmp_path / "t.fits")
    np.testing.assert_array_equal(read_columns(tmp_path / "t.fits", ["count"])["count"], expected)


@pytest.mark.parametrize("name", ["t.parquet", "t.fits", None])
def test_nullable_integers_stay_exact(tmp_path, name):
    source = pd.DataFrame({"id": pd.array([2**60 + 1, None], "Int64")})
    if name == "t.parquet":
        source.to_parquet(tmp_path / name)
    elif name:
        Table.from_pandas(source).write(tmp_path / name)
    source = tmp_path / name if name else source
    assert read_columns(source, text=["id"])["id"].tolist() == [str(2**60 + 1), ""]
    with pytest.raises(InputError, match="row 2: column 'id' is blank"):
        read_columns(source, identifiers=["id"])


@pytest.mark.parametrize("ids", [np.array([1, 1.3e18]), np.array([1, 2e7], "f4")])
def test_rounded_float_ids_are_refused(ids):
    with pytest.raises(InputError, match=r"row 2: .* rounded by storage as float.*'id: null'"):
        read_columns({"id": ids}, identifiers=["id"])


def test_text_conversion_normalizes_labels():
    source = {"a": [1.0, np.nan], "b": [True, False], "c": [b" x ", b"N/A"], "d": ["2.0", "2.5"]}
    columns = read_columns(source, text=list(source))
    expected = {"a": ["1", ""], "b": ["True", "False"], "c": ["x", ""], "d": ["2", "2.5"]}
    assert {name: values.tolist() for name, values in columns.items()} == expected


@pytest.mark.parametrize(
    "values",
    [
        np.array(DATES, "datetime64[s]"),
        np.array(DATES, "datetime64[m]"),
        pd.Series(pd.to_datetime(DATES)),
        pd.Series(pd.to_datetime(DATES, utc=True).tz_convert("Asia/Tokyo")),
        pa.array(np.array(DATES, "datetime64[ns]")),
        Time(DATES),
        DATES,
        ["2020-01-31 13:00:00+01:00", "2020-02-01T06:00Z"],
    ],
)
def test_timestamps_are_times_but_not_numbers(values):
    np.testing.assert_array_equal(read_times({"time": values}), MJDS)
    with pytest.raises(InputError, match=r"column 'time' (holds dates|is not a number)"):
        read_columns({"time": values}, ["time"])


@pytest.mark.parametrize("name", [*ASTROPY_FILE_NAMES, "t.csv"])
def test_astropy_times_in_files_become_mjd(tmp_path, name):
    path = write_astropy_table(Table({"id": [1, 2], "time": Time(DATES)}), tmp_path / name)
    np.testing.assert_array_equal(read_times(path), MJDS)
    with pytest.raises(InputError, match="column 'time'"):
        read_columns(path, ["time"])


def test_times_keep_numbers_and_blanks():
    np.testing.assert_array_equal(read_times({"time": ["5473.9", ""]}), [5473.9, np.nan])
    np.testing.assert_array_equal(read_times({"time": ["5.5e-1"]}), [0.55])
    np.testing.assert_array_equal(read_times({"time": [DATES[0], None]}), [MJDS[0], np.nan])
    dates = np.array(["2020-01-31", "NaT"], "datetime64[D]")
    np.testing.assert_array_equal(read_times({"time": dates}), [58879, np.nan])


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([DATES[0], "2020"], "row 2: '2020' in column 'time' is not an ISO 8601 date"),
        (["01/02/2020"], "row 1: '01/02/2020' in column 'time' is not an ISO 8601 date"),
        (np.array([3], "timedelta64[s]"), "holds dates or durations"),
    ],
)
def test_ambiguous_times_are_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        read_times({"time": values})


def test_first_hdu_with_known_columns_is_read_and_logged(tmp_path, caplog):
    hdus = [
        fits.PrimaryHDU(),
        fits.BinTableHDU(Table({"setting": [1]}), name="CONFIG"),
        fits.BinTableHDU(Table({"id": IDS, "mag": MAGNITUDES}), name="OBJECTS"),
        fits.BinTableHDU(Table({"id": [1], "mag": [2.0]}), name="OTHERS"),
    ]
    fits.HDUList(hdus).writeto(tmp_path / "t.fits")
    with caplog.at_level(logging.INFO):
        assert_standard_columns(tmp_path / "t.fits")
    assert "has 3 tables; reading HDU 2 (OBJECTS)" in caplog.text


@pytest.mark.parametrize("name", ["t.fits", "t.parquet", "t.h5", None])
def test_vector_columns_are_split(tmp_path, name):
    flux = np.ma.array([[1.0, 2], [3, 4]], mask=[[0, 0], [0, 1]])
    table = Table({"id": [1, 2], "flux": flux}, units={"flux": "nJy"})
    reader = open_table(write_astropy_table(table, tmp_path / name) if name else table, bool)
    assert reader.units == {"id": "", "flux_0": "nJy", "flux_1": "nJy"}
    np.testing.assert_array_equal(reader.read_columns(["flux_1"])["flux_1"], [2, np.nan])
    with pytest.raises(InputError, match=r"'flux' holds arrays.*'flux_0'"):
        reader.read_columns(["flux"])


def test_hdf5_matrices_are_vectors_except_in_zcast_files(tmp_path):
    path = tmp_path / "t.h5"
    with h5py.File(path, "w") as file:
        file["id"] = [1, 2]
        file["flux"] = [[1, 2], [3, 4]]
        file["stamps"] = np.zeros((2, 8, 8, 2))
    assert list(open_table(path, bool).units) == ["flux_0", "flux_1", "id"]
    assert read_columns(path, ["flux_1"])["flux_1"].tolist() == [2, 4]
    with h5py.File(path, "a") as file:
        file.attrs.update(kind="dataset", format_version=1)
    assert list(open_table(path, bool).units) == ["id"]


@pytest.mark.filterwarnings("ignore:serializing objects with pickle")
def test_pandas_hdf5_is_read_without_unpickling(tmp_path):
    pytest.importorskip("tables")
    path = tmp_path / "t.h5"
    frame = pd.DataFrame({"id": IDS, "ra": 1.5, "mag": MAGNITUDES, "note": "a"})
    frame["time"] = pd.to_datetime([*DATES, None])
    for source in (frame, frame.set_index("id")):
        source.to_hdf(path, key="objects", mode="w")
        assert_standard_columns(path)
        assert set(open_table(path, bool).units) == set(frame)
    np.testing.assert_array_equal(read_times(path), [*MJDS, np.nan])
    with pytest.raises(InputError, match=r"column 'note' is pickled.*to_parquet"):
        read_columns(path, text=["note"])
    frame.to_hdf(path, key="objects", mode="w", format="table")
    with pytest.raises(InputError, match=r"pickled.*to_parquet"):
        open_table(path, bool)
    frame[:0].to_hdf(path, key="objects", mode="w")
    with pytest.raises(InputError, match="empty"):
        open_table(path, bool)


def test_list_columns_need_one_length(tmp_path):
    table = pa.table({"flux": [None, [1.0, 2], []], "ragged": [[1], [2, 3], [4, 5]]})
    pq.write_table(table, tmp_path / "t.parquet")
    for source in (table, table.to_pandas(), tmp_path / "t.parquet"):
        values = read_columns(source, ["flux_1"])["flux_1"]
        np.testing.assert_array_equal(values, [np.nan, 2, np.nan])
        with pytest.raises(InputError, match=r"row \d: .*'ragged' does not have \d elements"):
            read_columns(source, ["ragged_0"])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (3, "is not a path, a pandas DataFrame"),
        ({"id": [1, 2], "mag": [1.0]}, r"columns of different lengths, \[1, 2\]"),
        ({"id": [1], "mag": 2.0}, "'mag' is not an array"),
        ({"id": [1], "mag": [{"a": 1}]}, "'mag' of type struct"),
    ],
)
def test_invalid_memory_source_is_refused(source, cause):
    with pytest.raises(InputError, match=f"^the table: .*{cause}"):
        read_columns(source, ["mag"], ["id"])


@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyUserWarning")
@pytest.mark.parametrize("name", ["t.fits", "t.fits.gz", "t.parquet", "t.h5"])
@pytest.mark.parametrize("kept_fraction", [0, 0.6])
def test_truncated_file_is_refused(tmp_path, name, kept_fraction):
    table = Table({"id": np.arange(9999), "mag": np.arange(9999) / 7})
    path = write_astropy_table(table, tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(kept_fraction * path.stat().st_size)])
    with pytest.raises(InputError, match=f"{name}: "):
        read_columns(path, ["mag"], ["id"])


@pytest.mark.parametrize(
    ("name", "module", "function_name"),
    [
        ("t.csv", text_tables, "find_header"),
        ("t.csv", text_tables, "is_comment"),
        ("t.csv", tables, "convert_to_numbers"),
        ("t.fits", table_formats, "make_chunk"),
        ("t.parquet", table_formats, "make_chunk"),
        ("t.h5", hdf5_tables, "make_chunk"),
    ],
)
def test_internal_errors_are_not_input_errors(tmp_path, monkeypatch, name, module, function_name):
    def raise_error(*arguments):
        raise ValueError("a bug")

    path = write_astropy_table(Table({"id": IDS, "mag": MAGNITUDES}), tmp_path / name)
    monkeypatch.setattr(module, function_name, raise_error)
    with pytest.raises(ValueError, match=r"^a bug$"):
        read_columns(path, ["mag"], ["id"])
