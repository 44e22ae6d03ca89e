import zipfile
from pathlib import Path

import pandas as pd
import pytest

import zcast

STORED = Path(__file__).parents[1] / "stored/format1"


def test_archive_predicts_like_its_directory(tmp_path):
    model = zcast.load_model(STORED / "models/flux_net")
    path = model.save(tmp_path / "model.zip")
    assert list(tmp_path.iterdir()) == [path] and path.is_file()
    catalog = pd.read_parquet(zcast.predict(path, STORED / "inputs/objects.csv", tmp_path / "out"))
    pd.testing.assert_frame_equal(catalog, model.predict(STORED / "inputs/objects.csv").catalog)
    pd.testing.assert_frame_equal(zcast.load_model(path).scores, model.scores)


def test_only_an_own_archive_is_replaced(tmp_path):
    model = zcast.load_model(STORED / "models/flux_net")
    path = model.save(tmp_path / "model.zip")
    with pytest.raises(zcast.InputError, match="exists"):
        model.save(path)
    model.save(path, overwrite=True)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("notes.txt", "mine")
    with pytest.raises(zcast.InputError, match="not written by zcast"):
        model.save(path, overwrite=True)
    with pytest.raises(zcast.InputError, match="not written by zcast"):
        zcast.train(STORED / "inputs/objects.csv", path, overwrite=True)


def test_other_file_is_refused_by_its_own_name(tmp_path):
    path = tmp_path / "model.zip"
    path.write_text("text")
    with pytest.raises(zcast.InputError, match=r"model\.zip: cannot be read"):
        zcast.load_model(path)
    zipfile.ZipFile(path, "w").close()
    with pytest.raises(zcast.InputError, match=r"model\.zip/model\.json"):
        zcast.load_model(path)
