import logging

import numpy as np
import pandas as pd
import pytest
import qp
from qp.metrics import PIT
from qp.metrics.concrete_metric_classes import CDELossMetric
from qp.metrics.point_estimate_metric_classes import PointOutlierRate, PointSigmaMAD

import zcast
from sample_data import QUICK_RECIPE, get_score, make_catalog
from zcast.pdf.predictions import read_predictions

pytestmark = pytest.mark.slow


def test_training_table_gives_the_models_test_scores(model_directory, tmp_path):
    zcast.predict(model_directory, make_catalog(2500), tmp_path / "out")
    scores = zcast.evaluate(tmp_path / "out", make_catalog(2500))
    expected = pd.read_csv(model_directory / "metrics.csv")
    assert scores["n"][0] == expected["n"][0] < 700
    assert get_score(scores, "nmad") == pytest.approx(get_score(expected, "nmad"), rel=1e-4)
    assert get_score(scores, "nmad", "magnitude_q1") < get_score(scores, "nmad", "magnitude_q4")
    assert len(list(tmp_path.glob("out/evaluation/*.png"))) == 4


def test_sorting_a_table_without_ids_keeps_its_training_objects_out(caplog):
    table = make_catalog(600).drop(columns=["id", "ra", "dec"])
    model = zcast.fit_model(table, recipe=QUICK_RECIPE)
    table = table.sort_values("redshift")
    with caplog.at_level(logging.INFO):
        scores = zcast.evaluate(model.predict(table), table)
    assert "joined by row" in caplog.text
    for column in ("n", "value"):
        expected = get_score(model.scores, "nmad", column=column)
        assert get_score(scores, "nmad", column=column) == pytest.approx(expected, rel=1e-4)


def test_truth_is_never_joined_to_the_wrong_rows(model_directory, table):
    model = zcast.load_model(model_directory)
    expected = get_score(zcast.evaluate(model.predict(table), table), "nmad")
    renamed = table.rename(columns={"id": "targetid"})
    scores = zcast.evaluate(model.predict(renamed), renamed[::-1])
    assert get_score(scores, "nmad") == pytest.approx(expected)
    anonymous = table.drop(columns="id")
    for predicted, truth, message in [
        (table, anonymous, "no id column was recognised"),
        (anonymous, table, "only row numbers"),
        (anonymous, anonymous[::-1], "positions of 60 of 60 rows differ"),
        (anonymous, anonymous[:-1], "60 and 59 rows"),
    ]:
        with pytest.raises(zcast.InputError, match=message):
            zcast.evaluate(model.predict(predicted), truth)


def test_another_tools_point_estimates_are_scored(table, tmp_path):
    error = np.where(np.arange(60) < 6, -0.2, 0.01) * (1 + table["redshift"])
    estimates = pd.DataFrame({"id": table["id"], "z_best": table["redshift"] + error})[::-1]
    scores = zcast.evaluate(estimates, table, tmp_path / "out", estimate="z_best")
    assert (get_score(scores, "outliers"), get_score(scores, "bias")) == pytest.approx((0.1, 0.01))
    assert "coverage68" not in set(scores["metric"]) and set(scores["model"]) == {"z_best"}
    assert (tmp_path / "out/predictions.png").exists()
    with pytest.raises(zcast.InputError, match="`estimate=`"):
        zcast.evaluate(estimates, table)


def test_qp_agrees_with_the_scores(model_directory, tmp_path):
    table = make_catalog(1500, seed=1)
    redshift = table["redshift"].to_numpy()
    zcast.predict(model_directory, table, tmp_path / "out")
    scores = zcast.evaluate(tmp_path / "out", table)
    pdfs = qp.read(str(tmp_path / "out/pdfs.hdf5"))
    grid = read_predictions(tmp_path / "out").pdfs.grid
    median = pdfs.median().ravel()
    cdf_error = pdfs.cdf(grid) - (grid > redshift[:, None])
    qp_scores = {
        "nmad": PointSigmaMAD().evaluate(median, redshift),
        "outliers_rail": PointOutlierRate().evaluate(median, redshift),
        "cde_loss": CDELossMetric(grid).evaluate(pdfs, redshift),
        "coverage68": np.mean(np.abs(2 * PIT(pdfs, redshift).pit_samps - 1) < 0.6827),
        "crps": np.trapezoid(cdf_error**2, grid).mean(),
    }
    for metric, expected in qp_scores.items():
        tolerance = 0.001 if metric == "outliers_rail" else 0
        assert get_score(scores, metric) == pytest.approx(expected, rel=0.02, abs=tolerance)
    assert get_score(scores, "nmad") < 0.03
    assert get_score(scores, "coverage68") == pytest.approx(0.683, abs=0.07)


def test_tomography_and_odds_follow_from_the_catalogue(model_directory, tmp_path):
    table = make_catalog(1000, seed=1, magnitude_offset=1.5)
    table.loc[table["mag_z"].nlargest(30).index, "redshift"] += 1
    catalog = pd.read_parquet(zcast.predict(model_directory, table, tmp_path / "out"))
    catalog["z"] = table["redshift"]
    zcast.evaluate(tmp_path / "out", table)
    bins, nz, cuts = (
        pd.read_csv(tmp_path / f"out/evaluation/products/{name}.csv")
        for name in ("tomography", "nz", "odds")
    )
    means = catalog.groupby(pd.qcut(catalog["z_median"], 5))[["z_mean", "z"]].mean()
    expected_bias = (means["z_mean"] - means["z"]) / (1 + means["z"])
    np.testing.assert_allclose(bins["bias"], expected_bias, atol=1e-5)
    for kind in ("stacked", "true"):
        centres = 0.05 * nz["z"] @ nz.filter(like=f"{kind}_")
        np.testing.assert_allclose(centres, bins[f"mean_{kind}"], atol=0.005)
    is_outlier = (catalog["z_median"] - catalog["z"]).abs() > 0.15 * (1 + catalog["z"])
    expected_rates = [is_outlier[catalog["odds"].nlargest(n).index].mean() for n in cuts["n"]]
    np.testing.assert_allclose(cuts["outliers"], expected_rates, atol=1e-6)
    assert cuts["outliers"].iloc[0] > cuts["outliers"].iloc[-1]
