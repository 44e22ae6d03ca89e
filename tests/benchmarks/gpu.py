"""Samples per second of zcast's trainer and of a plain `model.fit` from host arrays.

Usage: KERAS_BACKEND=jax python tests/benchmarks/gpu.py DATASET NETWORK [PARENT_MODEL...]

Both train the same network with the `paper` recipe's batch size. `model.fit` gets inputs that are
encoded already, and neither augments nor validates.
"""

import sys
import time
from pathlib import Path

import numpy as np
from step_timer import measure_step_seconds

from zcast.config.recipes import load_recipes
from zcast.config.registry import get_network_spec
from zcast.core.records import select_rows
from zcast.data.dataset import read_dataset
from zcast.models.architecture import Batch, import_architecture
from zcast.models.keras.device import check_device
from zcast.models.storage import read_model

DURATION_SECONDS = 4
MIN_FIT_STEP_COUNT = 100  # per epoch, so that the start of an epoch does not count against `fit`
MAX_FIT_BYTES = 2**31


def measure_trainer_rate(dataset, network, parents=(), on_compiled=None):
    recipe = load_recipes("paper")[network]
    recipe = recipe.model_copy(update={"repeats": min(recipe.repeats, 8)})
    batch_size = recipe.plan_training(dataset.select_splits("train").row_count).batch_size
    return batch_size / measure_step_seconds(
        dataset,
        network,
        recipe,
        duration=DURATION_SECONDS,
        parents=parents,
        on_compiled=on_compiled,
    )


def measure_fit_rate(dataset, network, on_compiled=None):
    recipe = load_recipes("paper")[network]
    training = dataset.select_splits("train")
    architecture_type = import_architecture(get_network_spec(network))
    labels = training.labels.astype("f4")
    batch = Batch(architecture_type.extract_features(training), labels, labels * 0 + 1)
    architecture = architecture_type(
        recipe, architecture_type.fit_preprocessing(batch, dataset.metadata)
    )
    inputs = architecture.encode_inputs(batch.features)

    batch_bytes = recipe.batch_size * sum(values[0].nbytes for values in inputs.values())
    step_count = min(MIN_FIT_STEP_COUNT, MAX_FIT_BYTES // batch_bytes)
    rows = np.arange(step_count * recipe.batch_size) % len(labels)
    data = (select_rows(inputs, rows), labels[rows])
    model = architecture.build_network()
    model.compile(recipe.optimizer, architecture.build_loss())
    model.fit(*data, recipe.batch_size, verbose=0)
    if on_compiled:
        on_compiled()
    start_time = time.perf_counter()
    model.fit(*data, recipe.batch_size, epochs=2, verbose=0)
    return 2 * len(rows) / (time.perf_counter() - start_time)


def main(dataset_path, network, *parent_paths):
    check_device(gpus=1, allow_cpu=True)
    dataset = read_dataset(Path(dataset_path))
    rate = measure_trainer_rate(dataset, network, [read_model(Path(path)) for path in parent_paths])
    fit_rate = measure_fit_rate(dataset, network)
    recipe = load_recipes("paper")[network]
    sample_count = recipe.epochs * recipe.repeats * dataset.select_splits("train").row_count
    print(
        f"{network}: {rate:.0f} samples/s, {rate / fit_rate:.1f}x model.fit; "
        f"all {recipe.epochs} epochs take {sample_count / rate / 3600:.2f} h"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
