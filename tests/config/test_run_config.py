import pytest

from zcast.config.base import WORKFLOW_ROOT, read_yaml
from zcast.config.run import load_run_config
from zcast.config.settings_page import PAGE_PATH, render_settings_page
from zcast.core.errors import InputError


def test_paper_config_is_full_size():
    config = load_run_config(read_yaml(WORKFLOW_ROOT / "config/paper.yaml"))
    recipes = config.training.recipes
    paper_recipes = [recipes[name] for name in ("mlp", "cnn", "hybrid", "transfer")]
    assert config.simulate is None
    assert config.galaxies.morphology == "mosaic"
    assert config.galaxies.cuts.field.size == 0.85
    assert [recipe.batch_size for recipe in paper_recipes] == [2048, 1024, 512, 512]
    assert {(recipe.learning_rate, recipe.epochs) for recipe in paper_recipes} == {(1e-4, 2000)}
    assert recipes["lci_cnn"].width == 1
    assert recipes["lci_cnn_class"].epochs == 60
    assert config.quasars.others == ("catalog",)
    assert config.quasars.cnn_folds == 5
    assert not config.quasars.blind_dr14
    assert config.prediction.draws == 200


def test_paper_config_follows_published_protocols():
    config = load_run_config(read_yaml(WORKFLOW_ROOT / "config/paper.yaml"))
    quasars = config.quasars
    all_splits = [config.splits]
    all_splits += [quasars.resolve_splits(name, config.splits) for name in ("class", "redshift")]
    training_fractions = [(1 - s.test) * (1 - s.validation - s.calibration) for s in all_splits]
    assert training_fractions == pytest.approx([0.675, 0.75, 0.8])
    for name in ("mlp", "cnn", "hybrid", "transfer", "lci_cnn", "lci_cnn_class"):
        recipe = config.training.recipes[name]
        assert recipe.early_stopping_epochs >= recipe.epochs
    assert len(config.galaxies.catalog.bands) == 32
    assert quasars.list_searched_models() == ["forest", "knn", "linear_svm", "svm", "gp"]
    assert [model for model in quasars.regressors if not quasars.is_calibrated(model)] == [
        "lci_cnn"
    ]
    assert quasars.candidates.classifier == "lci_cnn"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"mirorr": "x"}, "unknown key mirorr; did you mean mirror"),
        ({"galaxies": {"cuts": {"field": {"sise": 1}}}}, "unknown key galaxies.cuts.field.sise"),
        ({"training": {"networks": {"mlp": {"epoch": 3}}}}, "did you mean epochs"),
        ({"training": {"networks": {"mpl": {}}}}, "unknown key training.networks.mpl"),
        ({"training": {"networks": {"mlp": {"epochs": 0}}}}, "training.networks.mlp.epochs: "),
        ({"training": {"networks": {"mlp": 3}}}, "training.networks.mlp: "),
        ({"training": {"recipe": "slow"}}, "neither a file nor one of fast, paper"),
        ({"quasars": {"cnn_folds": 6}}, "cnn_folds <= folds"),
        ({"quasars": {"classifiers": ["forest"]}}, "must be one of quasars.classifiers"),
        ({"splits": {"test": 25}}, "splits.test: .* less than 1; got 25"),
        ({"run": "../elsewhere"}, "run: .* should match"),
        ({"seed": -1}, "seed: .*; got -1"),
        ({"paths": {"acs": ""}}, "paths.acs: "),
        ({"galaxies": {"catalog": "cosmos"}}, "neither a file nor one of 3dhst, cosmos2015"),
        ({"galaxies": {"catalog": "3dhst"}}, "has no ra and dec"),
        ({"galaxies": {"networks": ["mpl"]}}, "galaxies.networks.*mpl"),
        ({"galaxies": {"networks": ["epoch_net"]}}, "galaxies.networks.*epoch_net"),
        ({"galaxies": {"cuts": {"redshift_range": [4, 0]}}}, r"min < max; got \[4, 0\]"),
        ({"galaxies": {"dataset": {"snr_bands": ["K"]}}}, "no band 'K'"),
        ({"galaxies": {"mosaic": {"columns": {"cuts": ["clean = 1"]}}}}, "not an expression"),
        ({"simulate": {}, "galaxies": {"catalog": "zcosmos"}}, "can be simulated"),
        ({"simulate": {}, "galaxies": {"morphology": "galsim"}}, "can be simulated"),
        ({"own": {"table": "a.csv", "networks": ["cnn"]}}, "cnn cannot learn a redshift"),
        ({"own": {"networks": ["mlp", "mlp"]}}, "own.networks: must not repeat"),
        ({"predict": {"shards": 10_001}}, "predict.shards: .*; got 10001"),
    ],
)
def test_invalid_setting_is_reported_with_its_key(changes, message):
    with pytest.raises(InputError, match=message):
        load_run_config({"run": "a"} | changes)


def test_all_faults_are_reported_together():
    values = {"seed": -1, "training": {"networks": {"mlp": {"epochs": 0}}}}
    with pytest.raises(InputError) as error:
        load_run_config(values)
    keys = [line.split(": ")[1] for line in str(error.value).splitlines()]
    assert keys == ["run", "seed", "training.networks.mlp.epochs"]


def test_command_line_text_is_converted():
    galaxies = {
        "cuts": {"field": "null", "redshift_range": ["0.1", "2"]},
        "galsim": {"archive": "null"},
    }
    mlp = {"learning_rate": "1e-4", "epochs": "3", "clip_norm": "null"}
    training = {"allow_cpu": "True", "networks": {"mlp": mlp}}
    config = load_run_config(
        {"run": "7", "simulate": "null", "galaxies": galaxies, "training": training}
    )
    expected_cuts = {"field": None, "redshift_range": (0.1, 2), "min_bands": 5}
    assert config.galaxies.cuts.model_dump() == expected_cuts
    assert config.run == "7"
    assert config.simulate is None
    assert config.galaxies.galsim.archive is None
    assert config.training.allow_cpu is True
    recipe = config.training.recipes["mlp"]
    assert (recipe.learning_rate, recipe.epochs, recipe.clip_norm) == (1e-4, 3, None)


def test_recipe_override_keeps_other_keys():
    config = load_run_config({"run": "a", "training": {"networks": {"cnn": {"epochs": 3}}}})
    expected = read_yaml(WORKFLOW_ROOT / "config/recipes/fast.yaml")
    expected["cnn"]["epochs"] = 3
    recipes = config.training.recipes
    assert {name: recipe.model_dump() for name, recipe in recipes.items()} == expected


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [({}, "flux_net"), ({"stamps": "a.h5"}, "stamp_net"), ({"light_curves": "a.csv"}, "epoch_net")],
)
def test_own_network_defaults_to_the_input_kind(inputs, expected):
    config = load_run_config({"run": "a", "own": {"table": "a.csv", **inputs}})
    assert config.own.networks == (expected,)


def test_study_networks_default_to_galaxy_networks():
    config = load_run_config({"run": "a", "galaxies": {"networks": ["mlp"]}})
    assert config.studies.snr.networks == ("mlp",)
    assert config.studies.stamp_size.networks == ("cnn", "stamp_net")


def test_settings_page_is_current():
    assert PAGE_PATH.read_text() == render_settings_page(), (
        "run `python -m zcast.config.settings_page`"
    )
