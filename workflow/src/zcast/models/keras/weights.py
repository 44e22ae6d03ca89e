"""A network's weights as plain arrays named `layer/weight`, and the seeding of new ones."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import keras
import numpy as np

from zcast.models.architecture import Weights, validate_weight_shapes
from zcast.models.keras.fused_layers import list_named_layers

HEAD_NAME = "head"
BATCH_NORM_WEIGHTS = ("gamma", "beta", "moving_mean", "moving_variance")
BATCH_NORM_EPSILON = 1e-3  # Keras's default


@contextmanager
def seed_layers(seed: int) -> Iterator[None]:
    """Seed the Keras layers that the block creates, and restore the caller's random state.

    Keras takes the seed of each initialiser and `SeedGenerator` from Python's `random`.
    `keras.utils.set_random_seed` would also reseed NumPy and TensorFlow, which cannot be undone.
    """
    caller_state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(caller_state)


def _get_variables(network: keras.Model) -> dict[str, keras.Variable]:
    return {
        f"{layer.name}/{variable.name}": variable
        for layer in list_named_layers(network.layers)
        for variable in layer.weights
    }


def get_weights(network: keras.Model) -> Weights:
    """Return a copy of the network's weights."""
    variables = _get_variables(network)
    return {name: keras.ops.convert_to_numpy(value).copy() for name, value in variables.items()}


def set_weights(network: keras.Model, weights: Weights) -> None:
    """Assign `weights`, which must have exactly the network's names and shapes."""
    variables = _get_variables(network)
    validate_weight_shapes(weights, {name: tuple(value.shape) for name, value in variables.items()})
    for name, variable in variables.items():
        variable.assign(weights[name])


def load_pretrained_weights(network: keras.Model, parent_weights: Iterable[Weights]) -> None:
    """Assign the weights of other networks, in all their layers but the output."""
    weights = get_weights(network)
    for parent in parent_weights:
        weights |= {
            name: value for name, value in parent.items() if not name.startswith(f"{HEAD_NAME}/")
        }
    set_weights(network, weights)


def fold_batch_norm(weights: Weights) -> Weights:
    """Merge each `<layer>_norm`, as it acts outside training, into the weights of `<layer>`."""
    weights = dict(weights)
    suffix = "_norm/gamma"
    for layer in [name.removesuffix(suffix) for name in weights if name.endswith(suffix)]:
        gamma, beta, mean, variance = (
            weights.pop(f"{layer}_norm/{name}") for name in BATCH_NORM_WEIGHTS
        )
        gain = gamma / np.sqrt(variance + BATCH_NORM_EPSILON)
        weights[f"{layer}/bias"] = (weights[f"{layer}/bias"] - mean) * gain + beta
        if f"{layer}/kernel" in weights:
            weights[f"{layer}/kernel"] = weights[f"{layer}/kernel"] * gain
        else:
            weights[f"{layer}/loc"] = weights[f"{layer}/loc"] * gain
            scale = np.logaddexp(weights[f"{layer}/raw_scale"], 0) * np.abs(gain) + 1e-30
            weights[f"{layer}/raw_scale"] = scale + np.log(-np.expm1(-scale))  # inverse softplus
    return weights
