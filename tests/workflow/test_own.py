"""Your own data through the workflow, and the workflow from a wheel."""

import os
import re
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import yaml

import zcast
from manual import ROOT
from sample_data import QUICK_RECIPE, make_catalog, write_hats_catalog
from zcast.data.dataset import read_dataset
from zcast.pdf.predictions import read_predictions

pytestmark = pytest.mark.slow


def test_config_trains_on_a_table_and_shards_a_catalogue(project):
    make_catalog(500).to_csv(project.directory / "my galaxies.csv", index=False)
    make_catalog(3, seed=1).to_parquet(project.directory / "new.parquet")
    config = {
        "run": "mine",
        "own": {"table": "my galaxies.csv"},
        "predict": {"table": "new.parquet", "shards": 4},
        "training": {"networks": {"flux_net": QUICK_RECIPE}},
    }
    (project.directory / "own.yaml").write_text(yaml.safe_dump(config))
    project.run_snakemake("all", "predict", "--configfile", "own.yaml")
    run = project.directory / "results/mine"
    assert (run / "report.html").read_text().count("<img") == 6
    assert set(pd.read_csv(run / "metrics.csv")["model"]) == {"flux_net"}
    assert not (run / "galaxies").exists()
    model = zcast.load_model(run / "own/flux_net/model")
    expected = model.predict(project.directory / "new.parquet")
    sharded = read_predictions(run / "predictions")
    pd.testing.assert_frame_equal(sharded.catalog, expected.catalog, atol=1e-6)
    np.testing.assert_allclose(sharded.pdfs.density, expected.pdfs.density, atol=1e-4)
    assert project.plan_jobs("predict", "--configfile", "own.yaml") == {}


def test_mock_stamps_go_through_predict(results):
    model = zcast.load_model(results / "galaxies/stamp_net/model")
    catalog = model.predict(stamps=results / "galaxies/dataset.h5").catalog.set_index("id")
    expected = pd.read_parquet(results / "galaxies/stamp_net/predictions/catalog.parquet")
    np.testing.assert_allclose(
        catalog.loc[expected["id"], "z_median"], expected["z_median"], atol=1e-4
    )


def test_wheel_plans_the_demo_in_an_empty_directory(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert "zcast/py.typed" in wheel.namelist()
        assert not [name for name in wheel.namelist() if "downloads/" in name or ".pyc" in name]
        wheel.extractall(tmp_path / "site")
    (tmp_path / "empty").mkdir()
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    for options in ([], ["--configfile", "config/paper.yaml"]):
        command = [sys.executable, "-m", "zcast", "run", "--dry-run", *options]
        plan = subprocess.check_output(command, cwd=tmp_path / "empty", env=environment, text=True)
        assert str(tmp_path / "site/zcast/bundle/workflow/report") in plan
        assert str(ROOT / "workflow") not in plan
        assert ("simulate_cosmos" in plan) == (not options)


def test_each_job_predicts_for_its_own_partitions(project):
    objects = make_catalog(30, seed=1).assign(ebv=0.0)
    write_hats_catalog(project.directory / "hats", objects)
    model = ROOT / "tests/stored/format1/models/flux_net"
    predict = {"model": str(model), "table": "hats", "shards": 2, "keep_columns": ["redshift"]}
    config = {"run": "mine", "own": {"table": "hats"}, "predict": predict}
    (project.directory / "own.yaml").write_text(yaml.safe_dump(config))
    log = project.run_snakemake("predict", "--configfile", "own.yaml")
    inputs = re.findall(r"rule predict_shard:\n +input: (.*)", log)
    assert sorted(line.count("Npix=") for line in inputs) == [1, 2]
    expected = zcast.load_model(model).predict(
        project.directory / "hats", keep_columns=["redshift"]
    )
    predictions = read_predictions(project.directory / "results/mine/predictions")
    pd.testing.assert_frame_equal(predictions.catalog, expected.catalog)

    write_hats_catalog(project.directory / "labelled", make_catalog(500))
    config["own"]["table"] = ["labelled/dataset/*=0/*/*", "labelled/dataset/Norder=1"]
    (project.directory / "own.yaml").write_text(yaml.safe_dump(config))
    project.run_snakemake("results/mine/own/dataset.h5", "--configfile", "own.yaml")
    assert read_dataset(project.directory / "results/mine/own/dataset.h5").row_count == 334
    assert project.plan_jobs("predict", "--configfile", "own.yaml") == {}
