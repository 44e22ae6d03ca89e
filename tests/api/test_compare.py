from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import zcast
from sample_predictions import GRID, make_logistic, make_predictions, make_truth
from zcast import cli
from zcast.data.observations import Observations
from zcast.evaluation.comparison import read_comparison
from zcast.pdf.flags import PredictionFlag

OBJECT_COUNT = 120
TRUTH = make_truth(OBJECT_COUNT)
TABLE = {"id": TRUTH.ids, "redshift": TRUTH.redshift}
OBJECTS = Observations(ids=TRUTH.ids)


@pytest.fixture(autouse=True)
def limit_resamples(monkeypatch):
    monkeypatch.setattr("zcast.evaluation.scoring.MAX_BOOTSTRAP_ROWS", 30 * OBJECT_COUNT)
    monkeypatch.setattr("zcast.cli.configure_process", lambda: None)


def make_noisy_predictions(rng, scale):
    median = np.expm1(rng.logistic(np.log1p(TRUTH.redshift), scale))
    distribution = make_logistic(median, scale)
    return zcast.Predictions.from_distribution(OBJECTS, distribution, GRID, network="flux_net")


def get_test_scores(predictions, table=TABLE):
    scores = zcast.evaluate(predictions, table)
    return scores[scores["sample"] == "test"].set_index("metric")["value"]


def test_each_side_has_the_scores_of_evaluate(rng):
    baseline = make_predictions(TRUTH)
    variant = replace(make_noisy_predictions(rng, 0.005), network="mlp")
    table = zcast.compare(baseline, variant, TABLE).set_index("metric")
    np.testing.assert_allclose(table["baseline_value"], get_test_scores(baseline)[table.index])
    np.testing.assert_allclose(table["variant_value"], get_test_scores(variant)[table.index])
    assert table.loc[["nmad", "crps"], "verdict"].tolist() == ["better", "better"]
    assert (table["low"] <= table["difference"]).all()


def test_only_objects_that_both_hold_out_are_paired_by_id(rng):
    flags = PredictionFlag.SEEN.value * (np.arange(OBJECT_COUNT) < 20)
    variant = make_predictions(TRUTH).select_rows(rng.permutation(100))
    table = zcast.compare(make_predictions(TRUTH, flags), variant, TABLE)
    assert set(table["n"]) == {80}
    np.testing.assert_allclose(table[["difference", "low", "high"]], 0, atol=1e-12)


def test_side_without_pdfs_limits_the_metrics():
    predictions = make_predictions(TRUTH)
    metrics = set(zcast.compare(predictions, replace(predictions, pdfs=None), TABLE)["metric"])
    assert "nmad" in metrics
    assert "crps" not in metrics


def test_classes_are_matched_by_name(rng):
    class_index = rng.integers(2, size=OBJECT_COUNT)
    names = np.array(["galaxy", "star"])
    logits = rng.normal(size=(OBJECT_COUNT, 2))
    weak, strong = (softmax(logits + k * np.eye(2)[class_index], axis=1) for k in (0.5, 4))
    table = zcast.compare(
        zcast.Predictions.from_probabilities(OBJECTS, strong, names),
        zcast.Predictions.from_probabilities(OBJECTS, weak[:, ::-1], names[::-1]),
        {"id": TRUTH.ids, "class": names[class_index]},
    ).set_index("metric")
    accuracies = [np.mean(p.argmax(axis=1) == class_index) for p in (strong, weak)]
    assert table.loc["accuracy", "difference"] == pytest.approx(accuracies[1] - accuracies[0])
    assert table.loc[["accuracy", "log_loss"], "verdict"].tolist() == ["worse", "worse"]


def test_command_prints_and_writes_the_comparison_of_repeats(rng, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(TABLE).to_csv("truth.csv", index=False)
    for name, scale in {"a0": 0.03, "a1": 0.03, "b0": 0.003, "b1": 0.003}.items():
        make_noisy_predictions(rng, scale).save(name)
    arguments = ["compare", "a0", "b0", "--truth", "truth.csv", "--out", "result"]
    cli.main([*arguments, "--repeat", "a1", "b1", "--data-kind", "simulated"])
    output = capsys.readouterr().out
    assert "b0 minus a0 on 120 held-out objects (simulated data), mean of 2 seeds" in output
    written = read_comparison(tmp_path / "result/comparison.csv")
    expected = zcast.compare(["a0", "a1"], ["b0", "b1"], "truth.csv", data_kind="simulated")
    pd.testing.assert_frame_equal(written, expected, rtol=1e-5)
    with pytest.raises(SystemExit, match="--overwrite"):
        cli.main(arguments)
    cli.main([*arguments, "--overwrite"])
    assert "add seeds with --repeat" in capsys.readouterr().out


def test_unsuitable_sides_are_refused(tmp_path):
    redshifts = make_predictions(TRUTH)
    classes = zcast.Predictions.from_probabilities(OBJECTS, np.ones((OBJECT_COUNT, 2)) / 2, "ab")
    for baseline, variant, message in [
        (redshifts, classes, "cannot be compared with predictions of classes"),
        (redshifts, [redshifts, redshifts], "got 1 and 2"),
        (redshifts, [], "variant must be predictions or their directory; got list"),
        (tmp_path / "absent", redshifts, "baseline must be .* got .*absent"),
        (redshifts.select_rows(slice(60)), redshifts.select_rows(slice(60, None)), "in common"),
    ]:
        with pytest.raises(zcast.InputError, match=message):
            zcast.compare(baseline, variant, TABLE)
