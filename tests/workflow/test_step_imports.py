"""Only the jobs that run a Keras network, or calibrate a Bayesian one, import TensorFlow."""

import json
import os
import re
import subprocess
import sys

import pandas as pd
import pytest

from zcast.config.base import WORKFLOW_ROOT
from zcast.config.recipes import load_recipes
from zcast.pdf.predictions import read_predictions

pytestmark = pytest.mark.slow

CALIBRATION = {"method": "beta", "grid_step": 0.01}
DEVICE = {"seed": 0, "gpu": 0, "allow_cpu": True}
HEAVY_PACKAGES = {"keras", "tensorflow", "tensorflow_probability"}


def run_step(step, settings, **files):
    """Run a step as its rule does, and return those of `HEAVY_PACKAGES` that it imported."""
    command = [sys.executable, "-X", "importtime", "-m", "zcast.workflow.runner", step]
    command += ["--settings", json.dumps(settings)]
    command += ["--files", *(f"{name}={path}" for name, path in files.items())]
    environment = os.environ | {"PYTHONPATH": str(WORKFLOW_ROOT / "workflow/src")}
    process = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr[-3000:]
    packages = set(re.findall(r"^import time:.*\| +(\w+)", process.stderr, re.MULTILINE))
    assert "zcast" in packages
    return packages & HEAVY_PACKAGES


def test_classical_regressor_imports_no_tensorflow(results, tmp_path):
    assert not run_step(
        "fit_regressor",
        {"model": "knn", "seed": 0, **CALIBRATION},
        dataset=results / "quasars/redshift/fold0/dataset.h5",
        features=results / "quasars/features.h5",
        output=tmp_path / "predictions",
    )
    assert read_predictions(tmp_path / "predictions").predictive is None


@pytest.mark.parametrize("network", ["mlp", "flux_net"])
def test_tensorflow_is_imported_only_where_it_computes(results, tmp_path, network):
    dataset = results / "galaxies/dataset.h5"
    is_bayesian = network == "mlp"
    weights = tmp_path / "weights"
    outputs = tmp_path / "outputs.h5"
    recipe = load_recipes()[network].model_dump() | {"epochs": 1}
    settings = {"network": network, "recipe": recipe, **DEVICE}
    run_step("train", settings, dataset=dataset, output=weights)
    assert not run_step("list_layers", {}, weights=weights, output=tmp_path / "layers.csv")
    assert pd.read_csv(tmp_path / "layers.csv")["parameters"].sum() > 0

    files = {"dataset": dataset, "weights": weights}
    packages = run_step("draw_outputs", {"draws": 4, **DEVICE}, **files, output=outputs)
    assert packages == ({"keras", "tensorflow"} if is_bayesian else set())
    model = tmp_path / "model"
    packages = run_step("calibrate", CALIBRATION, **files, outputs=outputs, output=model)
    assert "tensorflow_probability" in packages if is_bayesian else not packages
    files = {"dataset": dataset, "model": model, "outputs": outputs}
    packages = run_step("make_pdfs", {}, **files, output=tmp_path / "predictions")
    assert "tensorflow_probability" in packages if is_bayesian else not packages
    assert (read_predictions(tmp_path / "predictions").predictive is not None) == is_bayesian
