"""The model object, in memory and from earlier releases."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy.table import Table

import zcast
from sample_data import get_score
from zcast.config.registry import NETWORKS
from zcast.pdf.predictions import read_predictions

STORED = Path(__file__).parents[1] / "stored/format1"
STORED_MODELS = [
    pytest.param(
        path.name,
        marks=[pytest.mark.slow] * (NETWORKS[path.name.removesuffix("_class")].runtime == "keras"),
    )
    for path in sorted((STORED / "models").iterdir())
]
GLOBAL_STATE_SCRIPT = """
import os, random, signal, sys, warnings
import keras, matplotlib, numpy as np, threadpoolctl
import zcast
from sample_data import make_catalog

def get_state():
    return [
        dict(matplotlib.rcParams.copy()), random.getstate(), np.random.get_state()[1].tolist(),
        os.fstat(2).st_ino, sys.stderr, signal.getsignal(signal.SIGINT), dict(os.environ),
        keras.config.dtype_policy().name,
        {pool["num_threads"] for pool in threadpoolctl.threadpool_info()},
    ]

matplotlib.use("agg")
before = get_state()
table = make_catalog(300)
zcast.train(table, "model", recipe={"epochs": 1})
zcast.evaluate(zcast.load_model("model").predict(table), table, "evaluation")
print([index for index, (a, b) in enumerate(zip(before, get_state())) if a != b])
print("zcast.core.allocator" in sys.modules)
"""


@pytest.mark.parametrize("name", STORED_MODELS)
def test_format_1_model_predicts_as_it_did(name, tmp_path):
    model = zcast.load_model(STORED / "models" / name)
    inputs = {"stamps": "stamps.h5", "light_curves": "light_curves.csv"}
    options = {k: STORED / "inputs" / v for k, v in inputs.items() if k in model.metadata.parts}
    expected = read_predictions(STORED / "predictions" / name)
    for candidate in (model, zcast.load_model(model.save(tmp_path / "copy"))):
        predictions = candidate.predict(STORED / "inputs/objects.csv", **options)
        catalog = predictions.catalog.drop(columns="z_best", errors="ignore")  # added in 0.4.0
        pd.testing.assert_frame_equal(catalog, expected.catalog, atol=1e-4)
        if expected.pdfs is not None:
            np.testing.assert_allclose(predictions.delta_mag, expected.delta_mag, atol=1e-5)
            np.testing.assert_allclose(predictions.pdfs.density, expected.pdfs.density, atol=1e-3)
        assert len(candidate.scores) == len(pd.read_csv(STORED / "models" / name / "metrics.csv"))


@pytest.mark.slow
def test_model_without_training_range_predicts_as_it_did():
    model = zcast.load_model(STORED / "model")
    catalog = model.predict(STORED / "galaxies.csv", columns={"unit": "uJy"}).catalog
    difference = catalog["z_mean"] - pd.read_csv(STORED / "galaxies.csv")["z_mean"]
    assert (difference.abs() < 0.02 * catalog["z_std"]).all()  # two sets of weight draws


def test_every_kind_of_table_gives_the_same_predictions():
    model = zcast.load_model(STORED / "models/flux_net")
    path = STORED / "inputs/objects.csv"
    frame = pd.read_csv(path)
    arrays = {name: column.to_numpy() for name, column in frame.items()}
    for table in (str(path), frame, Table.from_pandas(frame), pa.table(frame), arrays):
        pd.testing.assert_frame_equal(model.predict(table).catalog, model.predict(path).catalog)


def test_in_memory_results_equal_the_streamed_files(tmp_path):
    model = zcast.load_model(STORED / "models/flux_net")
    path = STORED / "inputs/objects.csv"
    predictions = model.predict(path)
    predictions.save(tmp_path / "saved")
    zcast.predict(model, path, tmp_path / "streamed")
    for name in ("saved", "streamed"):
        stored = read_predictions(tmp_path / name)
        pd.testing.assert_frame_equal(stored.catalog, predictions.catalog)
        np.testing.assert_array_equal(stored.pdfs.density, predictions.pdfs.density)


def test_model_describes_itself():
    model = zcast.load_model(STORED / "models/flux_net")
    assert "flux_net on bands u, g, r, i, z" in repr(model)
    assert f"{get_score(model.scores, 'nmad'):.4f}" in model._repr_html_()


@pytest.mark.slow
def test_calls_leave_the_callers_global_state_alone(tmp_path):
    script = f"import sys; sys.path.append({str(STORED.parents[1])!r}){GLOBAL_STATE_SCRIPT}"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.splitlines() == ["[]", "False"]


@pytest.mark.slow
def test_ensemble_predicts_without_tensorflow(tmp_path):
    arguments = [str(STORED / "models/flux_net"), str(STORED / "inputs/objects.csv"), "out"]
    script = f"import sys, zcast; zcast.predict(*{arguments}); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert "zcast.models.model" in modules
    assert not {"keras", "tensorflow"} & set(modules.split())
