import numpy as np
import pytest

from zcast.data.observations import Observations
from zcast.models.combined import average_probabilities, switch_redshifts
from zcast.pdf.calibration import Calibration
from zcast.pdf.distributions import HistogramDistribution
from zcast.pdf.grid import GriddedPdfs, make_redshift_grid
from zcast.pdf.predictions import Predictions


def make_predictions(z_mean, marker):
    return Predictions(
        ids=np.arange(3),
        columns={"z_mean": np.array(z_mean)},
        flags=np.full(3, marker),
        pdfs=GriddedPdfs(np.arange(4.0), np.full((3, 4), marker, "f4")),
    )


def test_classifiers_have_equal_weight_whatever_their_draw_count():
    single_draw = np.array([[[1.0, 0.0]]])
    three_draws = np.array([[[0.0, 1.0]] * 3])
    assert average_probabilities([single_draw, three_draws]).tolist() == [[0.5, 0.5]]


def test_uncalibrated_cnn_mean_is_probability_weighted_bin_centre(rng):
    probability = rng.dirichlet(np.full(60, 0.1), (20, 1))
    predictions = Predictions.from_distribution(
        Observations(ids=np.arange(20)),
        HistogramDistribution(probability, 0.04),
        make_redshift_grid(2.4, 0.005),
        Calibration(method="none", objects=0),
    )
    expected = probability[:, 0] @ (0.04 * (np.arange(60) + 0.5))
    np.testing.assert_allclose(predictions.columns["z_mean"], expected, atol=1e-3)


def test_switch_uses_knn_only_above_threshold():
    knn = make_predictions([1.0, 2.5, 3.0], marker=1)
    cnn = make_predictions([2.9, 2.0, 2.0], marker=2)
    combined = switch_redshifts(knn, cnn, threshold=2.5)
    assert combined.columns["z_mean"].tolist() == [2.9, 2.0, 3.0]
    assert combined.flags.tolist() == combined.pdfs.density[:, 0].tolist() == [2, 2, 1]


def test_switch_refuses_different_row_order():
    knn = make_predictions([1.0, 2.5, 3.0], marker=1)
    with pytest.raises(ValueError, match="same order"):
        switch_redshifts(knn, knn.select_rows(slice(None, None, -1)), threshold=2.5)
