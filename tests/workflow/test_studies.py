import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from zcast.data.dataset import read_dataset
from zcast.models.storage import read_model
from zcast.workflow.targets import select_report_parts


@pytest.fixture(scope="module")
def study_project(demo, tmp_path_factory):
    """A copy of the finished demo, with every study."""
    project = replace(demo, directory=tmp_path_factory.mktemp("studies"))
    shutil.copytree(demo.directory, project.directory, symlinks=True, dirs_exist_ok=True)
    project.run_snakemake("results_page")
    return project


@pytest.fixture
def run_directory(study_project):
    return study_project.directory / "results/demo"


@pytest.mark.parametrize(
    ("targets", "finished_parts", "expected"),
    [
        ([], [], {"galaxies": True, "quasars": True}),
        (["quasars"], ["galaxies"], {"galaxies": False, "quasars": True}),
        (["study_snr"], [], {"studies/snr": True}),
        (
            ["study_snr"],
            ["galaxies", "quasars"],
            {"galaxies": True, "studies/snr": True, "quasars": False},
        ),
        (["all", "study_snr"], [], {"galaxies": True, "studies/snr": True, "quasars": True}),
    ],
)
def test_report_never_combines_study_with_older_mock(targets, finished_parts, expected):
    assert select_report_parts(targets, finished_parts, has_own_data=False) == expected


@pytest.mark.parametrize(
    ("targets", "has_own_data", "expected"),
    [
        ([], False, ["galaxies", "studies/snr", "quasars"]),
        (["galaxies"], False, ["galaxies", "studies/snr"]),
        (["quasars"], False, ["quasars"]),
        ([], True, ["own"]),
    ],
)
def test_included_studies_follow_the_galaxies(targets, has_own_data, expected):
    parts = select_report_parts(targets, [], has_own_data=has_own_data, included_studies=["snr"])
    assert parts == dict.fromkeys(expected, True)


@pytest.mark.slow
def test_studies_train_only_their_own_networks_and_parents(demo):
    plan = demo.run_snakemake(
        "studies", "--dry-run", "--config", "studies={snr: {networks: [transfer]}}"
    )
    trained = set(re.findall(r"output: results/demo/(\S+)/weights", plan))
    assert len(trained) == 10
    assert all(name.startswith("studies/") for name in trained)
    assert {f"studies/snr/1/{name}" for name in ("mlp", "cnn", "transfer")} < trained


@pytest.mark.slow
def test_datasets_differ_only_as_specified(run_directory):
    baseline = read_dataset(run_directory / "galaxies/dataset.h5")
    datasets = {
        "/".join(path.parts[-3:-1]): read_dataset(path)
        for path in run_directory.glob("studies/*/*/dataset.h5")
    }
    assert len(datasets) == 8
    for name, galaxies in datasets.items():
        split_by_id = dict(zip(galaxies.ids, galaxies.split, strict=True))
        is_kept = np.isin(baseline.ids, galaxies.ids)
        assert is_kept[baseline.split == "test"].all()
        splits = [split_by_id[object_id] for object_id in baseline.ids[is_kept]]
        assert splits == baseline.split[is_kept].tolist()
        assert (galaxies.sample_weight is not None) == (name == "bright/reweighted")
    expected_crops = baseline.stamps.pixels[:, 8:24, 8:24]
    np.testing.assert_array_equal(datasets["stamp_size/16"].stamps.pixels, expected_crops)
    assert datasets["stamp_size/64"].stamps.pixels.shape == (baseline.row_count, 64, 64, 7)
    assert 1 < datasets["snr/1"].annotations["snr"].min() < 10


@pytest.mark.slow
def test_study_scores_match_each_model(run_directory):
    scores = pd.read_csv(run_directory / "metrics.csv").query("sample == 'test'")
    values = scores.set_index(["task", "model", "metric"])["value"]
    model_directories = list(run_directory.glob("studies/*/*/*/model"))
    assert len(model_directories) == 8
    for directory in model_directories:
        study, variant, model = directory.parts[-4:-1]
        task = f"{study}/{variant}"
        training_count = read_model(directory).metadata.training_objects
        assert values[task, model, "training_objects"] == training_count
        model_scores = pd.read_csv(directory.with_name("scores.csv")).query("sample == 'test'")
        assert values[task, model, "nmad"] == model_scores.set_index("metric")["value"]["nmad"]
    assert values["bright/all", "flux_net", "nmad"] == values["galaxy_redshift", "flux_net", "nmad"]
    flagged = values[:, "flux_net", "flagged"]
    assert flagged["bright/bright"] > 2 * flagged["bright/random"]


@pytest.mark.slow
def test_sample_weights_change_training(run_directory):
    tasks = [run_directory / "studies/bright" / name for name in ("bright", "reweighted")]
    ids = [read_dataset(task / "dataset.h5", parts=(), splits=["train"]).ids for task in tasks]
    np.testing.assert_array_equal(*ids)
    losses = [read_model(task / "flux_net/model").history.train_loss for task in tasks]
    assert not np.allclose(*losses)


@pytest.mark.slow
def test_report_includes_only_requested_studies(study_project, run_directory):
    page = (run_directory / "report.html").read_text()
    assert (page.count("<h2>Study"), page.count("<img")) == (4, 28)
    assert (run_directory / "results.md").read_text().count("\n### ") == 4
    assert study_project.plan_jobs("results_page") == {}
    assert set(study_project.plan_jobs()) == {"gather_metrics", "write_report"}
