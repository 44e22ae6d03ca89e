"""The CPU time and validation loss of a training, by this source tree and by zcast 0.3.0.

Usage: python tests/benchmarks/training_030.py CHECKOUT_030 DATASET NETWORK [EPOCHS]

Both train with the `fast` recipe, at the same time, in a process of one thread each. Each has the
settings that its own commands give a process.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path

WORKER_OPTION = "--version"
THREAD_VARIABLES = ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS")


class StepClock:
    """A stand-in for either version's checkpoint, which is first consulted after one step."""

    first_step_time = None

    def is_save_due(self):
        self.first_step_time = self.first_step_time or time.process_time()
        return False

    due = is_save_due
    defer_signals = nullcontext

    def load(self):
        return None

    def save(self, arrays, progress):
        pass


def prepare_current_training(dataset_path, network, changes, clock):
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    import zcast.models.keras.trainer  # noqa: F401  (the import is not timed)
    from zcast.config.recipes import load_recipes
    from zcast.config.registry import get_network_spec
    from zcast.core.allocator import retain_freed_memory
    from zcast.data.dataset import read_dataset
    from zcast.models.training import train_network

    retain_freed_memory()
    spec = get_network_spec(network)
    parts = spec.get_parts(has_catalog_bands=False)
    dataset = read_dataset(dataset_path, parts=parts, splits=("train", "validation", "calibration"))
    recipe = load_recipes(overrides={network: changes})[network]
    return lambda: (
        train_network(dataset, spec, recipe, seed=0, checkpoint=clock).history.validation_loss
    )


def prepare_030_training(dataset_path, network, changes, clock):
    from zcast.graph.config import ROOT, resolve
    from zcast.io import store
    from zcast.io.datasets import read_split
    from zcast.memory import reuse_freed_memory
    from zcast.networks.architecture import architecture
    from zcast.networks.trainer import train

    reuse_freed_memory()
    module = architecture(network)
    names = [*module.COLUMNS, "redshift"]
    splits = [read_split(dataset_path, split, names) for split in ("train", "validation")]
    data = [(columns, columns.pop("redshift")) for columns in splits]
    metadata = store.read_meta(dataset_path, "dataset")
    recipe = resolve({"run": "bench"}, ROOT)["training"]["networks"][network] | changes
    return lambda: train(module, *data, metadata, recipe, seed=0, checkpoint=clock).history[
        "validation_loss"
    ]


def run_worker(version, dataset_path, network, epochs=None):
    prepare_training = prepare_030_training if version == "0.3.0" else prepare_current_training
    clock = StepClock()
    changes = {"epochs": int(epochs)} if epochs else {}
    run_training = prepare_training(Path(dataset_path), network, changes, clock)
    start_time = time.process_time()
    validation_loss = run_training()
    figures = {
        "seconds": time.process_time() - start_time,
        "seconds after the first step": time.process_time() - clock.first_step_time,
        "validation loss": float(min(validation_loss)),
    }
    print(json.dumps(figures))


def main(old_checkout, *arguments):
    checkouts = {"0.3.0": Path(old_checkout), "current": Path(__file__).parents[2]}
    environment = os.environ | dict.fromkeys(THREAD_VARIABLES, "1") | {"CUDA_VISIBLE_DEVICES": "-1"}
    processes = {
        version: subprocess.Popen(
            [sys.executable, __file__, WORKER_OPTION, version, *arguments],
            env=environment | {"PYTHONPATH": str(checkout / "workflow/src")},
            stdout=subprocess.PIPE,
        )
        for version, checkout in checkouts.items()
    }
    old, new = (json.loads(process.communicate()[0]) for process in processes.values())
    for name in old:
        ratio = old[name] / new[name]
        print(f"{name}: 0.3.0 {old[name]:.4g}, current {new[name]:.4g}, ratio {ratio:.2f}")


if __name__ == "__main__":
    if sys.argv[1] == WORKER_OPTION:
        run_worker(*sys.argv[2:])
    else:
        main(*sys.argv[1:])
