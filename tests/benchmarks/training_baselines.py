"""Ten minutes of training with stock layers, at the paper's learning rate and two higher ones."""

import json
import time

import numpy as np
import stock
import tf_keras

from zcast.config.recipes import load_recipes

LEARNING_RATES = (1e-4, 1e-3, 1e-2)
TRAINING_SECONDS = 600
PASS_COUNT = 40


def compute_point_scores(predicted, redshift):
    residual = predicted - redshift
    return {
        "nmad": float(1.48 * np.median(np.abs(residual - np.median(residual)) / (1 + redshift))),
        "outliers": float(np.mean(np.abs(residual) > 0.15 * (1 + redshift))),
    }


class TimeLimit(tf_keras.callbacks.Callback):
    """Stops after `TRAINING_SECONDS`, and keeps the weights with the lowest validation loss."""

    def on_train_begin(self, logs):
        self.deadline = time.perf_counter() + TRAINING_SECONDS
        self.best_loss = np.inf

    def on_train_batch_end(self, batch, logs):
        self.model.stop_training = time.perf_counter() > self.deadline

    def on_epoch_end(self, epoch, logs):
        if logs["val_loss"] < self.best_loss:
            self.best_loss = logs["val_loss"]
            self.best_weights = self.model.get_weights()


def train_baseline(dataset, network, learning_rate):
    """Return the validation scores of one training."""
    recipe = load_recipes("paper")[network]
    architecture, batch = stock.fit_architecture(network, dataset, recipe)
    inputs, labels = stock.make_augmented_copies(network, architecture, batch)
    validation = dataset.select_splits("validation")
    validation_inputs = architecture.encode_inputs(architecture.extract_features(validation))

    tf_keras.utils.set_random_seed(0)
    model = stock.build_model(network, architecture, len(labels))
    stock.compile_model(network, model, learning_rate)
    time_limit = TimeLimit()
    history = model.fit(
        inputs,
        labels,
        recipe.batch_size,
        recipe.epochs,
        verbose=0,
        callbacks=[time_limit],
        validation_data=(validation_inputs, validation.labels.astype("f4")),
    )
    model.set_weights(time_limit.best_weights)
    outputs = stock.make_sampler(network, model)(validation_inputs, PASS_COUNT)
    scores = compute_point_scores(outputs[..., 0].mean(axis=1), validation.labels)
    return scores | {"epochs": len(history.epoch)}


def get_baseline_scores(dataset, network, work_directory):
    """Return the scores at each of `LEARNING_RATES`, which are cached in `work_directory`."""
    work_directory.mkdir(parents=True, exist_ok=True)
    scores = []
    for learning_rate in LEARNING_RATES:
        path = work_directory / f"stock_{network}_{learning_rate:g}.json"
        if not path.exists():
            path.write_text(json.dumps(train_baseline(dataset, network, learning_rate)))
        scores.append(json.loads(path.read_text()))
    return scores
