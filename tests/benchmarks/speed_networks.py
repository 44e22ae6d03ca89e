"""zcast's networks and stock TensorFlow Probability's, as cases of speed.py."""

import time
from dataclasses import replace

import numpy as np
from common import DEFAULT_CONFIG

from zcast.config.recipes import load_recipes
from zcast.core.records import select_rows
from zcast.data.dataset import read_dataset
from zcast.models.model import load_model
from zcast.models.storage import read_model

STEP_TIMING_SECONDS = 8
STEPS_PER_EPOCH = {"mlp": 200, "cnn": 16}
PASS_COUNT = 200
REFERENCE_PASS_COUNT = 5000
REFERENCE_OBJECT_COUNT = 48


def read_galaxies(paths, object_count, parts):
    """Return the first objects of the run's test split, of which there must be enough."""
    dataset = read_dataset(
        paths.run_directory / "galaxies/dataset.h5", parts=parts, splits=["test"]
    )
    return dataset.select_rows(np.arange(object_count))


def prepare_training_step(paths, batch_size, implementation, network):
    """zcast augments each batch within its step; the baseline reads inputs that are encoded."""
    parts = ["photometry" if network == "mlp" else "stamps"]
    split = np.repeat(["train", "validation", "calibration"], [2 * batch_size, 8, 2])
    dataset = replace(read_galaxies(paths, len(split), parts), split=split)
    changes = {"batch_size": batch_size, "repeats": STEPS_PER_EPOCH[network] // 2}
    recipe = load_recipes("paper", {network: changes})[network]

    def time_zcast():
        from step_timer import measure_step_seconds

        seconds = measure_step_seconds(dataset, network, recipe, duration=STEP_TIMING_SECONDS)
        return {"seconds": seconds}

    def time_baseline():
        import stock
        import tf_keras

        architecture, batch = stock.fit_architecture(network, dataset, recipe)
        model = stock.build_model(network, architecture, batch.row_count)
        stock.compile_model(network, model, recipe.learning_rate)
        times = []
        callback = tf_keras.callbacks.LambdaCallback(
            on_train_batch_end=lambda *_: times.append(time.perf_counter())
        )
        inputs = architecture.encode_inputs(batch.features)
        model.fit(inputs, batch.labels, batch_size, recipe.repeats, verbose=0, callbacks=[callback])
        return {"seconds": np.median(np.diff(times))}

    return time_zcast if implementation == "zcast" else time_baseline


def make_stock_sampler(model):
    import stock

    from zcast.models.keras.weights import set_weights

    architecture = model.load_architecture()
    zcast_network = architecture.build_network()
    set_weights(zcast_network, model.weights)
    stock_model = stock.build_model(model.metadata.network, architecture, sample_count=1)
    stock.copy_weights(zcast_network, stock_model)
    return stock.make_sampler(model.metadata.network, stock_model)


def compute_moments(outputs):
    """Return each Gaussian mixture's mean and standard deviation, shape (2, object_count)."""
    mean, sigma = np.moveaxis(outputs.astype(float), -1, 0)
    return np.array([mean.mean(axis=1), np.sqrt(mean.var(axis=1) + np.mean(sigma**2, axis=1))])


def prepare_pdfs(paths, object_count, implementation, network):
    """The workload also reports its errors against a reference, which the baseline writes."""
    model = read_model(paths.run_directory / f"galaxies/{network}/model")
    architecture = model.load_architecture()
    galaxies = read_galaxies(paths, object_count, model.metadata.parts)
    inputs = architecture.encode_inputs(architecture.extract_features(galaxies))
    reference_path = paths.work_directory / f"reference_{network}.npy"
    if implementation == "zcast":
        draw_count = DEFAULT_CONFIG.prediction.draws
        predict_outputs = architecture.build_predictor(model.weights, draw_count=draw_count, seed=0)
        predict_outputs(inputs)
    else:
        sample_outputs = make_stock_sampler(model)
        if not reference_path.exists():
            reference_inputs = select_rows(inputs, slice(REFERENCE_OBJECT_COUNT))
            reference_outputs = sample_outputs(reference_inputs, REFERENCE_PASS_COUNT)
            np.save(reference_path, compute_moments(reference_outputs))
        sample_outputs(inputs, 1)

        def predict_outputs(inputs):
            return sample_outputs(inputs, PASS_COUNT)

    def run_workload():
        reference = np.load(reference_path)
        moments = compute_moments(predict_outputs(inputs)[:REFERENCE_OBJECT_COUNT])
        errors = np.sqrt(np.mean(((moments - reference) / reference[1]) ** 2, axis=1))
        return {"mean error": errors[0], "width error": errors[1]}

    return run_workload


def prepare_stamp_net(paths, object_count, implementation):
    """zcast goes from pixels to calibrated, gridded PDFs; the baseline only runs the stock CNN."""
    if implementation == "baseline":
        return prepare_pdfs(paths, object_count, implementation, "cnn")
    model = load_model(paths.run_directory / "galaxies/stamp_net/model")
    galaxies = read_galaxies(paths, object_count, ["stamps"])

    def run_workload():
        model.predict_observations(galaxies).get_pdfs()

    return run_workload
