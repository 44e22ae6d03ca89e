import subprocess
import sys
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

from zcast.config import registry
from zcast.config.base import WORKFLOW_ROOT
from zcast.config.studies import STUDY_NAMES
from zcast.core.provenance import make_provenance
from zcast.data.dataset import Dataset, DatasetMetadata
from zcast.data.observations import Observations
from zcast.evaluation.metric_records import read_metrics
from zcast.evaluation.residuals import Residuals
from zcast.evaluation.scoring import score_predictions
from zcast.pdf.distributions import LogisticMixture
from zcast.pdf.grid import make_redshift_grid
from zcast.pdf.predictions import Predictions
from zcast.report.evaluation import plot_precision_by_class, write_evaluation_figures
from zcast.report.quasar_figures import plot_absolute_errors, plot_redshift_distribution
from zcast.report.redshift_figures import plot_coverage_by_redshift, plot_predictions
from zcast.report.study_figures import plot_study_figures
from zcast.report.style import get_model_colour
from zcast.surveys.stripe82.labels import QUASAR

OBJECT_COUNT = 60
OBJECTS = Observations(ids=np.arange(OBJECT_COUNT))
REDSHIFT = np.linspace(0.3, 1.4, OBJECT_COUNT)
INVALID_MATHTEXT = r"$\notacommand$"
CLASSES = (INVALID_MATHTEXT, "_star", "absent")


def make_truth(classes=None, **labels):
    metadata = DatasetMetadata(bands=(), data_kind="real", classes=classes)
    return Dataset(ids=OBJECTS.ids, metadata=metadata, **labels)


def score_redshifts(predictions):
    return score_predictions([predictions], make_truth(redshift=REDSHIFT), resamples=5, seed=0)


def write_figures(directory, evaluation, predictions):
    """Return the stems of the PNG files, each of which must have a PDF."""
    write_evaluation_figures(directory, evaluation, [predictions], make_provenance("evaluate", {}))
    paths = list(directory.rglob("*.png"))
    assert all(path.with_suffix(".pdf").exists() for path in paths)
    return {str(path.relative_to(directory).with_suffix("")) for path in paths}


@pytest.fixture
def pdf_predictions():
    ones = np.ones((OBJECT_COUNT, 1, 1))
    mixture = LogisticMixture(ones, np.log1p(REDSHIFT)[:, None, None], 0.02 * ones)
    grid = make_redshift_grid(2, 0.01)
    return Predictions.from_distribution(OBJECTS, mixture, grid, network="flux_net")


@pytest.fixture(scope="module")
def public_records():
    return read_metrics(WORKFLOW_ROOT / "docs/metrics.csv")


@pytest.mark.slow
def test_import_and_call_keep_rcparams_and_backend(tmp_path):
    script = """
import importlib, pkgutil, sys
from pathlib import Path
import matplotlib
matplotlib.rcParams["legend.frameon"] = True
before = dict(dict.items(matplotlib.rcParams))  # indexing it would select a backend
import zcast.report
for module in pkgutil.iter_modules(zcast.report.__path__):
    importlib.import_module(f"zcast.report.{module.name}")
from zcast.workflow.steps import plot_study
from zcast.core.provenance import make_provenance
provenance = make_provenance("plot_study", {})
plot_study.main(Path(sys.argv[1]), Path(sys.argv[2]), study="snr", provenance=provenance)
assert dict(dict.items(matplotlib.rcParams)) == before
assert "matplotlib.pyplot" not in sys.modules
"""
    metrics = pd.read_csv(WORKFLOW_ROOT / "docs/metrics.csv")
    metrics[metrics["task"].str.startswith("snr/")].to_csv(tmp_path / "snr.csv", index=False)
    command = [sys.executable, "-c", script, tmp_path / "snr.csv", tmp_path / "figures"]
    subprocess.run(command, check=True)
    assert (tmp_path / "figures/snr.png").exists()


@pytest.mark.slow
def test_pdfs_give_all_figures_and_products(pdf_predictions, tmp_path):
    (tmp_path / "notes.txt").write_text("kept")
    with matplotlib.rc_context({"legend.frameon": True, "savefig.dpi": 50}):
        expected_rcparams = matplotlib.rcParams.copy()
        names = write_figures(tmp_path, score_redshifts(pdf_predictions), pdf_predictions)
        assert dict.items(matplotlib.rcParams) == dict.items(expected_rcparams)
    expected_names = {"predictions", "pit", "reliability", "quartiles"}
    assert names == expected_names | {"products/tomography", "products/odds"}
    assert {path.stem for path in tmp_path.glob("products/*.csv")} == {"tomography", "nz", "odds"}
    assert (tmp_path / "notes.txt").read_text() == "kept"


@pytest.mark.slow
def test_point_estimates_give_one_figure(tmp_path):
    predictions = Predictions.from_point_estimates(OBJECTS, REDSHIFT + 0.01, INVALID_MATHTEXT)
    assert write_figures(tmp_path, score_redshifts(predictions), predictions) == {"predictions"}


@pytest.mark.slow
def test_class_names_are_drawn_literally(rng, tmp_path):
    probability = rng.dirichlet(np.ones(len(CLASSES)), OBJECT_COUNT)
    predictions = Predictions.from_probabilities(OBJECTS, probability, CLASSES)
    truth = make_truth(CLASSES, class_index=OBJECTS.ids % 2)
    evaluation = score_predictions([predictions], truth, resamples=2, seed=0)
    assert write_figures(tmp_path, evaluation, predictions) == {"precision"}
    legend = plot_precision_by_class(evaluation.matches).axes[0].get_legend()
    assert [text.get_text() for text in legend.get_texts()] == [r"\$\notacommand\$", "_star"]
    assert not legend.get_frame_on()


def test_full_coverage_has_error_bars(pdf_predictions):
    residuals = score_redshifts(pdf_predictions).matches
    assert residuals.pdf.is_covered("68").all()
    (container,) = plot_coverage_by_redshift({"flux_net": residuals}).axes[0].containers
    segments = container.lines[2][0].get_segments()
    assert len(segments) == 3
    assert all(low < 0.98 and high == pytest.approx(1) for (_, low), (_, high) in segments)


@pytest.mark.parametrize("model_count", [1, 3, 7])
def test_each_model_gets_one_panel(pdf_predictions, model_count):
    residuals = score_redshifts(pdf_predictions).matches
    names = [f"model{index}" for index in range(model_count)]
    figure = plot_predictions(dict.fromkeys(names, residuals), [])
    assert [axes.get_title() for axes in figure.axes] == names


def test_quasars_without_redshift_are_left_out_of_histogram():
    annotations = {"label": np.full(OBJECT_COUNT, QUASAR), "paper_subset": OBJECTS.ids > 5}
    redshift = np.where(OBJECTS.ids < 10, np.nan, REDSHIFT)
    figure = plot_redshift_distribution(make_truth(redshift=redshift, annotations=annotations))
    step_heights = figure.axes[0].patches[0].get_xy()[1:-1:2, 1]
    assert step_heights.sum() == OBJECT_COUNT - 10


@pytest.mark.parametrize("study", STUDY_NAMES)
def test_study_figure_has_points_in_every_panel(public_records, study):
    records = [record for record in public_records if record.task.startswith(f"{study}/")]
    figure = plot_study_figures(study, records)[study]
    assert figure.get_suptitle() == "mock data"
    for axes in figure.axes:
        assert axes.containers
        assert all(np.isfinite(line.get_xydata()).all() for line, _, _ in axes.containers)


def test_registered_networks_get_distinct_stable_colours(public_records, monkeypatch):
    records = [record for record in public_records if record.task.startswith("training_size/")]
    flux_net_records = [record for record in records if record.model == "flux_net"]
    for name in ("first_net", "second_net"):
        monkeypatch.setitem(registry.NETWORKS, name, replace(registry.NETWORKS["mlp"], name=name))
        records += [replace(record, model=name) for record in flux_net_records]
    axes = plot_study_figures("training_size", records)["training_size"].axes[0]
    colours = {line.get_label(): to_hex(line[0].get_color()) for line in axes.containers}
    assert len(set(colours.values())) == len(colours) == 8
    assert colours == {name: get_model_colour(name).lower() for name in colours}


@pytest.mark.slow
def test_error_histogram_reports_three_thresholds():
    error = np.array([0.05, -0.15, 0.25, -0.35])
    residuals = Residuals(redshift=np.ones(4), error=error, mean_error=error)
    (label,) = plot_absolute_errors({"knn": residuals}).axes[0].get_legend_handles_labels()[1]
    tails = [(line.split()[0], line.split()[-1]) for line in label.splitlines()[1:]]
    assert tails == [("75.0%", "0.1"), ("50.0%", "0.2"), ("25.0%", "0.3")]
