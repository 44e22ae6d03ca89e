from collections import Counter

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor

from zcast.config.quasars import list_classical_models
from zcast.data.observations import LightCurve, LightCurves
from zcast.evaluation.class_metrics import compute_precision_at_recall
from zcast.features.summary_features import compute_summary_features
from zcast.models.classical import (
    FEATURE_GROUPS,
    REGRESSORS,
    predict_classes,
    predict_knn_means,
    predict_redshifts,
)
from zcast.readers.light_curves import clean_light_curve
from zcast.surveys.stripe82.labels import OTHER, QUASAR
from zcast.surveys.synthetic.stripe82 import draw_variables

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def objects():
    return draw_variables(700, np.random.default_rng(3))


@pytest.fixture(scope="module")
def features(objects):
    curves = []
    for visits in objects.visits:
        mjd, mag, mag_err = visits.reshape(-1, 3).T
        curve = LightCurve(mjd, np.arange(len(mjd)) % 5, mag, mag_err)
        curves.append(clean_light_curve(curve, Counter()))
    return compute_summary_features(objects.ids, LightCurves.from_curves(curves, "ugriz"))


def test_config_lists_every_regressor():
    assert set(list_classical_models("redshift")) == set(REGRESSORS)


def test_knn_is_mean_of_six_neighbours_in_colour(objects, features):
    rows = np.flatnonzero(np.isfinite(features.colour).all(axis=1))
    training = features.select_rows(rows[:500])
    query = features.select_rows(rows[500:])
    redshift = objects.redshift[rows[:500]]
    expected = KNeighborsRegressor(6).fit(training.colour, redshift).predict(query.colour)

    outputs = predict_redshifts("knn", training, redshift, query, seed=0)
    np.testing.assert_allclose(outputs[..., 0].mean(axis=1), expected)
    means = predict_knn_means(training, redshift, query, ["colour"], 20)
    np.testing.assert_allclose(means[:, 5], expected)


@pytest.mark.parametrize("model", list(REGRESSORS))
def test_regressor_learns_true_but_not_shuffled_redshifts(objects, features, rng, model):
    training_rows, query_rows = np.split(np.flatnonzero(objects.kind == "quasar"), [280])
    training = features.select_rows(training_rows)
    query = features.select_rows(query_rows)

    def compute_correlation(redshift):
        outputs = predict_redshifts(model, training, redshift, query, seed=0)
        return np.corrcoef(outputs[..., 0].mean(axis=1), objects.redshift[query_rows])[0, 1]

    assert compute_correlation(objects.redshift[training_rows]) > 0.7
    assert compute_correlation(rng.permutation(objects.redshift[training_rows])) < 0.35


@pytest.mark.parametrize("model", list(REGRESSORS))
def test_regressor_learns_from_all_feature_groups(objects, features, model):
    training_rows, query_rows = np.split(np.flatnonzero(objects.kind == "quasar"), [120])
    outputs = predict_redshifts(
        model,
        features.select_rows(training_rows),
        objects.redshift[training_rows],
        features.select_rows(query_rows),
        seed=0,
        groups=FEATURE_GROUPS,
    )
    assert (outputs[..., 1] > 0).all()
    assert np.corrcoef(outputs[..., 0].mean(axis=1), objects.redshift[query_rows])[0, 1] > 0.3


def test_forest_selects_quasars_and_shuffled_labels_give_base_rate(objects, features, rng):
    is_quasar = np.strings.endswith(objects.kind, "quasar")
    labels = np.where(is_quasar, QUASAR, OTHER)[:400]
    training = features.select_rows(slice(400))
    query = features.select_rows(slice(400, None))

    def compute_precision(class_index):
        outputs = predict_classes(training, class_index, query, class_count=3, seed=0)
        return compute_precision_at_recall(outputs[:, 0, QUASAR], is_quasar[400:], 0.97)

    assert compute_precision(labels) > 0.97
    base_rate = is_quasar[400:].mean()
    assert compute_precision(rng.permutation(labels)) == pytest.approx(base_rate, abs=0.04)
