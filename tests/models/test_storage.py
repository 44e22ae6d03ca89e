import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from zcast.core.errors import InputError
from zcast.core.provenance import make_provenance
from zcast.models.runner import NetworkRunner
from zcast.models.storage import PosteriorSampling, read_model, write_model

STORED = Path(__file__).parents[1] / "stored/format1"
MODEL_DIRECTORIES = sorted((STORED / "models").iterdir())


def read_json(directory):
    return json.loads((directory / "model.json").read_text())


def edit_json(directory, **changes):
    (directory / "model.json").write_text(json.dumps(read_json(directory) | changes))


@pytest.fixture
def model_directory(tmp_path):
    """The stored `flux_net`, as this version writes it."""
    write_model(tmp_path, read_model(STORED / "models/flux_net"))
    return tmp_path


@pytest.mark.parametrize("source", [STORED / "model", *MODEL_DIRECTORIES], ids=lambda p: p.name)
def test_rewriting_stored_model_keeps_every_key_and_array(source, tmp_path):
    model = read_model(source)
    write_model(tmp_path, model)
    rewritten = read_model(tmp_path)
    assert rewritten.metadata == model.metadata
    np.testing.assert_equal(rewritten.weights, model.weights)
    np.testing.assert_equal(rewritten.history.to_columns(), model.history.to_columns())
    assert (rewritten.seen is None) == (not (source / "seen.h5").exists())

    old_values = read_json(source)
    new_values = read_json(tmp_path)
    for values in (old_values, new_values):
        del values["provenance"], values["recipe"]["batch_size"]
    assert {key: new_values[key] for key in old_values} == old_values


def test_upgrade_records_used_batch_size():
    assert read_json(STORED / "models/flux_net")["recipe"]["batch_size"] == 512
    metadata = read_model(STORED / "models/flux_net").metadata
    assert metadata.recipe.batch_size == metadata.training_objects // 16
    assert metadata.epochs_completed == 6


def test_record_step_keeps_earlier_provenance(model_directory):
    posterior = PosteriorSampling(draws=5, seed=1)
    model = read_model(model_directory).record_step(make_provenance("x", {}), posterior=posterior)
    assert list(model.metadata.provenance) == ["train", "calibrate", "x"]
    assert model.metadata.posterior == posterior


def test_changed_weight_fails_checksum(model_directory):
    kernel = read_model(model_directory).weights["members/kernel_0"]
    content = bytearray((model_directory / "weights.h5").read_bytes())
    content[content.index(kernel.tobytes())] ^= 1
    (model_directory / "weights.h5").write_bytes(content)
    with pytest.raises(InputError, match=r"weights\.h5: has the checksum"):
        read_model(model_directory)


@pytest.mark.parametrize("name", ["model.json", "weights.h5", "history.h5", "seen.h5"])
def test_truncated_file_is_named(tmp_path, name):
    directory = shutil.copytree(STORED / "models/flux_net", tmp_path / "model")
    (directory / name).write_bytes((directory / name).read_bytes()[:2000])
    with pytest.raises(InputError, match=f"{name}: cannot be read"):
        read_model(directory)


@pytest.mark.parametrize("content", ["[]", "3", '{"architectures": ["bert"]}'])
def test_foreign_model_json_is_refused(tmp_path, content):
    (tmp_path / "model.json").write_text(content)
    with pytest.raises(InputError, match=r"model\.json: is not a zcast model file"):
        read_model(tmp_path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2}, "upgrade zcast"),
        ({"network": "resnet"}, "unknown network 'resnet'"),
        ({"bands": 3}, r"model\.json: bands"),
        ({"recipe": {}}, r"model\.json: recipe\.epochs"),
        ({"scaling": {}}, r"model\.json: scaling: softening"),
        ({"classes": None, "target": "class"}, "classes"),
    ],
)
def test_invalid_metadata_are_refused(model_directory, changes, message):
    edit_json(model_directory, **changes)
    with pytest.raises(InputError, match=message):
        NetworkRunner(read_model(model_directory))


def test_foreign_weights_without_checksum_are_refused(tmp_path):
    directory = shutil.copytree(STORED / "models/flux_net", tmp_path / "model")
    shutil.copy(STORED / "models/stamp_net/weights.h5", directory)
    with pytest.raises(InputError, match="do not fit this network: members/kernel_0"):
        NetworkRunner(read_model(directory))


def test_internal_error_is_not_reported_as_unreadable_file(model_directory, monkeypatch):
    def raise_error(*arguments):
        raise ValueError("a bug")

    monkeypatch.setattr("zcast.models.storage._upgrade_metadata", raise_error)
    with pytest.raises(ValueError, match=r"^a bug$") as error:
        read_model(model_directory)
    assert not isinstance(error.value, InputError)
