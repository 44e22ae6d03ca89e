"""Directories, globs, lists and HATS catalogues as input, and partitioned predictions."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.table import Table

import zcast
from sample_data import convert_to_fluxes, make_catalog, write_hats_catalog
from zcast import cli
from zcast.config.column_map import load_column_map
from zcast.core import duplicates
from zcast.core.partitions import find_partitions
from zcast.pdf.predictions import read_predictions
from zcast.pipeline import partitions
from zcast.readers.inputs import InputSources
from zcast.readers.labels import read_labelled_objects, read_truth

STORED = Path(__file__).parents[1] / "stored/format1"


@pytest.fixture(scope="module")
def model():
    return zcast.load_model(STORED / "models/flux_net")


@pytest.fixture
def objects():
    return make_catalog(60, seed=1).assign(ebv=0.0)


def write_partitions(directory, *frames):
    directory.mkdir(exist_ok=True)
    paths = [directory / f"tile_{5 * index}.parquet" for index in range(len(frames))]
    for path, frame in zip(paths, frames, strict=True):
        frame.to_parquet(path, index=False)
    return paths


@pytest.fixture
def paths(objects, tmp_path):
    return write_partitions(tmp_path / "tiles", objects[:20], objects[20:45], objects[45:])


def list_files(directory):
    return sorted(str(p.relative_to(directory)) for p in directory.rglob("*") if p.is_file())


@pytest.mark.parametrize("form", ["directory", "glob", "list"])
def test_partitions_give_the_predictions_of_one_table(model, objects, paths, tmp_path, form):
    (tmp_path / "tiles/README.txt").write_text("not a table")
    source = {"directory": paths[0].parent, "glob": f"{tmp_path}/tiles/*.parquet", "list": paths}
    expected = model.predict(objects)
    dataset = zcast.predict(model, source[form], tmp_path / "out")
    pd.testing.assert_frame_equal(pq.read_table(dataset).to_pandas(), expected.catalog)
    for predictions in (read_predictions(tmp_path / "out"), model.predict(source[form])):
        pd.testing.assert_frame_equal(predictions.catalog, expected.catalog)
        np.testing.assert_array_equal(predictions.pdfs.density, expected.pdfs.density)


def test_other_formats_and_units_are_converted(model, objects, tmp_path):
    paths = write_partitions(tmp_path / "tiles", objects[:20], objects[:0])
    objects[20:40].rename(columns=str.upper).to_csv(tmp_path / "b.csv", index=False)
    fluxes = Table.from_pandas(convert_to_fluxes(objects[40:], 1000).astype({"id": "int32"}))
    for name in fluxes.colnames:
        fluxes[name].unit = "nJy" if name.startswith("flux") else None
    fluxes.write(tmp_path / "c.fits")
    paths += [tmp_path / "b.csv", tmp_path / "c.fits"]
    catalog = pd.read_parquet(zcast.predict(model, paths, tmp_path / "out"))
    pd.testing.assert_frame_equal(catalog, model.predict(objects).catalog, atol=1e-4)
    dataset = read_labelled_objects(InputSources.from_arguments(paths), "redshift", "simulated")
    expected = read_labelled_objects(InputSources.from_arguments(objects), "redshift", "simulated")
    np.testing.assert_allclose(dataset.photometry.flux, expected.photometry.flux, rtol=1e-5)
    np.testing.assert_array_equal(dataset.ids, expected.ids)


@pytest.mark.parametrize(
    ("change_partition", "message"),
    [
        (convert_to_fluxes, "unit"),
        (lambda frame: frame.drop(columns="id"), "the id column"),
        (lambda frame: frame.drop(columns=["ra", "dec"]), "the columns besides the bands"),
        (lambda frame: frame.assign(id=frame["id"] - 1), "id 1000029 occurs in"),
        (lambda frame: frame.assign(id="x" + frame["id"].astype(str)), "type"),
    ],
)
def test_inconsistent_partition_is_refused(model, objects, tmp_path, change_partition, message):
    paths = write_partitions(tmp_path / "tiles", objects[:30], change_partition(objects[30:]))
    with pytest.raises(zcast.InputError, match=message):
        zcast.predict(model, paths, tmp_path / "out")
    assert not (tmp_path / "out/dataset").exists()
    with pytest.raises(zcast.InputError, match=message):
        model.predict(paths)
    with pytest.raises(zcast.InputError, match=message):
        zcast.fit_model(paths)


def test_invalid_sources_are_refused(model, paths, tmp_path):
    (tmp_path / "empty").mkdir()
    for source, message in (
        (tmp_path / "empty", "has no file with the suffix"),
        (f"{tmp_path}/*.fits", "matches no file"),
        ([*paths, paths[0]], "is given 2 times"),
        ([], "one or more paths"),
    ):
        with pytest.raises(zcast.InputError, match=message):
            zcast.predict(model, source, tmp_path / "out")
    with pytest.raises(zcast.InputError, match="inside the input"):
        zcast.predict(model, paths[0].parent, paths[0].parent / "out")
    with pytest.raises(zcast.InputError, match="Parquet only"):
        zcast.predict(model, paths, tmp_path / "out", format="csv")


def test_classes_are_merged_across_partitions(objects, tmp_path):
    objects["class"] = np.repeat(["star", "QSO", "qso", "galaxy"], 15)
    paths = write_partitions(tmp_path / "tiles", objects[:30], objects[30:])
    truth = read_truth(paths, load_column_map(None), "class", "simulated")
    assert truth.metadata.classes == ("galaxy", "QSO", "star")
    assert truth.class_index[::15].tolist() == [2, 1, 1, 0]


def test_rows_without_ids_are_numbered_across_partitions(model, objects, tmp_path):
    objects = objects.drop(columns="id")
    paths = write_partitions(tmp_path / "tiles", objects[:30], objects[30:])
    zcast.predict(model, paths, tmp_path / "out")
    assert read_predictions(tmp_path / "out").ids.tolist() == list(range(60))
    truth = read_truth(paths, load_column_map(None), "redshift", "simulated")
    assert truth.ids.tolist() == list(range(60))


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_kept_columns_keep_their_values(model, objects, tmp_path, suffix, monkeypatch):
    monkeypatch.setattr("zcast.readers.tables.CHUNK_SIZE", 7)
    objects["parentId"] = pd.array([None, *(2**60 + np.arange(59))], "Int64")
    objects["field"] = ["007"] * 60
    objects["p_star"] = [0.0] * 59 + [0.5]
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path, frame in zip(paths, (objects[:30], objects[30:]), strict=True):
        getattr(frame, f"to_{suffix}")(path, index=False)
    names = ["parentId", "field", "p_star"]
    for index, (source, rows) in enumerate(((paths, objects), (paths[0], objects[:30]))):
        path = zcast.predict(model, source, tmp_path / f"out{index}", keep_columns=names)
        expected = pa.table(rows[names]).to_pydict()
        assert pq.read_table(path).select(names).to_pydict() == expected
        predictions = read_predictions(tmp_path / f"out{index}")
        assert predictions.kept.table.to_pydict() == expected
        assert predictions.target == "redshift"
        assert list(predictions.catalog)[-3:] == names
    for name, message in (("ra", "of their own"), ("absent", "has no column absent")):
        with pytest.raises(zcast.InputError, match=message):
            model.predict(paths, keep_columns=[name])


def test_interrupted_prediction_resumes(model, objects, paths, tmp_path, monkeypatch):
    write_partition = partitions._write_partition
    written = []

    def write_or_interrupt(directory, *arguments):
        written.append(directory)
        if len(written) == 3:
            raise KeyboardInterrupt
        write_partition(directory, *arguments)

    monkeypatch.setattr(partitions, "_write_partition", write_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        zcast.predict(model, paths, tmp_path / "out")
    objects.loc[0, "mag_u"] += 1
    objects[:20].to_parquet(paths[0])
    catalog = pd.read_parquet(zcast.predict(model, paths, tmp_path / "out"))
    assert written[3:] == [written[0], written[2]]
    pd.testing.assert_frame_equal(catalog, model.predict(objects).catalog)
    assert not (tmp_path / "out/.zcast-partial").exists()


def test_only_own_partitions_are_replaced(model, objects, paths, tmp_path):
    out = tmp_path / "out"
    zcast.predict(model, paths, out)
    with pytest.raises(zcast.InputError, match="exists"):
        zcast.predict(model, paths, out)
    (out / "pdfs/notes.txt").write_text("mine")
    zcast.predict(model, paths[:2], out, overwrite=True)
    assert len(pd.read_parquet(out / "dataset")) == 45
    zcast.predict(model, objects, out, overwrite=True)
    expected = [".zcast-manifest.json", "catalog.parquet", "pdfs.hdf5", "pdfs/notes.txt"]
    assert list_files(out) == expected
    zcast.predict(model, paths, out, overwrite=True)
    objects.to_parquet(out / "dataset/part-000001.parquet")
    with pytest.raises(zcast.InputError, match=r"part-000001\.parquet: was not written by zcast"):
        zcast.predict(model, paths, out, overwrite=True)


def test_changed_large_pdf_file_is_not_replaced(model, objects, tmp_path, monkeypatch):
    monkeypatch.setattr("zcast.core.outputs.MAX_HASHED_PDF_BYTES", 0)
    for _ in range(2):
        zcast.predict(model, objects, tmp_path / "out", overwrite=True)
    os.utime(tmp_path / "out/pdfs.hdf5", (0, 0))
    with pytest.raises(zcast.InputError, match="changed since"):
        zcast.predict(model, objects, tmp_path / "out", overwrite=True)


def test_hats_catalog_gives_a_hats_catalog(model, objects, tmp_path):
    write_hats_catalog(tmp_path / "hats", objects)
    dataset = zcast.predict(model, tmp_path / "hats", tmp_path / "out")
    table = find_partitions(tmp_path / "out")
    source = find_partitions(tmp_path / "hats")
    assert [p.pixel for p in table.partitions] == [p.pixel for p in source.partitions]
    assert table.hats_properties["hats_nrows"] == "60"
    catalog = pd.read_parquet(dataset).sort_values("id", ignore_index=True)
    expected = model.predict(objects).catalog
    pd.testing.assert_frame_equal(catalog[list(expected)], expected)
    source.paths[0].unlink()
    with pytest.raises(zcast.InputError, match="lacks 1 of its"):
        model.predict(tmp_path / "hats")


@pytest.mark.slow
def test_lsdb_opens_the_predictions_for_its_collection(model, objects, tmp_path):
    lsdb = pytest.importorskip("lsdb")
    frame = objects.rename(columns={"ra": "alpha", "dec": "delta"})
    catalog = lsdb.from_dataframe(frame, ra_column="alpha", dec_column="delta", lowest_order=0)
    catalog.write_catalog(tmp_path / "hats", catalog_name="objects", as_collection=True)
    zcast.predict(model, tmp_path / "hats", tmp_path / "out", keep_columns=["redshift"])
    opened = lsdb.open_catalog(tmp_path / "out")
    result = opened.compute().sort_values("id")
    assert result.index.name == "_healpix_29"
    assert result["redshift"].tolist() == objects["redshift"].tolist()
    assert result["z_median"].tolist() == model.predict(objects).catalog["z_median"].tolist()
    nearby = opened.cone_search(objects["ra"][0], objects["dec"][0], 1).compute()
    assert nearby["id"].tolist() == [objects["id"][0]]


@pytest.mark.parametrize(("name", "part"), [("stamp_net", "stamps"), ("epoch_net", "light_curves")])
def test_partitions_join_stamps_and_light_curves(name, part, tmp_path):
    model = zcast.load_model(STORED / "models" / name)
    files = {"stamps": "stamps.h5", "light_curves": "light_curves.csv"}
    options = {part: STORED / "inputs" / files[part]}
    objects = pd.read_csv(STORED / "inputs/objects.csv")
    paths = write_partitions(tmp_path / "tiles", objects[:4], objects[4:])
    catalog = pd.read_parquet(zcast.predict(model, paths, tmp_path / "out", **options))
    pd.testing.assert_frame_equal(catalog, model.predict(objects, **options).catalog, atol=1e-5)


def test_command_takes_several_tables_and_evaluate_reads_them(
    model, objects, paths, tmp_path, monkeypatch
):
    monkeypatch.setattr(cli, "configure_process", lambda: None)
    monkeypatch.setattr("zcast.report.evaluation.write_evaluation_figures", lambda *_: None)
    arguments = ["predict", STORED / "models/flux_net", *paths, "--out", tmp_path / "out"]
    cli.main([*map(str, arguments), "--keep-columns", "redshift"])
    scores = zcast.evaluate(tmp_path / "out", paths[0].parent)
    pd.testing.assert_frame_equal(scores, zcast.evaluate(model.predict(objects), objects))


@pytest.mark.parametrize("dtype", [int, str])
def test_repeated_id_is_found_beyond_the_memory_limit(dtype, monkeypatch):
    monkeypatch.setattr(duplicates, "MAX_HASHES_IN_MEMORY", 10)
    chunks = np.split(np.arange(1000).astype(dtype), 10)
    assert duplicates.find_repeated_id(lambda: chunks) is None
    assert duplicates.find_repeated_id(lambda: [*chunks, chunks[3][:1]]) == dtype(300)
