"""Variants and repeats: what they share, what they refuse, and their jobs."""

import inspect
import json
import re
import shlex
import shutil

import pytest
import yaml

from zcast.config.run import load_run_config
from zcast.core.errors import InputError
from zcast.evaluation.comparison import read_comparison
from zcast.workflow.runner import load_step, parse_arguments
from zcast.workflow.variants import Task, VariantPlan

STAGES = ("dataset", "weights", "outputs", "predictions")
OWN = {"table": "Snakefile"}


def make_plan(changes, **settings):
    return VariantPlan(load_run_config({"run": "a", "variants": {"v": changes}, **settings}))


def list_own_stages(plan, model):
    """Return the stages of a galaxy network that the variant does not share."""
    task = Task("v", 0, "galaxies")
    return tuple(stage for stage in STAGES if plan.locate_stage(stage, task, model) != "galaxies")


@pytest.mark.parametrize(
    ("changes", "model", "expected_stages"),
    [
        ({"calibration": {"method": "pit"}}, "mlp", STAGES[3:]),
        ({"calibration": {"method": "pit"}}, "flux_net", ()),
        ({"prediction.grid_step": 0.01}, "flux_net", STAGES[3:]),
        ({"prediction.draws": "8"}, "cnn", STAGES[2:]),
        ({"prediction.draws": 8}, "stamp_net", ()),
        ({"training.networks.mlp.epochs": 3}, "transfer", STAGES[1:]),
        ({"training.networks.mlp.epochs": 3}, "hybrid", ()),
        ({"training.recipe": "paper"}, "cnn", STAGES[1:]),
        ({"training.recipe": "paper"}, "flux_net", ()),
        ({"galaxies.dataset.stamp_size": 16}, "cnn", STAGES),
        ({"galaxies.dataset.stamp_size": 16}, "mlp", ()),
        ({"galaxies.dataset.min_snr": 5}, "mlp", STAGES),
    ],
)
def test_variant_shares_every_stage_that_it_does_not_affect(changes, model, expected_stages):
    assert list_own_stages(make_plan(changes), model) == expected_stages


def test_variant_keeps_the_baseline_values_of_other_keys():
    training = {"networks": {"mlp": {"epochs": 7, "batch_size": 64}}}
    plan = make_plan({"training": {"networks": {"mlp": {"epochs": 3}}}}, training=training)
    recipes = [plan.get_config(name).training.recipes["mlp"] for name in ("baseline", "v")]
    assert [(recipe.epochs, recipe.batch_size) for recipe in recipes] == [(7, 64), (3, 64)]


def test_repeats_share_the_dataset_and_skip_classical_models():
    plan = make_plan({"calibration.method": "none"}, seed=5, repeats=2)
    assert plan.list_repeats("baseline", "galaxies", "mlp") == [
        "galaxies",
        "variants/baseline/seed6/galaxies",
    ]
    task = Task("v", 6, "galaxies")
    assert plan.locate_stage("dataset", task, "mlp") == "galaxies"
    assert plan.locate_stage("outputs", task, "mlp") == "variants/baseline/seed6/galaxies"
    assert len(plan.list_repeats("v", "quasars/redshift", "knn")) == 1
    assert len(plan.list_repeats("v", "quasars/redshift", "knn_cnn")) == 2
    assert "quasars/class" not in {task.directory for task, _ in plan.list_comparisons()}


def test_uncalibrated_cnn_is_shared_by_a_calibration_variant():
    plan = make_plan({"calibration.method": "pit"}, quasars={"calibrate_cnn": False})
    assert plan.list_repeats("v", "quasars/redshift", "lci_cnn") == ["quasars/redshift"]


def test_repeats_without_variants_cover_every_network():
    plan = VariantPlan(load_run_config({"run": "a", "own": OWN, "repeats": 3}))
    assert plan.list_comparisons() == [(Task("baseline", 0, "own"), "flux_net")]


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({"seed": 1}, {}, "variants.v: a variant cannot change seed"),
        ({"splits": {"test": 0.3}}, {}, "cannot change splits.test"),
        ({"training": {"allow_cpu": True}}, {}, "cannot change training.allow_cpu"),
        ({"training": None}, {}, "cannot change training;"),
        ({"prediction.draws": 1}, {}, "variants.v.prediction: draws"),
        ({"prediction.draws.x": 1}, {}, "variants.v.prediction: draws"),
        ({"training.networks.mlp.epoch": 3}, {}, "variants.v: .*did you mean epochs"),
        ({"galaxies.dataset.snr_bands": ["K"]}, {}, "variants.v.galaxies: .*K"),
        ({"own.columns": "map.yaml"}, {}, "own.columns affects none"),
        ({"prediction.draws": 8, "calibration.method": "none"}, {"own": OWN}, "draws affects none"),
        ({"training.networks.mlp.epochs": 3}, {"own": OWN}, r"affects none .*\(flux_net\)"),
        ({"calibration.method": "none"}, {"own": OWN | {"target": "class"}}, "affects none"),
        ({"calibration.method": "pit"}, {"own": OWN}, "the settings of the baseline"),
        ({}, {}, "the settings of the baseline"),
    ],
)
def test_unusable_change_is_refused(changes, settings, message):
    with pytest.raises(InputError, match=message):
        make_plan(changes, **settings)


@pytest.mark.parametrize("name", ["baseline", "a/b", ".."])
def test_unusable_name_is_refused(name):
    with pytest.raises(InputError, match="variants"):
        VariantPlan(load_run_config({"run": "a", "variants": {name: {"prediction.draws": 8}}}))


def write_config(project, **settings):
    """Return Snakemake's arguments for the demo with further `settings`."""
    (project.directory / "variants.yaml").write_text(yaml.safe_dump(settings))
    return "--configfile", "config/demo.yaml", "variants.yaml"


def plan_commands(project, **settings):
    """Return each planned job's parsed command, by the name of its log."""
    plan = project.run_snakemake(
        "--dry-run", "--printshellcmds", *write_config(project, **settings)
    )
    pattern = r"-m zcast\.workflow\.runner (.*) (?:&>|2>&1 \| tee) results/demo/logs/(\S+)\.log"
    return {name: parse_arguments(shlex.split(text)) for text, name in re.findall(pattern, plan)}


def get_paths(command, name):
    return [path.removeprefix("results/demo/") for key, path in command.files if key == name]


@pytest.mark.slow
def test_variants_add_jobs_and_change_none_but_the_report(project):
    variants = {
        "short": {"training.networks": {"cnn": {"epochs": 2}, "lci_cnn_class": {"epochs": 1}}},
        "raw": {"calibration.method": "none"},
        "wide": {"galaxies.aperture.multiplier": 3.5, "galaxies.dataset.min_snr": 5},
    }
    baseline = plan_commands(project)
    jobs = plan_commands(project, variants=variants, repeats=2)
    assert [name for name in baseline if jobs[name] != baseline[name]] == ["write_report"]
    added = {name: job for name, job in jobs.items() if name not in baseline}
    assert all("variant" in name for name in added)
    assert not [name for name in added if re.match("(train|draw_outputs)/variants/raw", name)]
    for job in added.values():
        inspect.signature(load_step(job)).bind()

    transfer = added["train/variants/short/seed1/galaxies/transfer"]
    assert transfer.settings["seed"] == 1
    assert get_paths(transfer, "dataset") == ["galaxies/dataset.h5"]
    assert get_paths(transfer, "parents") == [
        "variants/baseline/seed1/galaxies/mlp/weights",
        "variants/short/seed1/galaxies/cnn/weights",
    ]
    assert added["train/variants/short/seed0/galaxies/cnn"].settings["recipe"]["epochs"] == 2
    assert added["calibrate/variants/raw/seed0/galaxies/mlp"].settings["method"] == "none"
    assert added["fit_variant_regressor/raw/seed0/0/knn"].settings["method"] == "none"
    assert get_paths(added["select_variant_quasars/short/seed1/0/cnn_forest"], "raw_outputs") == [
        "variants/short/seed1/quasars/class/fold0/lci_cnn/outputs.h5",
        "quasars/class/fold0/forest/outputs.h5",
    ]
    dataset = added["build_variant_dataset/wide"]
    assert dataset.settings["min_snr"] == 5
    assert get_paths(dataset, "fluxes")[0] == "variants/wide/galaxies/fluxes/013.h5"
    assert get_paths(dataset, "splits") == ["galaxies/splits.h5"]
    assert added["measure_variant_fluxes/wide/013"].settings["aperture"]["multiplier"] == 3.5
    assert get_paths(added["compare_variant/short/galaxies/cnn"], "baseline") == [
        "galaxies/cnn/predictions",
        "variants/baseline/seed1/galaxies/cnn/predictions",
    ]


@pytest.mark.slow
def test_own_data_variant_has_its_own_dataset(project):
    (project.directory / "map.yaml").write_text("redshift: z")
    jobs = plan_commands(project, own=OWN, variants={"v": {"own.columns": "map.yaml"}})
    assert get_paths(jobs["ingest_own_variant/v"], "columns") == ["map.yaml"]
    training = jobs["train/variants/v/seed0/own/flux_net"]
    assert get_paths(training, "dataset") == ["variants/v/own/dataset.h5"]
    assert jobs["compare_variant/v/own/flux_net"].settings["task_label"] == "redshift"


@pytest.mark.slow
def test_one_target_plans_no_variant_of_the_other(project):
    arguments = write_config(project, variants={"v": {"training.networks.mlp.epochs": 2}})
    assert not [rule for rule in project.plan_jobs("quasars", *arguments) if "variant" in rule]


@pytest.mark.slow
def test_variant_of_a_finished_run_reaches_the_report(demo, project):
    for name in ("results", ".snakemake"):
        shutil.copytree(demo.directory / name, project.directory / name)
    variants = {"short": {"training.networks.flux_net.epochs": 1}}
    arguments = write_config(project, variants=variants)
    assert project.plan_jobs(*arguments)["train"] == 1
    project.run_snakemake(*arguments)
    results = project.directory / "results/demo"
    model = results / "variants/short/seed0/galaxies/flux_net/model/model.json"
    assert json.loads(model.read_text())["epochs_completed"] == 1
    table = read_comparison(results / "variants/comparison.csv").set_index("metric")
    assert table.loc["crps", "verdict"] == "worse"
    assert "<h3>short</h3>" in (results / "report.html").read_text()
