from dataclasses import replace

import pytest

from zcast.config import registry
from zcast.config.base import validate_settings
from zcast.config.quasars import QuasarsConfig
from zcast.config.sections import SplitsConfig
from zcast.core.errors import InputError


def load_config(**values):
    return validate_settings(QuasarsConfig, values, "config")


def test_null_settings_are_completed():
    config = load_config(folds=4, test_share={"class": 0.5})
    assert config.cnn_folds == 4
    assert config.test_fraction.model_dump() == {"class": 0.5, "redshift": 0.25}
    assert (config.candidates.classifier, config.candidates.regressor) == ("epoch_net",) * 2
    assert load_config(**config.model_dump()) == config


def test_train_fraction_replaces_default_splits_of_its_target():
    config = load_config(train_fraction={"class": 0.75})
    assert config.resolve_splits("redshift", SplitsConfig()) == SplitsConfig(test=0.2)
    splits = config.resolve_splits("class", SplitsConfig())
    assert splits.validation == splits.calibration == pytest.approx(0.025 / 0.8)


def test_feature_search_covers_members_of_combined_models():
    regressors = ["knn_cnn", "linear_svm", "epoch_net"]
    assert load_config(regressors=regressors).list_searched_models() == []
    config = load_config(regressors=regressors, feature_search=True)
    assert config.list_searched_models() == ["knn", "linear_svm"]


def test_candidates_default_to_paper_models_without_epoch_net():
    candidates = load_config(classifiers=["lci_cnn"], regressors=["knn", "knn_cnn"]).candidates
    assert (candidates.classifier, candidates.regressor) == ("lci_cnn", "knn_cnn")


def test_cnn_folds_limits_models_that_need_cnn():
    config = load_config(cnn_folds=2)
    models = {*config.classifiers, *config.regressors}
    limited = {model for model in models if config.get_fold_count(model) == 2}
    assert limited == {"lci_cnn", "knn_cnn", "cnn_forest"}


def test_combined_model_requires_its_network():
    config = load_config(regressors=["svm", "knn_cnn"])
    assert config.list_required_networks("redshift") == ["lci_cnn"]
    assert config.list_required_networks("class") == ["lci_cnn", "epoch_net"]


def test_new_light_curve_network_is_accepted(monkeypatch):
    spec = replace(registry.NETWORKS["epoch_net"], name="new_cnn", targets=("redshift",))
    monkeypatch.setitem(registry.NETWORKS, spec.name, spec)
    config = load_config(regressors=["new_cnn"], candidates={"regressor": "new_cnn"}, cnn_folds=1)
    assert config.get_fold_count("new_cnn") == config.folds
    with pytest.raises(InputError, match="'new_cnn' is not one of"):
        load_config(classifiers=["new_cnn"])


@pytest.mark.parametrize(
    ("values", "optional_keys"),
    [
        ({}, ["variables", "variable_curves", "later_quasars"]),
        ({"others": ["simulated"], "blind_dr14": True}, ["members", "stars"]),
    ],
)
def test_sample_files_follow_settings(values, optional_keys):
    assert list(load_config(**values).list_sample_files())[5:] == optional_keys


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"folds": 1}, "folds: .* greater than or equal to 2"),
        ({"cnn_folds": 6}, "cnn_folds <= folds"),
        ({"test_share": {"class": 0.1}}, "test_share >= 1 / folds"),
        (
            {"train_fraction": {"redshift": 0.8}},
            r"redshift folds .* train_fraction \+ test_share < 1",
        ),
        ({"others": []}, "at least 1 item"),
        ({"others": ["catalog", "catalog"]}, "must not repeat"),
        ({"regressors": []}, "at least 1 item"),
        ({"classifiers": ["knn"]}, "'knn' is not one of"),
        ({"regressors": ["flux_net"]}, "'flux_net' is not one of"),
        ({"classifiers": ["forest"]}, "must be one of quasars.classifiers"),
        ({"regressors": ["knn"]}, "must be one of quasars.regressors"),
        ({"cnn_folds": 1, "candidates": {"regressor": "knn_cnn"}}, "would lack a redshift"),
        (
            {
                "cnn_folds": 1,
                "test_share": {"class": 0.25},
                "candidates": {"classifier": "lci_cnn", "regressor": "lci_cnn"},
            },
            "would lack a redshift",
        ),
    ],
)
def test_invalid_settings_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        load_config(**values)
