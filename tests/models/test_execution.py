"""The path that a GPU takes, compiled with XLA for a CPU, under both backends."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from network_support import make_galaxies, make_light_curves, train_briefly
from zcast.models.checkpoints import Checkpoint
from zcast.models.keras import trainer
from zcast.models.keras.trainer import ExecutionSettings

pytestmark = pytest.mark.slow

# Importing TensorFlow fails there, as on a machine that has only JAX.
RUN_PYTEST = """
import sys, pytest
sys.modules["tensorflow"] = None
sys.exit(pytest.main(sys.argv[1:]))
"""


class CrashingCheckpoint(Checkpoint):
    """Saves after every call, and fails after the third save."""

    save_count = 0

    def is_save_due(self):
        return True

    def save(self, arrays, progress):
        super().save(arrays, progress)
        self.save_count += 1
        if self.save_count == 3:
            raise ConnectionError


def use_execution(monkeypatch, **settings):
    monkeypatch.setattr(trainer, "choose_execution", lambda *_: ExecutionSettings(**settings))


def test_xla_weights_do_not_depend_on_streaming_calls_or_resumption(tmp_path, monkeypatch):
    def train_ensemble(checkpoint=None):
        return train_briefly("flux_net", checkpoint=checkpoint, epochs=6, members=2, units=16)

    use_execution(monkeypatch, use_xla=True)
    expected = train_ensemble()
    assert expected.history.validation_loss.min() < -0.5

    # Chunks of 3 steps, in epochs of 16.
    use_execution(monkeypatch, use_xla=True, max_device_bytes=25_000)
    monkeypatch.setattr(trainer, "CALL_SECONDS", 0)
    with pytest.raises(ConnectionError):
        train_ensemble(CrashingCheckpoint(tmp_path / "checkpoint.h5", "key"))
    resumed = train_ensemble(Checkpoint(tmp_path / "checkpoint.h5", "key"))
    np.testing.assert_equal(resumed.weights, expected.weights)
    np.testing.assert_equal(resumed.history.to_columns(), expected.history.to_columns())


@pytest.mark.parametrize(
    ("name", "recipe_changes"), [("cnn", {}), ("lci_cnn", {"width": 0.05, "optimizer": "sgd"})]
)
def test_mixed_precision_trains_float32_weights(name, recipe_changes, rng, monkeypatch):
    dataset = make_galaxies(8, 3, 1)
    metadata = dataset.metadata.model_copy(update={"first_mjd": 51075.0})
    dataset = replace(dataset, light_curves=make_light_curves(12, rng), metadata=metadata)
    use_execution(
        monkeypatch,
        use_xla=True,
        mixed_precision=True,
        max_device_bytes=1,
        validation_value_count=1,
    )
    model = train_briefly(name, dataset, batch_size=4, **recipe_changes)
    assert np.isfinite(model.history.validation_loss).all()
    assert {weight.dtype for weight in model.weights.values()} == {np.dtype("float32")}
    assert all(np.isfinite(weight).all() for weight in model.weights.values())


def test_jax_passes_without_tensorflow():
    paths = [__file__, Path(__file__).with_name("test_train_step.py")]
    arguments = ["-q", "-p", "no:cacheprovider", "-k", "not without_tensorflow", *paths]
    environment = os.environ | {"KERAS_BACKEND": "jax", "JAX_PLATFORMS": "cpu"}
    subprocess.run([sys.executable, "-c", RUN_PYTEST, *arguments], env=environment, check=True)
