"""The parts of the compiled step, against NumPy and stock Keras. They run on either backend."""

import keras
import numpy as np
import pytest
from keras import layers, ops
from scipy import stats

from network_support import make_architecture, make_galaxies, make_photometry, make_recipe
from zcast.config.recipes import TrainingPlan
from zcast.features.colours import compute_asinh_magnitudes, fit_colour_scaling
from zcast.models.keras import backend
from zcast.models.keras.counter_random import CounterRandom
from zcast.models.keras.device_data import copy_to_device, list_arrays, replace_arrays
from zcast.models.keras.fused_layers import NormalizedActivation
from zcast.models.keras.optimizers import Optimizer

pytestmark = pytest.mark.slow


def draw_values(method, seed, draw_count=20, value_count=5000):
    draw = getattr(CounterRandom(keras.random.SeedGenerator(seed)), method)
    return np.array([draw((value_count,)) for _ in range(draw_count)], float)


@pytest.mark.parametrize(("method", "name"), [("random", "uniform"), ("standard_normal", "norm")])
def test_random_values_are_independent_and_have_their_distribution(method, name):
    values = np.concatenate([draw_values(method, seed) for seed in (0, 1)])
    assert stats.kstest(values.ravel(), name).pvalue > 0.01
    assert np.abs(np.corrcoef(values) - np.eye(len(values))).max() < 4.5 / 5000**0.5
    for lag in (1, 2, 7, 64):
        correlation = np.corrcoef(values[:, lag:].ravel(), values[:, :-lag].ravel())[0, 1]
        assert abs(correlation) < 4 / values.size**0.5


def test_random_values_are_equal_on_every_backend_and_when_fused(monkeypatch):
    monkeypatch.setattr(backend, "MIN_FUSED_VALUE_COUNT", 0)
    expected = [[0.66315836, 0.6149649], [0.31747848, 0.08064955]]  # in Python's integers
    np.testing.assert_allclose(draw_values("random", 7, 2, 2), expected, atol=1e-7)


@pytest.mark.parametrize("name", ["flux_net", "stamp_net", "hybrid"])
def test_device_encoding_matches_numpy(name, rng):
    galaxies = make_galaxies(40, 0, 0)
    is_missing = rng.random((40, 7)) < 0.2
    galaxies.photometry.flux[is_missing] = galaxies.photometry.flux_err[is_missing] = np.nan
    galaxies.photometry.flux[0, 0] = 0
    galaxies.stamps.pixels[1, :3] = np.nan
    architecture = make_architecture(name, galaxies)
    features = architecture.extract_features(galaxies)
    tensors = replace_arrays(features, map(copy_to_device, list_arrays(features)))
    inputs = architecture.encode_inputs(tensors, ops)
    for key, expected in architecture.encode_inputs(features).items():
        np.testing.assert_allclose(inputs[key], expected, atol=2e-3)


def test_imputation_is_accurate_in_float32_for_correlated_bands(rng):
    flux = np.exp(rng.normal(5, 2, (300, 1)) + rng.normal(0, 0.05, (300, 30)).cumsum(axis=1))
    scaling = fit_colour_scaling(make_photometry(flux, 0.1))
    flux[rng.random(flux.shape) < np.linspace(0, 1, 300)[:, None]] = np.nan
    _, colour = compute_asinh_magnitudes(copy_to_device(flux), scaling, ops)
    np.testing.assert_allclose(colour, compute_asinh_magnitudes(flux, scaling)[1], atol=1e-3)


@pytest.mark.parametrize("name", ["adam", "sgd"])
def test_optimizer_matches_keras(name, rng):
    recipe = make_recipe("mlp", optimizer=name, schedule="constant", clip_norm=2.0)
    optimizer = Optimizer(recipe, TrainingPlan(1, 2, 8, weight_decay=0.5))
    reference = keras.optimizers.SGD(0.01, momentum=0.9, global_clipnorm=2.0)
    if name == "adam":
        reference = keras.optimizers.Adam(0.01, weight_decay=0.5, global_clipnorm=2.0)
    parameters = copy_to_device(rng.normal(size=5))
    variable = keras.Variable(np.array(parameters))
    slots = [ops.zeros(5)] * optimizer.slot_count
    for step in range(8):
        gradient = copy_to_device(rng.normal(size=5))
        parameters, slots = optimizer.apply_gradient(parameters, slots, gradient, ops.array(step))
        reference.apply([gradient], [variable])
    np.testing.assert_allclose(parameters, variable.numpy(), atol=1e-6)


@pytest.mark.parametrize("min_fused_value_count", [0, 10**6])
def test_normalized_activation_matches_its_members(min_fused_value_count, rng, monkeypatch):
    monkeypatch.setattr(backend, "MIN_FUSED_VALUE_COUNT", min_fused_value_count)
    group = NormalizedActivation("a", layers.PReLU(shared_axes=[1, 2]))
    norm, activation = group.members
    group.build((None, 2, 5, 3))
    parameters = copy_to_device(rng.normal(1, 2, (43, 3)))  # gamma, beta, alpha and the inputs
    upstream = copy_to_device(rng.normal(size=(4, 2, 5, 3)))

    def compute_gradients(apply_layers):
        def compute_sum(parameters):
            weights = [parameters[0], parameters[1], parameters[2:3, None]]
            with keras.StatelessScope(zip(group.trainable_weights, weights, strict=True)) as scope:
                outputs = apply_layers(ops.reshape(parameters[3:], upstream.shape))
            averages = [scope.get_current_value(weight) for weight in norm.non_trainable_weights]
            return ops.sum(upstream * outputs), [outputs, *averages]

        return keras.tree.flatten(backend.compute_gradient(compute_sum, parameters))

    results = compute_gradients(lambda x: group(x, training=True))
    references = compute_gradients(lambda x: activation(norm(x, training=True)))
    for result, expected in zip(results, references, strict=True):
        np.testing.assert_allclose(result, expected, atol=1e-4)
