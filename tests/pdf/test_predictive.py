"""The Bayesian networks' distribution in TensorFlow Probability."""

from dataclasses import replace

import numpy as np
import pytest

from sample_predictions import GRID, make_predictions, make_truth
from zcast.core.errors import InputError
from zcast.data.observations import Observations
from zcast.pdf.calibration import Calibration, fit_calibration
from zcast.pdf.flags import PredictionFlag
from zcast.pdf.gaussian import GaussianMixture, PosteriorPredictive
from zcast.pdf.predictions import Predictions, read_predictions

pytestmark = pytest.mark.slow

OBJECT_COUNT = 40
BETA = Calibration(method="beta", scale=1.5, object_count=100)


@pytest.fixture
def predictive(rng):
    loc = rng.uniform(1.5, 2.5, (OBJECT_COUNT, 1)) + rng.normal(0, 0.05, (OBJECT_COUNT, 8))
    scale = rng.uniform(0.03, 0.1, loc.shape)
    return PosteriorPredictive(loc.astype("f4"), scale.astype("f4"))


def tabulate_predictive(predictive, calibration=BETA, flags=None):
    objects = Observations(ids=np.arange(OBJECT_COUNT))
    return Predictions.from_distribution(
        objects, predictive, GRID, calibration, flags=flags, network="mlp"
    )


def test_tfp_and_scipy_give_the_same_cdf_and_calibration(predictive, rng, monkeypatch):
    monkeypatch.setattr("zcast.pdf.gaussian.CHUNK_VALUE_COUNT", 2**17)
    classical = GaussianMixture(predictive.loc, predictive.scale)
    np.testing.assert_allclose(predictive.cdf(GRID[None]), classical.cdf(GRID[None]), atol=1e-14)
    redshift = rng.normal(predictive.loc.mean(axis=1), 0.15)
    scales = [fit_calibration("beta", x, redshift, 4.0).scale for x in (predictive, classical)]
    assert scales[0] == pytest.approx(scales[1])


def test_fast_cdf_matches_the_stock_mixture(predictive):
    from tensorflow_probability import distributions

    mixture = predictive.to_tfp()
    stock = distributions.MixtureSameFamily(
        mixture.mixture_distribution, mixture.components_distribution
    )
    redshift = np.linspace(1, 3, 9)[:, None]
    np.testing.assert_allclose(mixture.cdf(redshift), stock.cdf(redshift), atol=1e-9)
    np.testing.assert_allclose(mixture[3:5].cdf(2.0), stock.cdf(2.0)[3:5], atol=1e-9)


def test_distribution_is_calibrated_like_the_catalog(predictive):
    predictions = tabulate_predictive(predictive)
    mixture = predictions.to_tfp()
    assert mixture.batch_shape == (OBJECT_COUNT,)
    assert mixture.sample(5, seed=0).shape == (5, OBJECT_COUNT)
    np.testing.assert_allclose(mixture.mean(), predictions.columns["z_mean"], atol=1e-4)
    np.testing.assert_allclose(mixture.stddev(), predictions.columns["z_std"], atol=1e-4)
    np.testing.assert_allclose(mixture.cdf(predictions.columns["z_median"]), 0.5, atol=1e-3)


def test_object_without_data_has_nan_parameters(predictive):
    flags = PredictionFlag.NO_DATA.value * (np.arange(OBJECT_COUNT) == 2)
    mean = tabulate_predictive(predictive, flags=flags).to_tfp().mean()
    assert np.flatnonzero(np.isnan(mean)).tolist() == [2]


def test_distribution_survives_saving_in_blocks(predictive, tmp_path, monkeypatch):
    monkeypatch.setattr("zcast.pdf.predictions.BLOCK_SIZE", 16)
    predictions = tabulate_predictive(predictive)
    predictions.save(tmp_path)
    restored = read_predictions(tmp_path).to_tfp()
    np.testing.assert_array_equal(restored.log_prob(2.0), predictions.to_tfp().log_prob(2.0))
    qp = pytest.importorskip("qp")
    assert qp.read(str(tmp_path / "pdfs.hdf5")).npdf == OBJECT_COUNT


def test_missing_distribution_is_explained(predictive, tmp_path):
    with pytest.raises(InputError, match="mlp, cnn, hybrid, transfer; got those of flux_net"):
        make_predictions(make_truth(3)).to_tfp()
    tabulate_predictive(predictive).save(tmp_path, pdfs="quantiles")
    with pytest.raises(InputError, match="only with `pdfs=` set to grid"):
        read_predictions(tmp_path).to_tfp()
    pit = Calibration(method="pit", object_count=100, pit=([0, 0.5, 1], [0, 0.4, 1]))
    with pytest.raises(InputError, match="calibration method pit"):
        tabulate_predictive(predictive, pit).to_tfp()


def test_selected_rows_keep_their_components(predictive):
    predictions = replace(tabulate_predictive(predictive), pdfs=None)
    mean = predictions.select_rows(np.array([7, 3])).to_tfp().mean()
    np.testing.assert_allclose(mean, predictions.columns["z_mean"][[7, 3]], atol=1e-4)
