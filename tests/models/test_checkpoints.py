import errno
import os
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from network_support import make_galaxies, make_light_curves, make_recipe, train_briefly
from zcast.config.registry import get_network_spec
from zcast.models import checkpoints
from zcast.models.checkpoints import compute_checkpoint_key, open_checkpoint

STEP_COUNT = 20
HOLD_LOCK = """
import logging, pathlib, sys
from zcast.models.checkpoints import open_checkpoint
logging.basicConfig(level="INFO", stream=sys.stdout, format="%(message)s")
with open_checkpoint(pathlib.Path(sys.argv[1]), "a"):
    print("holding", flush=True)
    sys.stdin.read()
"""


def run_training(directory, key="a", fault_step=None, fault=None):
    """Train `mlp` for 4 epochs of 5 steps. Return its weights and history, and the steps run."""
    from zcast.models.keras import trainer

    make_step = trainer.TrainStep
    step_count = 0

    def make_counting_step(*arguments, **keywords):
        step = make_step(*arguments, **keywords)
        run_steps = step.run_steps

        def count_steps(state, chunk, start, stop):
            nonlocal step_count
            step_count += int(stop - start)
            if step_count == fault_step:
                fault()
            return run_steps(state, chunk, start, stop)

        step.run_steps = count_steps
        return step

    with (
        pytest.MonkeyPatch.context() as patch,
        open_checkpoint(directory / "checkpoint.h5", key) as checkpoint,
    ):
        patch.setattr(trainer, "TrainStep", make_counting_step)
        if fault_step:
            patch.setattr(trainer, "CALL_SECONDS", 0)  # one step per call
        model = train_briefly(
            "mlp", make_galaxies(250), checkpoint=checkpoint, epochs=4, batch_size=50
        )
    return (model.weights, model.history.to_columns()), step_count


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    return run_training(tmp_path_factory.mktemp("uninterrupted"))[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "expected", "step"),
    [
        (signal.SIGTERM, pytest.RaisesExc(SystemExit, match="143"), 7),
        (signal.SIGTERM, pytest.RaisesExc(SystemExit, match="143"), 10),
        (signal.SIGINT, pytest.RaisesExc(KeyboardInterrupt), 13),
    ],
)
def test_signal_saves_and_rerun_gives_same_weights(tmp_path, uninterrupted, number, expected, step):
    with expected:
        run_training(tmp_path, fault_step=step, fault=lambda: os.kill(os.getpid(), number))
    np.testing.assert_equal(run_training(tmp_path), (uninterrupted, STEP_COUNT - step))


@pytest.mark.slow
def test_crash_resumes_from_last_save_only_under_same_key(tmp_path, uninterrupted, monkeypatch):
    monkeypatch.setattr(checkpoints, "SAVE_INTERVAL_SECONDS", 0)
    with pytest.raises(ZeroDivisionError):
        run_training(tmp_path, fault_step=13, fault=lambda: 1 / 0)
    for key, step_count in (("a", 8), ("a", 0), ("b", STEP_COUNT)):
        np.testing.assert_equal(run_training(tmp_path, key), (uninterrupted, step_count))


@pytest.mark.slow
def test_duplicate_job_waits_until_holder_is_killed(tmp_path):
    def start_job():
        command = [sys.executable, "-c", HOLD_LOCK, tmp_path / "checkpoint.h5"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    with start_job() as first:
        assert first.stdout.readline() == "holding\n"
        with start_job() as second:
            assert second.stdout.readline().startswith("waiting for another job")
            first.kill()
            assert second.stdout.readline() == "holding\n"


def test_signal_outside_training_stops_at_once(tmp_path):
    handler = signal.getsignal(signal.SIGTERM)
    with pytest.raises(SystemExit, match="143"), open_checkpoint(tmp_path / "checkpoint.h5", "a"):
        signal.raise_signal(signal.SIGTERM)
    assert signal.getsignal(signal.SIGTERM) == handler


def test_signal_after_last_save_is_not_lost(tmp_path):
    with (
        open_checkpoint(tmp_path / "checkpoint.h5", "a") as checkpoint,
        pytest.raises(KeyboardInterrupt),
        checkpoint.defer_signals(),
    ):
        signal.raise_signal(signal.SIGINT)


def test_file_system_without_flock_is_supported(tmp_path, monkeypatch):
    def refuse_lock(descriptor, operation):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", refuse_lock)
    with open_checkpoint(tmp_path / "checkpoint.h5", "a") as checkpoint:
        checkpoint.save({"x": np.arange(3)}, {"loss": np.nan, "state": 2**127})
        np.testing.assert_equal(
            checkpoint.load(), ({"x": np.arange(3)}, {"loss": np.nan, "state": 2**127})
        )


def test_damaged_checkpoint_is_ignored(tmp_path, caplog):
    (tmp_path / "checkpoint.h5").write_bytes(b"truncated")
    with open_checkpoint(tmp_path / "checkpoint.h5", "a") as checkpoint:
        assert checkpoint.load() is None
    assert "ignoring a damaged checkpoint" in caplog.text


def test_key_depends_on_data_recipe_seed_and_code():
    def make_dataset(curve_seed=0):
        curves = make_light_curves(30, np.random.default_rng(curve_seed))
        return replace(make_galaxies(10, 10, 10), light_curves=curves)

    def compute_key(dataset, name="mlp", epochs=1, seed=0, code=""):
        recipe = make_recipe("mlp", epochs=epochs)
        return compute_checkpoint_key(dataset, get_network_spec(name), recipe, seed=seed, code=code)

    dataset = make_dataset()
    keys = [
        compute_key(dataset),
        compute_key(make_dataset(curve_seed=1)),
        compute_key(replace(dataset, redshift=dataset.redshift + 1e-9)),
        compute_key(replace(dataset, split=dataset.split[::-1])),
        compute_key(dataset, name="cnn"),
        compute_key(dataset, epochs=2),
        compute_key(dataset, seed=1),
        compute_key(dataset, code="edited"),
    ]
    assert len(set(keys)) == len(keys)
    assert compute_key(make_dataset()) == keys[0]
