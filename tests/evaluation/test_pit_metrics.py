"""The PIT metrics of the LSST DESC data challenge, and scores in bins."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import zcast
from sample_data import make_catalog
from zcast.evaluation.intervals import compute_interval
from zcast.evaluation.redshift_metrics import compute_anderson_darling, compute_cramer_von_mises

MODEL = Path(__file__).parents[1] / "stored/format1/models/flux_net"


def test_statistics_match_scipy():
    pit = np.random.default_rng(0).beta(1.2, 1, 500)
    expected = stats.cramervonmises(pit, "uniform").statistic
    assert compute_cramer_von_mises(pit) == pytest.approx(expected)
    parameters = {"known_params": {"loc": 0, "scale": 1}, "statistic": "ad", "n_mc_samples": 1}
    expected = stats.goodness_of_fit(stats.uniform, pit, **parameters).statistic
    assert compute_anderson_darling(pit, limit=1e-12) == pytest.approx(expected, rel=1e-6)
    assert np.isfinite(compute_anderson_darling(np.array([0.0, 1.0])))


@pytest.mark.parametrize("compute_statistic", [compute_cramer_von_mises, compute_anderson_darling])
@pytest.mark.parametrize("shape", [1, 1.1, 2])
def test_interval_covers_the_population_value(compute_statistic, shape):
    population = stats.beta(shape, 1)
    expected = compute_statistic(population.ppf((np.arange(30_000) + 0.5) / 30_000)) / 100
    values = list(map(compute_statistic, population.rvs((400, 300), random_state=0)))
    low, high = np.transpose([compute_interval(value, np.zeros(0)) for value in values])
    assert ((low <= values) & (values <= high)).all()
    assert np.mean((low <= expected) & (expected <= high)) > 0.68


@pytest.mark.slow
def test_evaluate_scores_bins(monkeypatch):
    monkeypatch.setattr("zcast.evaluation.scoring.MAX_BOOTSTRAP_ROWS", 0)
    table = make_catalog(300, seed=1).assign(ebv=0.0)
    table.loc[0, "redshift"] = 9  # beyond the grid, so its PIT is 1
    predictions = zcast.load_model(MODEL).predict(table)
    scores = zcast.evaluate(predictions, table[::-1], magnitude="mag_z")
    assert ((scores["low"] <= scores["value"]) & (scores["value"] <= scores["high"])).all()
    scores = scores.set_index(["sample", "metric"])
    pit = predictions.pdfs.cdf(table["redshift"].to_numpy())
    outliers = scores.loc["test", "pit_outliers"]
    assert outliers["value"] == np.mean((pit < 1e-4) | (pit > 1 - 1e-4)) > outliers["low"] > 0
    error = (predictions.catalog["z_median"] - table["redshift"]) / (1 + table["redshift"])
    for sample, is_member in {
        "mag_21_22": table["mag_z"].between(21, 22),
        "true_z_1_1.5": table["redshift"].between(1, 1.5),
    }.items():
        assert scores.loc[(sample, "bias"), "n"] == is_member.sum()
        assert scores.loc[(sample, "bias"), "value"] == pytest.approx(
            error[is_member].median(), abs=1e-6
        )
    assert "delta_mag_0_1" in set(zcast.evaluate(predictions, table)["sample"])
    with pytest.raises(zcast.InputError, match="column of magnitudes"):
        zcast.evaluate(predictions, table, magnitude="id")
