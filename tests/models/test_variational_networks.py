"""mlp, cnn, hybrid and transfer, and the trainer."""

import os
import random
import signal
from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf

from network_support import make_architecture, make_galaxies, make_photometry, train_briefly
from zcast.core.errors import InputError
from zcast.core.records import select_rows
from zcast.models.checkpoints import open_checkpoint
from zcast.models.keras.flipout import list_flipout_layers
from zcast.models.keras.layer_table import LayerRecord, list_layers
from zcast.models.keras.mlp import compute_mlp_features, compute_signed_log
from zcast.models.keras.posterior import make_posterior_predictor
from zcast.models.keras.weights import get_weights, set_weights
from zcast.models.runner import NetworkRunner

pytestmark = pytest.mark.slow


def build_network(name, stamp_size=8):
    return make_architecture(name, make_galaxies(9, 0, 0, stamp_size=stamp_size)).build_network()


@pytest.fixture(scope="module")
def trained_mlp():
    return train_briefly("mlp", epochs=8, repeats=10)


@pytest.mark.parametrize(("name", "parameter_count"), [("mlp", 18_802), ("cnn", 66_922)])
def test_parameter_counts_match_paper(name, parameter_count):
    assert build_network(name, 32).count_params() == parameter_count


def test_hybrid_adds_six_dense_blocks_of_80():
    branches = 18_802 + 66_922 - 2 * 162
    block = 2 * 80 * 80 + 80 + 4 * 80
    head = 2 * 80 * 2 + 2
    assert build_network("hybrid", 32).count_params() == branches + 6 * block + head


def test_signed_log_matches_equation_6_and_stays_finite():
    np.testing.assert_allclose(compute_signed_log(np.array([100, 0.1, -10])), [2, -1, -1])
    zeros = make_photometry(np.zeros((1, 7)), 1.0)
    assert np.isfinite(compute_mlp_features(zeros, [0.1] * 7)).all()


def test_training_learns_true_labels_but_not_shuffled_ones(trained_mlp, rng):
    galaxies = make_galaxies()
    galaxies.redshift[:512] = rng.permutation(galaxies.redshift[:512])
    shuffled = train_briefly("mlp", galaxies, epochs=8, repeats=10)
    chance_loss = np.log(1.8 / np.sqrt(12) * np.sqrt(2 * np.pi * np.e))
    assert trained_mlp.history.validation_loss.min() < chance_loss - 1.5
    assert shuffled.history.validation_loss.min() > chance_loss - 0.15


def test_kl_weight_is_independent_of_batching():
    frozen = {"learning_rate": 1e-12, "temperature": 0.5}
    models = [
        train_briefly("mlp", **frozen),
        train_briefly("mlp", **frozen, batch_size=200, repeats=3),
    ]
    network = build_network("mlp")
    set_weights(network, models[0].weights)
    kl = sum(float(layer.compute_kl_divergence()) for layer in list_flipout_layers(network))
    kl_terms = [model.history.kl_term[0] for model in models]
    assert kl_terms == pytest.approx([0.5 * kl / 512] * 2, 1e-4)
    assert models[0].history.train_loss[0] < kl_terms[0] / 3


def test_seed_fixes_weights_and_training_stops_early():
    recipe = {"epochs": 40, "patience": 1, "schedule": "constant", "learning_rate": 0.05}
    first = train_briefly("mlp", **recipe)
    second = train_briefly("mlp", **recipe)
    assert first.metadata.epochs_completed == first.history.validation_loss.argmin() + 2 < 40
    assert first.history.row_count == first.metadata.epochs_completed
    np.testing.assert_equal(first.weights, second.weights)


def test_prediction_is_independent_of_row_order_and_batch(trained_mlp, rng):
    architecture = trained_mlp.load_architecture()
    inputs = architecture.encode_inputs(make_galaxies(50, 0, 0, seed=2).photometry)
    predictor = architecture.build_predictor(trained_mlp.weights, draw_count=6, seed=0)
    outputs = predictor(inputs)
    assert outputs[..., 0].std(axis=1).min() > 1e-4
    rows = rng.permutation(50)[:7]
    np.testing.assert_allclose(predictor(select_rows(inputs, rows)), outputs[rows], 1e-4)


def test_transfer_trains_only_last_blocks_and_joint_layers(trained_mlp):
    untrained_cnn = replace(
        trained_mlp,
        metadata=trained_mlp.metadata.model_copy(update={"network": "cnn"}),
        weights=get_weights(build_network("cnn")),
    )
    weights = train_briefly("transfer", parents=[trained_mlp, untrained_cnn]).weights
    pretrained = trained_mlp.weights | untrained_cnn.weights
    changed_layers = {
        name.split("/")[0]
        for name, value in pretrained.items()
        if not name.startswith("head/") and (weights[name] != value).any()
    }
    assert changed_layers == {"flux_last", "flux_last_norm", "stamp_last", "stamp_last_norm"}


def test_transfer_requires_its_parents():
    with pytest.raises(ValueError, match="parents of transfer must be"):
        train_briefly("transfer")


def test_weights_of_another_network_are_refused(trained_mlp):
    with pytest.raises(InputError, match="do not fit"):
        set_weights(build_network("cnn"), trained_mlp.weights)


def test_folding_batch_norm_changes_no_draw(rng):
    architecture = make_architecture("cnn", make_galaxies(9, 0, 0, stamp_size=10))
    network = architecture.build_network()
    weights = {
        name: value + rng.uniform(0, 0.1, value.shape).astype("f4")
        for name, value in get_weights(network).items()
    }
    set_weights(network, weights)
    inputs = {"stamps": rng.normal(size=(5, 10, 10, 7)).astype("f4")}
    folded = architecture.build_predictor(weights, draw_count=2, seed=0)
    unfolded = make_posterior_predictor(network, draw_count=2, seed=0)
    np.testing.assert_allclose(folded(inputs), unfolded(inputs), rtol=1e-3)


def test_layer_names_do_not_depend_on_earlier_networks(trained_mlp):
    layers = list_layers(trained_mlp)
    assert layers == list_layers(trained_mlp)
    assert layers[1:3] == [
        LayerRecord("flux_1", "DenseFlipout", "20 x 40", "40", 1640),
        LayerRecord("re_lu", "ReLU", "", "40", 0),
    ]
    assert sum(layer.parameters for layer in layers) == trained_mlp.metadata.parameters


def test_training_and_prediction_leave_global_state_unchanged(tmp_path):
    def get_global_state():
        return (
            random.getstate(),
            np.random.get_state(legacy=False),  # noqa: NPY002
            tf.compat.v1.random.get_seed(0),
            dict(os.environ),
            [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        )

    expected = get_global_state()
    with open_checkpoint(tmp_path / "checkpoint.h5", "key") as checkpoint:
        model = train_briefly("mlp", checkpoint=checkpoint)
    NetworkRunner(model).compute_outputs(make_galaxies(5, 0, 0))
    list_layers(model)
    np.testing.assert_equal(get_global_state(), expected)


def test_divergence_names_learning_rate():
    galaxies = make_galaxies()
    galaxies.redshift[0] = np.inf
    with pytest.raises(
        InputError, match=r"diverged in epoch 1; lower the learning_rate from 0\.01"
    ):
        train_briefly("mlp", galaxies)
