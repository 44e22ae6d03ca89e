import logging
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sample_predictions import PROVENANCE, make_predictions, make_truth
from zcast.core.errors import InputError
from zcast.evaluation import tomography
from zcast.evaluation.metric_records import make_metrics_frame, read_metrics, write_metrics
from zcast.evaluation.redshift_metrics import PDF_METRICS
from zcast.evaluation.residuals import (
    ResidualsMetadata,
    read_residuals,
    read_residuals_metadata,
    write_residuals,
)
from zcast.evaluation.scoring import (
    score_predictions,
    score_quasar_selection,
    score_survey_redshifts,
)
from zcast.evaluation.truth_join import join_redshifts
from zcast.pdf.flags import PredictionFlag
from zcast.pdf.predictions import Predictions

BOOTSTRAP = {"resamples": 20, "seed": 0}


def score_test_sample(predictions, truth):
    evaluation = score_predictions([predictions], truth, with_quartiles=False, **BOOTSTRAP)
    return {record.metric: record for record in evaluation.records}


def label_classes(truth, classes, class_index):
    metadata = truth.metadata.model_copy(update={"classes": classes, "data_kind": "real"})
    return replace(truth, metadata=metadata, redshift=None, class_index=np.array(class_index))


def test_join_by_id_ignores_order_dtype_and_extra_rows(rng):
    truth = make_truth(200)
    predictions = make_predictions(truth).select_rows(slice(150))
    shuffled = replace(truth, ids=truth.ids.astype(str)).select_rows(rng.permutation(200))
    records = score_test_sample(predictions, shuffled)
    assert records == score_test_sample(predictions, truth)
    assert (records["nmad"].object_count, records["nmad"].estimate) == (150, "median")
    assert records["nmad"].value < 0.04


@pytest.mark.parametrize(
    ("predictions_have_ids", "message"),
    [(True, "no id column was recognised in the truth"), (False, "only row numbers")],
)
def test_ids_on_one_side_are_refused(predictions_have_ids, message):
    truth = make_truth(50, has_ids=False)
    predictions = replace(make_predictions(truth), has_ids=predictions_have_ids)
    with pytest.raises(InputError, match=message):
        score_test_sample(predictions, replace(truth, has_ids=not predictions_have_ids))


def test_join_by_row_is_announced(caplog):
    truth = make_truth(50, has_ids=False)
    rounded = replace(truth, ra=truth.ra.round(3), dec=truth.dec.round(3))
    with caplog.at_level(logging.WARNING):
        assert score_test_sample(make_predictions(truth), rounded)["nmad"].value < 0.05
    assert "50 rows are joined by row number" in caplog.text


@pytest.mark.parametrize("truth_count", [49, 51])
def test_join_by_row_needs_equal_row_counts(truth_count):
    predictions = make_predictions(make_truth(50, has_ids=False))
    with pytest.raises(InputError, match=f"they have 50 and {truth_count} rows"):
        score_test_sample(predictions, make_truth(truth_count, has_ids=False))


def test_join_by_row_refuses_reordered_positions():
    truth = make_truth(50, has_ids=False)
    reordered = replace(truth.select_rows(np.r_[1, 0, 2:50]), ids=truth.ids)
    with pytest.raises(InputError, match="positions of 2 of 50 rows differ"):
        score_test_sample(make_predictions(truth), reordered)


def test_join_by_row_accepts_radians_and_unknown_positions():
    truth = make_truth(50, has_ids=False)
    predictions = replace(
        make_predictions(truth), ra=np.radians(truth.ra), dec=np.radians(truth.dec)
    )
    predictions.dec[:2] = [np.nan, -99]
    truth.ra[2] = np.nan
    assert score_test_sample(predictions, truth)["nmad"].object_count == 50


@pytest.mark.slow
def test_join_by_row_compares_sexagesimal_positions():
    truth = replace(make_truth(2, has_ids=False), ra=np.array([15.0, 30]), dec=np.array([-0.5, 1]))
    positions = {"ra": np.array(["01:00:00", "02:00:00"]), "dec": np.array(["-00:30:00", "+01:00"])}
    predictions = replace(make_predictions(truth), **positions)
    assert score_test_sample(predictions, truth)["nmad"].object_count == 2
    with pytest.raises(InputError, match="positions of 1 of 2 rows differ"):
        score_test_sample(predictions, replace(truth, dec=np.array([0.5, 1])))


def test_ambiguous_ids_join_either_way(rng):
    truth = make_truth(50, has_ids=False)
    predictions = replace(make_predictions(truth), may_have_ids=True)
    truth_with_ids = replace(truth, has_ids=True).select_rows(rng.permutation(50))
    assert score_test_sample(predictions, truth) == score_test_sample(predictions, truth_with_ids)


@pytest.mark.parametrize("has_ids", [True, False])
def test_flagged_unlabelled_and_cut_objects_are_excluded(has_ids, caplog):
    truth = make_truth(40, has_ids=has_ids)
    flags = np.zeros(40, int)
    flags[:4] = [PredictionFlag.SEEN] * 2 + [PredictionFlag.NO_DATA, PredictionFlag.OUT_OF_RANGE]
    predictions = make_predictions(truth, flags)
    truth.redshift[10] = np.nan
    truth = replace(truth, annotations={"passes_cuts": np.arange(40) != 11})
    residuals = score_predictions(predictions.iter_blocks(7), truth, **BOOTSTRAP).matches
    np.testing.assert_array_equal(residuals.ids, np.delete(truth.ids, [0, 1, 2, 10, 11]))
    assert "2 objects were used to make the model" in caplog.text


def test_disjoint_ids_are_refused():
    truth = make_truth(20)
    with pytest.raises(InputError, match="no held-out object has a true value"):
        score_test_sample(make_predictions(truth), replace(truth, ids=truth.ids + 100))


def test_point_estimates_get_point_metrics_only():
    truth = make_truth(100)
    predictions = make_predictions(truth)
    expected = score_test_sample(predictions, truth)
    without_pdfs = score_test_sample(replace(predictions, pdfs=None), truth)
    assert without_pdfs == {name: r for name, r in expected.items() if name not in PDF_METRICS}

    median = predictions.columns["z_median"]
    external = score_test_sample(Predictions.from_point_estimates(truth, median, "eazy"), truth)
    assert external.keys() == without_pdfs.keys()
    assert external["nmad"] == replace(expected["nmad"], model="eazy", estimate="point")
    assert {record.estimate for record in external.values()} == {"point"}


def test_missing_point_estimate_is_excluded():
    truth = make_truth(20)
    predictions = Predictions.from_point_estimates(truth, np.r_[np.nan, truth.redshift[1:]])
    record = score_test_sample(predictions, truth)["nmad"]
    assert (record.value, record.object_count) == (0, 19)


def test_class_names_match_in_any_case():
    truth = label_classes(make_truth(5), ("galaxy", "qso", "STAR"), [2, 1, 1, 0, -1])
    probability = np.array([[0.1, 0.9], [0.8, 0.2], [0.3, 0.7], [0.6, 0.4], [0.5, 0.5]])
    predictions = Predictions.from_probabilities(truth, probability, ["QSO", "star"])
    records = score_test_sample(predictions, truth)
    values = [records[name].value for name in ("accuracy", "recall_QSO", "recall_star")]
    assert values == [0.5, 0.5, 1]
    assert (records["accuracy"].object_count, records["accuracy"].task) == (4, "class")
    with pytest.raises(InputError, match="predictions are of redshifts, and the truth has none"):
        score_test_sample(make_predictions(make_truth(5)), truth)


def test_survey_scores_have_documented_samples(tmp_path):
    truth = replace(make_truth(100), annotations={"paper_subset": np.arange(100) < 30})
    predictions = replace(make_predictions(truth), fold=np.arange(100) % 5)
    labels = {"task": "quasar_redshift", "model": "knn"}
    options = {"estimate": "mean", "subset": "paper_subset", "shared_fold_count": 2}
    evaluation = score_survey_redshifts([predictions], truth, **labels, **options, **BOOTSTRAP)
    assert {record.sample: record.object_count for record in evaluation.records} == {
        "test": 100,
        "paper_subset": 30,
        "test_shared_folds": 40,
        "paper_subset_shared_folds": 12,
        **{
            f"{key}_q{number}": 25 for key in ("magnitude", "predicted_z") for number in range(1, 5)
        },
        **{f"bin_{number}": 20 for number in range(1, 6)},
    }

    metadata = ResidualsMetadata(**labels, data_kind="real")
    write_residuals(tmp_path / "residuals.h5", evaluation.matches, PROVENANCE, metadata)
    residuals = read_residuals(tmp_path / "residuals.h5")
    np.testing.assert_equal(residuals.to_columns(), evaluation.matches.to_columns())
    np.testing.assert_equal(residuals.pdf.to_columns(), evaluation.matches.pdf.to_columns())
    np.testing.assert_equal(residuals.annotations, truth.annotations)
    assert read_residuals_metadata(tmp_path / "residuals.h5") == metadata


def test_selection_separates_simulated_objects():
    classes = ("quasar", "pulsator", "other")
    truth = label_classes(make_truth(30), classes, np.arange(30) % 3)
    truth = replace(truth, annotations={"simulated": truth.class_index == 2})
    predictions = Predictions.from_probabilities(truth, np.eye(3)[truth.class_index], classes)
    predictions.columns["selected"] = truth.class_index == 0
    records = score_quasar_selection([predictions], truth, model="forest", **BOOTSTRAP).records
    assert {(record.sample, record.object_count, record.data_kind) for record in records} == {
        ("real_only", 20, "real"),
        ("part_simulated", 30, "simulated"),
    }


def test_metrics_file_round_trip(tmp_path):
    truth = make_truth(20)
    record = score_test_sample(make_predictions(truth), truth)["bias"]
    record = replace(record, model="NA", value=-1.2345678e-5, low=-1.0, high=np.nan)
    path = tmp_path / "metrics.csv"
    write_metrics(path, [record, replace(record, model="=cmd()")], PROVENANCE)
    text = path.read_text()
    assert text.splitlines() == [
        "task,sample,model,metric,value,low,high,n,estimate,data_kind",
        "redshift,test,NA,bias,-1.23457e-05,-1,nan,20,median,simulated",
        "redshift,test,'=cmd(),bias,-1.23457e-05,-1,nan,20,median,simulated",
    ]
    write_metrics(path, read_metrics(path), PROVENANCE)
    assert path.read_text() == text
    assert list(make_metrics_frame([])) == text.splitlines()[0].split(",")


def test_tomography_and_odds_follow_from_catalog():
    truth = make_truth(1000)
    predictions = make_predictions(truth)
    predictions.columns["odds"] = np.linspace(0, 1, 1000)
    truth.redshift[:30] += 1
    residuals = join_redshifts([predictions], truth, "median")
    catalog = predictions.catalog.assign(z=truth.redshift)

    bins = tomography.compute_tomography(residuals).to_frame()
    means = catalog.groupby(pd.qcut(catalog["z_median"], 5), observed=True)[["z_mean", "z"]].mean()
    expected_bias = (means["z_mean"] - means["z"]) / (1 + means["z"])
    np.testing.assert_allclose(bins["bias"], expected_bias, atol=1e-5)

    nz = tomography.compute_redshift_histograms(predictions.iter_blocks(300), residuals).to_frame()
    for kind in ("stacked", "true"):
        mean_redshift = 0.05 * nz["z"] @ nz.filter(like=f"{kind}_")
        np.testing.assert_allclose(mean_redshift, bins[f"mean_{kind}"], atol=0.005)

    cuts = tomography.compute_odds_cuts(residuals).to_frame()
    is_outlier = (catalog["z_median"] - catalog["z"]).abs() > 0.15 * (1 + catalog["z"])
    expected = [is_outlier[catalog["odds"].nlargest(count).index].mean() for count in cuts["n"]]
    np.testing.assert_allclose(cuts["outliers"], expected)
    assert list(cuts) == ["kept", "least_odds", "n", "outliers", "low", "high"]
    assert (cuts["low"] < cuts["high"]).all()
