import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from zcast.core.errors import InputError
from zcast.core.provenance import Provenance
from zcast.data import store
from zcast.data.dataset import read_dataset, write_dataset

PROVENANCE = Provenance(step="test")
STORED_DATASETS = sorted((Path(__file__).parents[1] / "stored/format1/datasets").iterdir())


def test_arrays_round_trip(tmp_path):
    columns = {
        "id": np.array([2**63 - 1, 0]),
        "name": np.array(["007", "é"]),
        "none": np.zeros((0, 7)),
    }
    store.write_store(tmp_path / "a.h5", "dataset", columns, PROVENANCE, {"bands": ["g"]})
    np.testing.assert_equal(store.read_store(tmp_path / "a.h5", "dataset"), columns)
    assert store.read_metadata(tmp_path / "a.h5", "dataset") == {"bands": ["g"]}


def test_other_kind_or_later_format_is_refused(tmp_path):
    store.write_store(tmp_path / "a.h5", "dataset", {}, PROVENANCE)
    with pytest.raises(InputError, match="not a zcast seds file"):
        store.read_store(tmp_path / "a.h5", "seds")
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file.attrs["format_version"] += 1
    with pytest.raises(InputError, match="upgrade zcast"):
        store.read_store(tmp_path / "a.h5", "dataset")


def test_interrupted_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a.h5").write_text("old")
    with pytest.raises(RuntimeError), store.create_store(tmp_path / "a.h5", "seds", PROVENANCE):
        raise RuntimeError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_bug_in_a_reader_is_not_reported_as_an_unreadable_file():
    with pytest.raises(IndexError), store.open_store(STORED_DATASETS[0], "dataset"):
        raise IndexError


@pytest.mark.parametrize("path", STORED_DATASETS, ids=lambda path: path.stem)
def test_format_1_dataset_opens_whole(path, tmp_path):
    write_dataset(tmp_path / "copy.h5", read_dataset(path), PROVENANCE)
    with h5py.File(path) as original, h5py.File(tmp_path / "copy.h5") as copy:
        assert original.keys() == copy.keys()
        for name in original:
            assert original[name].dtype == copy[name].dtype
            np.testing.assert_equal(list(copy[name][()]), list(original[name][()]))
    assert store.read_metadata(tmp_path / "copy.h5", "dataset") == store.read_metadata(
        path, "dataset"
    )


def test_parts_and_splits_are_selected_on_reading():
    (path,) = (path for path in STORED_DATASETS if path.stem == "own_stamps")
    expected = read_dataset(path).select_splits("train")
    dataset = read_dataset(path, parts=["stamps"], splits=["train"])
    assert dataset.photometry is None
    assert 0 < dataset.row_count == expected.row_count
    np.testing.assert_array_equal(dataset.stamps.pixels, expected.stamps.pixels)


FULL_DISK_SCRIPT = """
import pathlib, resource, signal, sys, numpy
from zcast.core.provenance import Provenance
from zcast.data.store import write_store
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))
try:
    write_store(pathlib.Path("a.h5"), "stamps", {"x": numpy.ones(2**20)}, Provenance(step="test"))
except ValueError as error:
    sys.exit(str(error))
"""


def test_full_disk_names_the_file_and_leaves_nothing(tmp_path):
    command = [sys.executable, "-c", FULL_DISK_SCRIPT]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.stderr.splitlines()[-1] == "a.h5: cannot be written (File too large)"
    assert not list(tmp_path.iterdir())
