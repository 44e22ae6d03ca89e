import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from sample_predictions import GRID, PROVENANCE, make_predictions, make_truth
from zcast.core.errors import InputError
from zcast.data.observations import Observations
from zcast.pdf import catalog_file
from zcast.pdf.flags import PredictionFlag, validate_flag_counts
from zcast.pdf.predictions import (
    Predictions,
    iter_prediction_blocks,
    iter_validated_blocks,
    read_predictions,
    write_predictions,
)
from zcast.pdf.qp_file import read_pdfs

STORED_DIRECTORIES = sorted((Path(__file__).parents[1] / "stored/format1/predictions").iterdir())
CATALOG_COLUMNS = (
    "id ra dec z_mode z_median z_mean z_std z_low68 z_high68 z_low95 z_high95 "
    "sigma_model sigma_data odds z_best flags"
)


@pytest.fixture
def predictions():
    return make_predictions(make_truth(25))


@pytest.fixture
def classifications():
    probability = np.array([[0.2, 0.8], [0.5, 0.5]], "f4")
    flags = np.array([0, PredictionFlag.NO_DATA.value])
    objects = Observations(ids=np.array(["a", "b"]))
    return Predictions.from_probabilities(objects, probability, ["star", "=qso"], flags=flags)


def assert_predictions_equal(actual, expected):
    pd.testing.assert_frame_equal(actual.catalog, expected.catalog, check_exact=True)
    assert (actual.id_kind, actual.network) == (expected.id_kind, expected.network)
    np.testing.assert_array_equal(actual.delta_mag, expected.delta_mag)
    if expected.pdfs is not None:
        np.testing.assert_array_equal(
            actual.pdfs.to_grid().density, expected.pdfs.to_grid().density
        )


def test_catalog_has_documented_columns(predictions):
    assert " ".join(predictions.catalog) == CATALOG_COLUMNS
    assert len(predictions) == 25


def test_no_data_gives_nan_estimates_and_flat_pdf():
    flags = np.array([0, PredictionFlag.NO_DATA.value])
    predictions = make_predictions(make_truth(2), flags)
    assert predictions.flags.tolist() == [0, PredictionFlag.NO_DATA | PredictionFlag.FLAT]
    assert predictions.catalog["z_median"].isna().tolist() == [False, True]
    np.testing.assert_allclose(predictions.pdfs.cumulative[1], GRID / GRID[-1], atol=1e-6)


def test_classifier_has_probabilities_and_no_pdfs(classifications, tmp_path):
    assert classifications.classes == ("star", "=qso")
    assert np.isnan(classifications.probability).tolist() == [[False, False], [True, True]]
    classifications.save(tmp_path / "out")
    assert_predictions_equal(read_predictions(tmp_path / "out"), classifications)
    with pytest.raises(InputError, match="classifier's predictions have no redshift PDFs"):
        classifications.plot_pdf("a")


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("row_count", [0, 1, 25])
def test_directory_round_trip(tmp_path, monkeypatch, has_ids, row_count):
    monkeypatch.setattr(catalog_file, "ROW_GROUP_SIZE", 8)
    predictions = make_predictions(make_truth(25, has_ids=has_ids)).select_rows(slice(row_count))
    write_predictions(tmp_path / "out", predictions.iter_blocks(7), PROVENANCE)
    assert_predictions_equal(read_predictions(tmp_path / "out"), predictions)
    blocks = list(iter_prediction_blocks(tmp_path / "out", block_size=10))
    assert len(blocks) == max(-(-row_count // 10), 1)
    assert_predictions_equal(Predictions.concatenate_rows(blocks), predictions)


def test_stored_quantiles_are_copied_unchanged(predictions, tmp_path):
    predictions.save(tmp_path / "first", pdfs="quantiles")
    blocks = iter_prediction_blocks(tmp_path / "first")
    write_predictions(tmp_path / "second", blocks, PROVENANCE, pdfs="quantiles")
    quantiles = read_predictions(tmp_path / "second").pdfs.quantiles
    np.testing.assert_array_equal(quantiles, predictions.pdfs.to_quantiles().quantiles)
    assert read_pdfs(tmp_path / "second").row_count == 25


@pytest.mark.parametrize("directory", STORED_DIRECTORIES, ids=lambda path: path.name)
def test_format_1_directory_is_read_and_saved_again(directory, tmp_path):
    predictions = read_predictions(directory)
    expected = pd.read_parquet(directory / "catalog.parquet")
    pd.testing.assert_frame_equal(predictions.catalog, expected, check_exact=True)
    assert directory.name.startswith(predictions.network)
    assert (predictions.pdfs is None) == directory.name.endswith("_class")
    predictions.save(tmp_path / "out", pdfs="quantiles" if "quant" in directory.name else "grid")
    assert_predictions_equal(read_predictions(tmp_path / "out"), predictions)


@pytest.mark.parametrize(
    ("ids", "id_kind"),
    [([0, 1, 2], "ambiguous"), ([0, 2, 1], "identifier"), (["0", "1", "2"], "identifier")],
)
def test_id_kind_is_inferred_for_older_catalog(tmp_path, ids, id_kind):
    path = replace(make_predictions(make_truth(3)), ids=np.array(ids)).save(tmp_path / "out")
    table = pq.read_table(path)
    metadata = {key: value for key, value in table.schema.metadata.items() if key != b"has_ids"}
    pq.write_table(table.replace_schema_metadata(metadata), path)
    assert read_predictions(path.parent).id_kind == id_kind


def test_foreign_later_and_mismatched_files_are_refused(predictions, tmp_path):
    path = predictions.save(tmp_path / "out")
    table = pq.read_table(path)
    later_metadata = table.schema.metadata | {b"format_version": b"2"}
    for damaged_table, message in (
        (table.replace_schema_metadata({}), "was not written by zcast"),
        (table.replace_schema_metadata(later_metadata), "upgrade zcast"),
        (table.slice(3), "has 22 rows and pdfs.hdf5 has 25"),
    ):
        pq.write_table(damaged_table, path)
        with pytest.raises(InputError, match=message):
            read_predictions(path.parent)


def test_save_replaces_only_on_request(predictions, tmp_path):
    predictions.save(tmp_path / "out", format="csv")
    with pytest.raises(InputError, match="overwrite=True"):
        predictions.save(tmp_path / "out")
    (tmp_path / "out/notes.txt").write_text("the user's")
    predictions.save(tmp_path / "out", pdfs="none", overwrite=True)
    assert {path.name for path in tmp_path.glob("out/[!.]*")} == {"catalog.parquet", "notes.txt"}
    with pytest.raises(InputError, match="no PDFs; predict again"):
        read_predictions(tmp_path / "out").plot_pdf(1000)


@pytest.mark.parametrize("keyword", ["pdfs", "format"])
def test_unknown_format_is_refused(predictions, tmp_path, keyword):
    with pytest.raises(InputError, match=f"`{keyword}=` must be one of .*; got 'xml'"):
        predictions.save(tmp_path / "out", **{keyword: "xml"})
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("row_count", [0, 25])
@pytest.mark.parametrize("format", ["csv", "fits"])
def test_export_keeps_rows_and_values(predictions, tmp_path, format, row_count):
    from astropy.table import Table

    predictions = predictions.select_rows(slice(row_count))
    table = Table.read(predictions.save(tmp_path / "out", format=format))
    assert " ".join(table.colnames) == CATALOG_COLUMNS
    np.testing.assert_array_equal(table["z_median"], predictions.columns["z_median"])
    assert (tmp_path / f"out/catalog.{format}.json").is_file()


def test_csv_keeps_ids_and_escapes_other_text(classifications, tmp_path):
    ids = np.array(["007", 'J01-02, "x"'])
    positions = {"ra": np.array(["=1+1", "01:02:03"]), "dec": np.array(["-02:12:03.5", "@x"])}
    path = replace(classifications, ids=ids, **positions).save(tmp_path / "out", format="csv")
    table = pd.read_csv(path, dtype=str)
    assert table["id"].tolist() == ids.tolist()
    assert table["ra"].tolist() == ["'=1+1", "01:02:03"]
    assert table["dec"].tolist() == ["-02:12:03.5", "'@x"]


@pytest.mark.parametrize(
    ("object_id", "format", "message"),
    [("=1+1", "csv", "as a formula"), ("-x", "csv", "as a formula"), ("é", "fits", "only ASCII")],
)
def test_unrepresentable_id_is_refused(classifications, tmp_path, object_id, format, message):
    predictions = replace(classifications, ids=np.array(["a", object_id]))
    with pytest.raises(InputError, match=message):
        predictions.save(tmp_path / "out", format=format)
    assert not any(tmp_path.iterdir())


def test_inapplicable_catalog_leaves_no_output(tmp_path):
    predictions = make_predictions(make_truth(20), np.full(20, PredictionFlag.OUT_OF_RANGE.value))
    blocks = iter_validated_blocks(predictions.iter_blocks(6))
    with pytest.raises(InputError, match="20 of 20 objects lie outside"):
        write_predictions(tmp_path / "out", blocks, PROVENANCE)
    assert not any(tmp_path.iterdir())


def test_flag_validation_needs_ten_objects():
    validate_flag_counts(Counter(objects=9, no_data=9))
    validate_flag_counts(Counter(objects=10, out_of_range=9))
    with pytest.raises(InputError, match="no object has usable data"):
        validate_flag_counts(Counter(objects=10, no_data=10))


def test_repr_is_short_and_html_is_escaped(predictions, classifications):
    lines = repr(predictions).splitlines()
    assert lines[0].startswith("Predictions of redshift for 25 objects by flux_net")
    assert len(lines) == 12
    markup = replace(classifications, ids=np.array(["<b>", "c"]), network="<i>")._repr_html_()
    assert "1 no_data" in markup and "<table" in markup
    assert "<b>" not in markup and "<i>" not in markup


def test_plot_pdf_draws_object_and_keeps_rcparams(predictions):
    import matplotlib as mpl
    from matplotlib.figure import Figure

    settings = dict(mpl.rcParams)
    ax = Figure().subplots()
    assert predictions.plot_pdf("1003", ax) is ax
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), predictions.pdfs.density[3])
    assert dict(mpl.rcParams) == settings
    with pytest.raises(InputError, match="no object has the id 3"):
        predictions.plot_pdf(3, ax)


@pytest.mark.slow
@pytest.mark.parametrize("pdf_format", ["grid", "quantiles"])
def test_qp_ensemble_matches_file_and_catalog(predictions, tmp_path, pdf_format):
    import qp

    predictions.save(tmp_path / "out", pdfs=pdf_format)
    for ensemble in (
        read_predictions(tmp_path / "out").to_qp(),
        qp.read(str(tmp_path / "out/pdfs.hdf5")),
    ):
        median = ensemble.ppf(0.5).ravel()
        np.testing.assert_allclose(median, predictions.columns["z_median"], atol=1e-3)
        np.testing.assert_array_equal(ensemble.ancil["object_id"], predictions.ids)


@pytest.mark.slow
def test_to_qp_leaves_predictions_unchanged(predictions):
    density = predictions.pdfs.density.copy()
    assert predictions.to_qp().npdf == 25
    np.testing.assert_array_equal(predictions.pdfs.density, density)


def test_missing_qp_names_package(predictions, monkeypatch):
    monkeypatch.setitem(sys.modules, "qp", None)
    with pytest.raises(ModuleNotFoundError, match="pip install qp-prob"):
        predictions.to_qp()
