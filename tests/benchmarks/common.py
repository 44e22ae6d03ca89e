"""Training, scoring and printing that the benchmarks share."""

import numpy as np

from zcast.config.recipes import load_recipes
from zcast.config.registry import get_network_spec
from zcast.config.run import load_run_config
from zcast.evaluation.intervals import BOOTSTRAP_PERCENTILES
from zcast.evaluation.redshift_metrics import compute_bootstrap_metrics
from zcast.evaluation.residuals import Residuals
from zcast.models.postprocessing import make_predictions
from zcast.models.runner import NetworkRunner
from zcast.models.training import train_network
from zcast.pdf.predictions import BLOCK_SIZE
from zcast.pipeline.training import train_model

DEFAULT_CONFIG = load_run_config({"run": "bench"})
SEED = 0
DRAW_COUNT = 20  # of the variational weights of an uncalibrated network
RESAMPLE_COUNT = 400
DEFAULT_METRICS = ("nmad", "outliers", "cde_loss")
RATIO_METRICS = ("nmad", "outliers")


def train_uncalibrated_model(network, dataset, **recipe_overrides):
    """Return a `StoredModel` of the registry entry `network`, after training any parents of it.

    `recipe_overrides` replace keys of its default recipe, spelled as in config/recipes/fast.yaml.
    """
    spec = get_network_spec(network)
    recipe_name = spec.get_recipe_name(dataset.metadata.target)
    recipe = load_recipes(overrides={recipe_name: recipe_overrides})[recipe_name]
    parents = [train_uncalibrated_model(parent, dataset) for parent in spec.parents]
    return train_network(dataset, spec, recipe, seed=SEED, parents=parents)


def make_runner(model, draw_count=DRAW_COUNT):
    """Return a `NetworkRunner` for the `StoredModel` `model`."""
    return NetworkRunner(model, draw_count=draw_count, seed=SEED, flag_seen=False)


def predict_mean_redshifts(runner, observations):
    """Return the mean of each object's uncalibrated PDF, shape (object_count,)."""
    outputs = runner.compute_outputs(observations).outputs
    draw_means, _ = runner.make_distribution(outputs).compute_moments()
    return draw_means.mean(axis=1)


def compute_residuals(runner, dataset):
    """Return the `Residuals` of a calibrated model for every object of `dataset`, in order."""
    estimate = runner.metadata.spec.point_estimate
    parts = []
    for block in dataset.iter_blocks(BLOCK_SIZE):
        predictions = make_predictions(runner.metadata, block, runner.compute_outputs(block))
        parts.append(Residuals.from_pdfs(predictions.get_pdfs(), block.redshift, estimate))
    return Residuals.concatenate_rows(parts)


def train_and_compute_residuals(network, dataset, **recipe_overrides):
    """Train and calibrate `network`, and return its `Residuals` for the test split, in order."""
    spec = get_network_spec(network)
    recipes = load_recipes(overrides={spec.get_recipe_name("redshift"): recipe_overrides})
    model = train_model(dataset, spec, recipes, seed=SEED, prediction=DEFAULT_CONFIG.prediction)
    runner = make_runner(model.stored, DEFAULT_CONFIG.prediction.draws)
    return compute_residuals(runner, dataset.select_splits("test"))


def bootstrap_metrics(residuals, realisation_count=1):
    """Return an array per metric: its value, followed by its `RESAMPLE_COUNT` bootstrap values.

    `residuals` holds `realisation_count` consecutive blocks of the same objects, and an object's
    rows are resampled together. The resamples depend only on the object count, so the ratio of
    two models' arrays is a paired bootstrap.
    """
    residuals = residuals.drop_copied_columns()
    rows = np.arange(residuals.row_count).reshape(realisation_count, -1)
    object_count = rows.shape[1]
    rng = np.random.default_rng(SEED)
    scores = [compute_bootstrap_metrics(residuals)]
    for _ in range(RESAMPLE_COUNT):
        resampled_rows = rows[:, rng.integers(object_count, size=object_count)].ravel()
        scores.append(compute_bootstrap_metrics(residuals.select_rows(resampled_rows)))
    return {metric: np.array([score[metric] for score in scores]) for metric in scores[0]}


def compute_ratios(scores, baseline_scores):
    """Divide two results of `bootstrap_metrics`, for each of `RATIO_METRICS`."""
    return {metric: scores[metric] / baseline_scores[metric] for metric in RATIO_METRICS}


def compute_half_interval(values):
    """Return half the width of the 68% interval of an array from `bootstrap_metrics`."""
    low, high = np.percentile(values[1:], BOOTSTRAP_PERCENTILES)
    return (high - low) / 2


def format_score(values, decimals):
    return f"{values[0]:.{decimals}f} ± {compute_half_interval(values):.{decimals}f}"


def print_scores(label, scores, metrics=DEFAULT_METRICS, decimals=4):
    fields = (f"{metric} {format_score(scores[metric], decimals)}" for metric in metrics)
    print(f"{label}: {'; '.join(fields)}", flush=True)


def print_ratios(label, scores, baseline_scores):
    print_scores(label, compute_ratios(scores, baseline_scores), RATIO_METRICS, decimals=3)
