"""A Keras network's outputs under draws of its weights."""

import keras
import numpy as np

from zcast.config.recipes import Recipe
from zcast.core.records import Records, select_rows
from zcast.core.rng import make_rng
from zcast.core.types import Array, Columns
from zcast.models.architecture import Architecture, Predictor, Preprocessing, Weights
from zcast.models.keras.flipout import list_flipout_layers
from zcast.models.keras.weights import seed_layers, set_weights

BATCH_VALUE_COUNT = 2**20  # input values per batch; more do not fit in the CPU's cache


class KerasArchitecture[RecipeT: Recipe, PreprocessingT: Preprocessing, FeaturesT: Records](
    Architecture[RecipeT, PreprocessingT, FeaturesT]
):
    """Base of the architectures that also predict with Keras."""

    def load_network(self, weights: Weights) -> keras.Model:
        """Return the network for prediction, with the trained `weights`."""
        network = self.build_network()
        set_weights(network, weights)
        return network

    def build_predictor(self, weights: Weights, *, draw_count: int, seed: int) -> Predictor:
        with seed_layers(seed):
            network = self.load_network(weights)
        return make_posterior_predictor(network, draw_count=draw_count, seed=seed)


def run_network(network: keras.Model, inputs: Columns) -> Array:
    """Return the outputs at the current means of the weights."""
    object_count = len(next(iter(inputs.values())))
    values_per_object = sum(int(np.prod(values.shape[1:])) for values in inputs.values())
    batch_size = max(BATCH_VALUE_COUNT // values_per_object, 1)
    outputs = [
        network.predict_on_batch(select_rows(inputs, slice(start, start + batch_size)))
        for start in range(0, object_count, batch_size)
    ]
    return np.concatenate(outputs)


def make_posterior_predictor(network: keras.Model, *, draw_count: int, seed: int) -> Predictor:
    """Return a function from inputs to outputs of shape (object_count, draw_count, value_count).

    Every object meets the same draws of all the weights. They are shifted and scaled to have
    exactly the posterior's mean, which cancels most of the sampling noise: 32 draws are as accurate
    as 200 passes of Flipout. A network with fixed weights has one draw. Each call leaves the last
    draw in `network`.
    """
    kernel_draws = []
    for layer in list_flipout_layers(network):
        rng = make_rng(seed, "draws", layer.name)
        noise = rng.standard_normal((draw_count, *layer.loc.shape), np.float32)
        noise = (noise - noise.mean(axis=0)) * (draw_count / (draw_count - 1)) ** 0.5
        kernel_draws.append((layer.loc, keras.ops.unstack(layer.loc + layer.scale * noise)))

    def compute_outputs(inputs: Columns) -> Array:
        outputs = []
        for draw_index in range(draw_count if kernel_draws else 1):
            for variable, draws in kernel_draws:
                variable.assign(draws[draw_index])
            outputs.append(run_network(network, inputs))
        return np.stack(outputs, axis=1)

    return compute_outputs
