from dataclasses import replace

import keras
import numpy as np
import pytest
from scipy import stats

from network_support import make_architecture, make_galaxies, train_briefly
from zcast.models.keras.weights import get_weights
from zcast.models.storage import read_model, write_model
from zcast.pdf.distributions import LogisticMixture

pytestmark = pytest.mark.slow


def test_numpy_matches_keras_and_loss_is_pdf_density(rng):
    architecture = make_architecture("flux_net", make_galaxies())
    network = architecture.build_network()
    inputs = {"features": rng.normal(size=(5, 28)).astype("f4")}
    outputs = architecture.build_predictor(get_weights(network), draw_count=2, seed=0)(inputs)
    np.testing.assert_allclose(outputs, network.predict_on_batch(inputs), atol=1e-5)

    weights, loc, scale = np.split(outputs, 3, axis=-1)
    redshift = np.array([0.1, 0.5, 1, 2, 3], "f4")
    log1p_redshift = np.log1p(redshift)[:, None, None]
    components = stats.logistic(loc, scale)
    density = np.sum(weights * components.pdf(log1p_redshift), -1) / (1 + redshift[:, None])
    loss = keras.ops.convert_to_numpy(architecture.build_loss()(redshift, outputs))
    np.testing.assert_allclose(loss, -np.log(density), atol=1e-4)

    expected_cdf = np.sum(weights * components.cdf(log1p_redshift), -1).mean(axis=1)
    cdf = LogisticMixture(weights, loc, scale).cdf(redshift[:, None])[:, 0]
    np.testing.assert_allclose(cdf, expected_cdf, atol=1e-6)


def test_metadata_record_used_epochs_and_batch_size(tmp_path):
    requested = {"epochs": 50, "batch_size": 512, "most_steps": 48, "members": 2, "units": 8}
    write_model(tmp_path, train_briefly("flux_net", **requested))
    model = read_model(tmp_path)
    recipe = model.metadata.recipe
    assert (recipe.epochs, recipe.batch_size, model.metadata.epochs_completed) == (3, 32, 3)
    assert requested.items() <= model.metadata.provenance["train"].settings["recipe"].items()
    np.testing.assert_equal(train_briefly("flux_net", **recipe.model_dump()).weights, model.weights)


def test_test_split_does_not_affect_training():
    galaxies = make_galaxies(calibration=30)
    split = np.where(np.arange(galaxies.row_count) < 722, galaxies.split, "test")
    with_test = train_briefly("flux_net", replace(galaxies, split=split))
    without_test = train_briefly("flux_net", galaxies.select_rows(slice(722)))
    np.testing.assert_equal(with_test.weights, without_test.weights)
    np.testing.assert_array_equal(with_test.seen.ids, np.arange(722))
