"""Only zcast's own files are ever replaced."""

import errno
import fcntl
import json
import shutil
from pathlib import Path

import pytest

from zcast.core.errors import InputError
from zcast.core.files import write_atomically
from zcast.core.outputs import MANIFEST, get_checkpoint_directory, write_output_directory

STORED = Path(__file__).parents[1] / "stored/format1"


def write_output(path, files, kind="predictions", overwrite=False, **options):
    with write_output_directory(path, kind, overwrite=overwrite, **options) as directory:
        for name, text in files.items():
            (directory / name).parent.mkdir(exist_ok=True)
            (directory / name).write_text(text)


def read_files(directory):
    paths = [path for path in directory.rglob("*") if path.is_file() and path.name != MANIFEST]
    return {str(path.relative_to(directory)): path.read_text() for path in paths}


def test_overwrite_replaces_own_files_and_keeps_all_others(tmp_path):
    write_output(tmp_path, {"catalog.parquet": "old", "pdfs.hdf5": "old"})
    write_output(tmp_path / "evaluation", {"pit.png": "", "products/nz.csv": ""}, "evaluation")
    user_files = dict.fromkeys(["notes", "evaluation/a.png", "evaluation/products/b.csv"], "user")
    for name, text in user_files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="add `overwrite=True`"):
        write_output(tmp_path, {"catalog.parquet": "new"})
    write_output(tmp_path, {"catalog.parquet": "new"}, overwrite=True)
    assert read_files(tmp_path) == user_files | {"catalog.parquet": "new"}


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        ("model", "model.json", "not written by zcast"),
        ("predictions", "catalog.csv", "not written by zcast"),
        ("evaluation", "metrics.csv", "not written by zcast"),
        ("model", "thesis.tex", "neither empty nor an earlier output"),
    ],
)
def test_foreign_directory_is_refused(tmp_path, kind, name, message):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=message):
        write_output(tmp_path, {}, kind, overwrite=True)
    assert list(tmp_path.iterdir()) == [tmp_path / name]


def test_edited_output_and_output_of_another_kind_are_kept(tmp_path):
    write_output(tmp_path, {"metrics.csv": "model's"}, "model")
    with pytest.raises(InputError, match="not written by zcast"):
        write_output(tmp_path, {"metrics.csv": "new"}, "evaluation", overwrite=True)
    (tmp_path / "metrics.csv").write_text("edited")
    with pytest.raises(InputError, match="changed since"):
        write_output(tmp_path, {"metrics.csv": "new"}, "model", overwrite=True)
    assert read_files(tmp_path) == {"metrics.csv": "edited"}


def test_own_file_that_is_an_input_is_kept(tmp_path):
    write_output(tmp_path, {"catalog.csv": "old"})
    with pytest.raises(InputError, match="is an input"):
        write_output(tmp_path, {}, overwrite=True, inputs=[tmp_path / "catalog.csv"])


@pytest.mark.parametrize(
    ("kind", "name"),
    [("model", "models/flux_net"), ("predictions", "predictions/flux_net_quantiles")],
)
def test_output_without_a_manifest_is_recognised_by_provenance(tmp_path, kind, name):
    shutil.copytree(STORED / name, tmp_path / "out")
    write_output(tmp_path / "out", {}, kind, overwrite=True)
    assert read_files(tmp_path / "out") == {}


def test_files_saved_during_a_run_are_kept(tmp_path):
    with write_output_directory(tmp_path / "a", "predictions", overwrite=False) as directory:
        (directory / "catalog.parquet").write_text("new")
        (tmp_path / "a/notes").write_text("user")
    assert read_files(tmp_path / "a") == {"catalog.parquet": "new", "notes": "user"}
    with (
        pytest.raises(InputError, match="saved while zcast ran"),
        write_output_directory(tmp_path / "b", "predictions", overwrite=False) as directory,
    ):
        (directory / "catalog.csv").write_text("new")
        (tmp_path / "b/catalog.csv").write_text("user")
    assert (tmp_path / "b/catalog.csv").read_text() == "user"
    assert [path.read_text() for path in tmp_path.glob("b/new-*/catalog.csv")] == ["new"]


def test_second_writer_of_one_output_is_refused_and_others_run(tmp_path):
    with write_output_directory(tmp_path / "model-v2", "model", overwrite=False) as directory:
        (directory / "model.json").write_text("v2")
        with pytest.raises(InputError, match="another zcast command"):
            write_output(tmp_path / "model-v2", {}, "model", overwrite=True)
        write_output(tmp_path / "model", {"model.json": "v1"}, "model")
    assert read_files(tmp_path) == {"model/model.json": "v1", "model-v2/model.json": "v2"}
    assert json.loads((tmp_path / "model" / MANIFEST).read_text())["model"].keys() == {"model.json"}


@pytest.mark.parametrize("target_exists", [False, True])
def test_symbolic_link_is_followed(tmp_path, target_exists):
    if target_exists:
        write_output(tmp_path / "target", {"catalog.parquet": "old"})
    (tmp_path / "link").symlink_to("target")
    write_output(tmp_path / "link", {"catalog.parquet": "new"}, overwrite=True)
    assert (tmp_path / "link").is_symlink()
    assert read_files(tmp_path / "target") == {"catalog.parquet": "new"}


def test_failure_leaves_only_a_checkpoint(tmp_path):
    def interrupt_writer(saves_checkpoint):
        with write_output_directory(tmp_path / "out", "model", overwrite=False) as directory:
            (directory / "weights.h5").write_text("partial")
            if saves_checkpoint:
                get_checkpoint_directory(directory).mkdir()
                (get_checkpoint_directory(directory) / "mlp.h5").write_text("state")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupt_writer(saves_checkpoint=False)
    assert not list(tmp_path.iterdir())
    with pytest.raises(KeyboardInterrupt):
        interrupt_writer(saves_checkpoint=True)
    with write_output_directory(tmp_path / "out", "model", overwrite=False) as directory:
        assert read_files(get_checkpoint_directory(directory)) == {"mlp.h5": "state"}
    assert [path.name for path in (tmp_path / "out").iterdir()] == [MANIFEST]


def test_file_system_without_flock_can_be_written(tmp_path, monkeypatch):
    def refuse_lock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", refuse_lock)
    write_output(tmp_path / "out", {"catalog.parquet": "new"})
    with write_atomically(tmp_path / "file") as temporary_path:
        temporary_path.write_text("new")
    assert read_files(tmp_path) == {"out/catalog.parquet": "new", "file": "new"}


def test_atomic_write_removes_only_abandoned_temporary_directories(tmp_path):
    abandoned = tmp_path / ".partial-model-abcd1234"
    abandoned.mkdir()
    (abandoned / ".lock").touch()
    with (
        write_atomically(tmp_path / "model-v2") as other,
        write_atomically(tmp_path / "model") as a,
    ):
        other.write_text("v2")
        a.write_text("first")
        with write_atomically(tmp_path / "model") as b:
            b.write_text("second")
    assert read_files(tmp_path) == {"model": "first", "model-v2": "v2"}


def test_atomic_write_replaces_a_directory(tmp_path):
    (tmp_path / "model/old").mkdir(parents=True)
    with write_atomically(tmp_path / "model") as directory:
        (directory / "new").mkdir(parents=True)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "new"]
