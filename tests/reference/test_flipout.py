"""The Flipout layers against TensorFlow Probability's, with the same posterior."""

from types import SimpleNamespace

import keras
import numpy as np
import pytest
import tensorflow as tf
import tensorflow_probability as tfp

from zcast.models.keras.flipout import ConvFlipout, DenseFlipout

pytestmark = pytest.mark.slow

PASS_COUNT = 3000
BATCH_SIZE = 16


def sample_outputs(forward_pass):
    compiled = tf.function(forward_pass)
    return np.array([compiled() for _ in range(PASS_COUNT)]).reshape(PASS_COUNT, BATCH_SIZE, -1)


@pytest.fixture(scope="module", params=["dense", "convolution"])
def comparison(request):
    """Both layers, and their outputs for a batch of identical examples."""
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    if request.param == "dense":
        layer = DenseFlipout(5, initial_scale=0.1, name="a")
        reference = tfp.layers.DenseFlipout(5)
        example = rng.normal(1, 1, (1, 12))
    else:
        layer = ConvFlipout(3, 3, strides=2, initial_scale=0.1, name="a")
        reference = tfp.layers.Convolution2DFlipout(3, 3, strides=2, padding="same")
        example = rng.normal(1, 1, (1, 4, 4, 6))
    batch = np.repeat(example, BATCH_SIZE, axis=0).astype("f4")
    layer(batch)
    reference(batch)

    variables = (layer.loc, layer.raw_scale, layer.bias)
    for variable, reference_variable in zip(variables, reference.weights, strict=True):
        mean = -1 if variable is layer.raw_scale else 0
        value = rng.normal(mean, 0.5, variable.shape).astype("f4")
        variable.assign(value)
        reference_variable.assign(value)
    samples = sample_outputs(lambda: layer(batch, training=True))
    reference_samples = sample_outputs(lambda: reference(batch))
    reference(batch)  # an eager call, so that `losses` holds values and not graph tensors
    return SimpleNamespace(
        layer=layer, reference=reference, samples=samples, reference_samples=reference_samples
    )


def test_kl_divergence_matches(comparison):
    expected = float(sum(comparison.reference.losses))
    assert float(comparison.layer.compute_kl_divergence()) == pytest.approx(expected, rel=1e-5)


def test_output_mean_and_std_match(comparison):
    expected_std = comparison.reference_samples.std(axis=(0, 1))
    mean_difference = (comparison.samples - comparison.reference_samples).mean(axis=(0, 1))
    np.testing.assert_allclose(mean_difference / expected_std, 0, atol=0.04)
    np.testing.assert_allclose(comparison.samples.std(axis=(0, 1)), expected_std, rtol=0.04)


def test_identical_examples_are_perturbed_independently(comparison):
    """One draw for the whole batch would make each ratio equal to the batch size."""
    ratios = [
        (BATCH_SIZE * samples.mean(axis=1).var(axis=0) / samples.var(axis=(0, 1))).mean()
        for samples in (comparison.samples, comparison.reference_samples)
    ]
    assert ratios == pytest.approx([1, 1], abs=0.12)
