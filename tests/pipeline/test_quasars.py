from dataclasses import replace

import numpy as np
import pytest

from zcast.core.provenance import make_provenance
from zcast.data.dataset import Dataset, DatasetMetadata, write_dataset
from zcast.data.splits import SPLITS
from zcast.evaluation.metric_records import read_summary
from zcast.features.summary_features import SummaryFeatures, write_summary_features
from zcast.pdf.predictions import read_predictions
from zcast.pipeline.quasars import (
    FEATURE_SETS,
    compare_feature_sets,
    run_classical_regressor,
    run_forest_classifier,
    search_features,
)
from zcast.workflow.steps import fit_regressor
from zcast.workflow.steps import search_features as search_step

pytestmark = pytest.mark.slow

OBJECT_COUNT = 400
REDSHIFT = np.linspace(0.2, 3, OBJECT_COUNT)
SPLIT = np.resize(SPLITS, OBJECT_COUNT)
IS_UNLABELLED = np.arange(OBJECT_COUNT) % 40 == SPLITS.index("test")


@pytest.fixture
def fold():
    return Dataset(
        ids=np.arange(OBJECT_COUNT),
        split=SPLIT,
        redshift=np.where(IS_UNLABELLED, np.nan, REDSHIFT),
        metadata=DatasetMetadata(
            bands=("g", "r"), data_kind="simulated", target="redshift", highest_redshift=3.0
        ),
        annotations={"paper_subset": np.ones(OBJECT_COUNT, bool)},
    )


@pytest.fixture
def features(fold, rng):
    """In reverse order. The colour equals the redshift, and every other feature is noise."""
    noise = {name: rng.random((OBJECT_COUNT, 2)) for name in ("mean", "error", "amplitude")}
    features = SummaryFeatures(
        fold.ids, colour=REDSHIFT[:, None], variability=noise["mean"], **noise
    )
    return features.select_rows(slice(None, None, -1))


def test_forest_outputs_follow_split_order(fold, features):
    class_index = np.where(REDSHIFT > 1.5, 0, 2)
    metadata = fold.metadata.model_copy(update={"target": "class"})
    fold = replace(fold, class_index=class_index, metadata=metadata)
    outputs = run_forest_classifier(fold, features, seed=0)
    for split, probability in (("calibration", outputs.calibration), ("test", outputs.test)):
        assert probability.shape == (100, 1, 3)
        assert np.mean(probability[:, 0].argmax(axis=1) == class_index[fold.split == split]) > 0.95


def test_regressor_predicts_unlabelled_test_objects(fold, features):
    predictions = run_classical_regressor(
        "knn", fold, features, calibration_method="none", grid_step=0.01, seed=0
    )
    np.testing.assert_array_equal(predictions.ids, fold.select_splits("test").ids)
    np.testing.assert_allclose(predictions.columns["z_mean"], REDSHIFT[predictions.ids], atol=0.06)


def test_feature_study_scores_each_labelled_test_object_once(fold, features):
    study = compare_feature_sets([fold, fold], features, resamples=20, seed=0)
    assert study["metric"].tolist() == ["absolute", "squared"] * len(FEATURE_SETS)
    assert set(study["n"]) == {100 - IS_UNLABELLED.sum()}
    absolute_error = dict(zip(study["features"][::2], study["value"][::2], strict=True))
    assert absolute_error["colour"] < 0.02
    assert absolute_error["mean"] > 0.5


@pytest.mark.parametrize("model", ["knn", "linear_svm", "svm"])
def test_regressor_uses_features_that_search_selects(fold, features, rng, tmp_path, model):
    """Only the variability depends on the redshift, and it spans three decades."""
    features = replace(
        features, colour=rng.random((OBJECT_COUNT, 4)), variability=10**features.colour
    )
    provenance = make_provenance("test", {})
    inputs = (tmp_path / "dataset.h5", tmp_path / "features.h5")
    write_dataset(inputs[0], fold, provenance)
    write_summary_features(inputs[1], features, provenance)
    options = {"model": model, "seed": 0, "provenance": provenance}

    search_path = tmp_path / "feature_search.csv"
    search_step.main(*inputs, search_path, **options)
    search = read_summary(search_path)
    assert search["features"].nunique() == 31
    assert "variability" in search["features"][0]

    output = tmp_path / "predictions"
    fit_regressor.main(*inputs, search_path, output, method="none", grid_step=0.01, **options)
    predictions = read_predictions(output)
    assert np.abs(predictions.columns["z_mean"] - REDSHIFT[predictions.ids]).mean() < 0.06


def test_search_ignores_calibration_and_test_labels(fold, features):
    is_held_out = np.isin(fold.split, ["calibration", "test"])
    masked = replace(fold, redshift=np.where(is_held_out, np.nan, fold.redshift))
    expected = search_features("knn", fold, features, seed=0)
    assert search_features("knn", masked, features, seed=0).equals(expected)
