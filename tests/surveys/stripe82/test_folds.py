from dataclasses import replace

import numpy as np
import pytest

from zcast.pdf.grid import GriddedPdfs
from zcast.pdf.predictions import Predictions
from zcast.surveys.stripe82.candidates import list_candidates, select_quasars
from zcast.surveys.stripe82.folds import find_fold_keys, make_fold, merge_folds
from zcast.surveys.stripe82.labels import OTHER, PULSATOR, QUASAR

FRACTIONS = {"test": 0.5, "validation": 0.3, "calibration": 0.3}


def make_folds(sample, target):
    return [make_fold(sample, target, fold_offset=x, seed=0, **FRACTIONS) for x in (0, 0.5)]


def test_class_folds_test_each_classified_object_once(sample):
    folds = make_folds(sample, "class")
    tested_ids = np.concatenate([fold.select_splits("test").ids for fold in folds])
    assert sorted(tested_ids) == sorted(sample.ids[sample.annotations["classified"]])
    np.testing.assert_array_equal(folds[0].labels, folds[0].annotations["label"])


def test_redshift_folds_fit_only_finite_redshifts(sample):
    folds = make_folds(sample, "redshift")
    for fold in folds:
        assert np.isfinite(fold.select_splits("train", "validation", "calibration").labels).all()
    tested_ids = np.concatenate([fold.select_splits("test").ids for fold in folds])
    assert sorted(tested_ids) == sorted(sample.ids[sample.annotations["label"] != PULSATOR])


def test_small_test_fraction_still_predicts_every_unlabelled_object(sample):
    fractions = FRACTIONS | {"test": 0.3, "unlabelled_test": 0.5}
    folds = [make_fold(sample, "redshift", fold_offset=x, seed=0, **fractions) for x in (0, 0.5)]
    tested_ids = np.concatenate([fold.select_splits("test").ids for fold in folds])
    is_tested = np.isin(sample.ids, tested_ids)
    assert is_tested[sample.annotations["label"] == OTHER].all()
    assert is_tested[np.isfinite(sample.redshift)].mean() == pytest.approx(0.6, abs=0.12)
    for fold in folds:
        assert np.isfinite(fold.select_splits("train", "validation", "calibration").labels).all()


def test_blind_dr14_does_not_change_redshift_folds(sample, blind_sample):
    folds = make_folds(sample, "redshift")
    for fold, blind_fold in zip(folds, make_folds(blind_sample, "redshift"), strict=True):
        np.testing.assert_array_equal(fold.ids, blind_fold.ids)
        np.testing.assert_array_equal(fold.split, blind_fold.split)


def test_ids_at_one_position_share_split(sample):
    real = sample.select_rows(sample.annotations["paper_subset"])
    aliases = replace(real, ids=real.ids + 10**7, dec=real.dec + 0.1 / 3600)
    for fold in make_folds(real.concatenate_rows([real, aliases]), "class"):
        np.testing.assert_array_equal(*np.split(fold.split, 2))


def test_simulated_star_is_not_grouped_with_host(sample):
    is_simulated = sample.annotations["simulated"]
    assert np.isin(sample.ra[is_simulated], sample.ra[~is_simulated]).all()
    np.testing.assert_array_equal(find_fold_keys(sample), sample.ids)


def test_merge_keeps_first_prediction_of_each_object():
    def make_predictions(ids, value):
        values = np.full(len(ids), value)
        pdfs = GriddedPdfs(np.arange(3.0), np.tile(values[:, None], 3))
        return Predictions(ids=np.array(ids), columns={"z": values}, pdfs=pdfs, network="lci_cnn")

    merged = merge_folds([make_predictions([5, 2], 0.1), make_predictions([2, 1], 0.2)])
    assert merged.catalog.to_dict("list") == {
        "id": [1, 2, 5],
        "z": [0.2, 0.1, 0.1],
        "fold": [1, 0, 0],
    }
    assert merged.pdfs.density[:, 0].tolist() == [0.2, 0.1, 0.1]
    assert merged.network == "lci_cnn"


def test_threshold_comes_from_calibration_quasars(sample, rng):
    fold = make_folds(sample, "class")[0]
    calibration_labels = fold.select_splits("calibration").labels
    calibration = rng.dirichlet(np.ones(3), len(calibration_labels))
    test = rng.dirichlet(np.ones(3), np.sum(fold.split == "test"))
    catalog = select_quasars(fold, calibration, test, recall=1).catalog
    threshold = calibration[calibration_labels == QUASAR, QUASAR].min()
    assert list(catalog) == ["id", "p_quasar", "p_pulsator", "p_other", "threshold", "selected"]
    assert set(catalog["threshold"]) == {threshold}
    np.testing.assert_array_equal(catalog["selected"], test[:, QUASAR] >= threshold)


@pytest.mark.parametrize("is_blind", [True, False])
def test_dr14_quasars_are_candidates_only_if_blind(request, true_objects, rng, is_blind):
    sample = request.getfixturevalue("blind_sample" if is_blind else "sample")
    hidden_ids = true_objects.ids[true_objects.kind == "hidden_quasar"]
    simulated_ids = sample.ids[sample.annotations["simulated"]]
    selection = {
        "p_quasar": rng.random(sample.row_count),
        "threshold": np.zeros(sample.row_count),
        "selected": sample.ids != simulated_ids[0],
    }
    classes = Predictions(ids=sample.ids, columns=selection)
    redshifts = Predictions(ids=sample.ids[::-1], columns={"z_mean": sample.ids[::-1] / 2})
    dr14_ids = np.concatenate([hidden_ids, simulated_ids])

    candidates = list_candidates(sample, classes, redshifts, dr14_ids)
    other_ids = sample.ids[sample.annotations["label"] == OTHER]
    assert set(candidates["id"]) == set(other_ids) - {simulated_ids[0]}
    confirmed_ids = candidates["id"][candidates["dr14_quasar"]]
    assert set(confirmed_ids) == (set(hidden_ids) if is_blind else set())
    assert (np.diff(candidates["p_quasar"]) <= 0).all()
    np.testing.assert_array_equal(candidates["z_mean"], candidates["id"] / 2)
