"""The registry and the recipes, and adding a network with them."""

import re
from pathlib import Path

import pytest
import yaml

from network_support import make_galaxies
from zcast.config.recipes import get_recipe_types, load_recipes
from zcast.config.registry import (
    NETWORKS,
    NetworkSpec,
    get_calibration_method,
    get_point_estimate,
    select_network,
)
from zcast.core.errors import InputError
from zcast.models.runner import NetworkRunner
from zcast.models.storage import read_model, write_model
from zcast.models.training import train_network

ROOT = Path(__file__).parents[2]


def get_example_module():
    """Return the module that docs/networks.md shows as an example."""
    section = (ROOT / "docs/networks.md").read_text().partition("## Adding a network")[2]
    return re.findall(r"```python\n(.*?)```", section, re.DOTALL)[0]


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [((False, False), "flux_net"), ((True, False), "stamp_net"), ((False, True), "epoch_net")],
)
def test_default_network_follows_inputs(inputs, expected):
    for target in ("redshift", "class"):
        spec = select_network(None, target, stamps=inputs[0], light_curves=inputs[1])
        assert spec.name == expected


def test_unsuitable_network_lists_alternatives():
    with pytest.raises(
        InputError, match=r"^mlp cannot learn a class from a table alone; use flux_net$"
    ):
        select_network("mlp", "class", stamps=False, light_curves=False)
    with pytest.raises(InputError, match="use stamp_net or cnn or hybrid or transfer"):
        select_network("flux_net", "redshift", stamps=True, light_curves=False)


@pytest.mark.parametrize(
    ("name", "estimate", "method"),
    [("flux_net", "median", "pit"), ("mlp", "mean", "beta"), ("knn", "mean", "beta")],
)
def test_scoring_defaults_cover_networks_and_baselines(name, estimate, method):
    assert get_point_estimate(name) == estimate
    assert get_calibration_method(name, "auto") == method
    assert get_calibration_method(name, "none") == "none"


def test_default_file_has_every_recipe():
    assert load_recipes().keys() == get_recipe_types().keys()


def test_overrides_change_named_file_which_extends_default():
    recipes = load_recipes("paper", {"mlp": {"patience": "7", "learning_rate": "1e-3"}})
    assert (recipes["mlp"].early_stopping_epochs, recipes["mlp"].learning_rate) == (7, 1e-3)
    assert recipes["mlp"].epochs == 2000
    assert recipes["flux_net"] == load_recipes()["flux_net"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"mlp": {"epoch": 1}}, r"unknown key training\.networks\.mlp\.epoch; did you mean epochs"),
        ({"mpl": {}}, r"unknown key training\.networks\.mpl; did you mean mlp"),
        ({"mlp": {"peaks": 2}}, r"unknown key training\.networks\.mlp\.peaks"),
        ({"flux_net": {"peaks": 65}}, r"training\.networks\.flux_net\.peaks: .*64; got 65"),
        ({"mlp": 3}, r"training\.networks\.mlp: "),
    ],
)
def test_invalid_override_names_its_key(overrides, message):
    with pytest.raises(InputError, match=message):
        load_recipes(overrides=overrides)


def test_incomplete_recipe_file_is_refused(tmp_path):
    (tmp_path / "recipe.yaml").write_text("mlp: {epochs: 3}")
    with pytest.raises(InputError, match=r"recipe\.yaml: mlp\.repeats: Field required"):
        load_recipes(str(tmp_path / "recipe.yaml"))


@pytest.mark.slow
def test_new_network_needs_one_module_entry_and_recipe(tmp_path, monkeypatch):
    (tmp_path / "colour_net.py").write_text(get_example_module())
    monkeypatch.syspath_prepend(tmp_path)
    entry = NetworkSpec(
        name="colour_net",
        module="colour_net",
        class_name="ColourNet",
        input_kind="photometry",
        catalog_fluxes="required",
        output_kind="logistic_mixture",
        recipe_kind="ensemble",
        runtime="numpy",
        minutes_per_gigabyte=0.02,
    )
    monkeypatch.setitem(NETWORKS, entry.name, entry)
    recipe_values = load_recipes()["flux_net"].model_dump() | {"epochs": 15, "members": 2}
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump({"colour_net": recipe_values}))

    spec = select_network("colour_net", "redshift", stamps=False, light_curves=False)
    recipe = load_recipes(str(tmp_path / "recipe.yaml"))[spec.get_recipe_name("redshift")]
    write_model(tmp_path, train_network(make_galaxies(), spec, recipe, seed=0))

    runner = NetworkRunner(read_model(tmp_path))
    galaxies = make_galaxies(200, 0, 0, seed=1)
    distribution = runner.make_distribution(runner.compute_outputs(galaxies).outputs)
    lower, upper = distribution.cdf(galaxies.redshift[:, None] + [-0.15, 0.15]).T
    assert (upper - lower).mean() > 0.8
