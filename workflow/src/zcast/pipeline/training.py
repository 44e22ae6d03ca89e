"""The stages from a dataset to a scored model.

The workflow runs each stage as a rule, and `train_model` runs them in turn in one process.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from zcast.config.recipes import Recipe
from zcast.config.registry import CalibrationMethod, NetworkSpec, get_network_spec
from zcast.config.sections import MetricsConfig, PredictionConfig
from zcast.core.provenance import Provenance, make_provenance
from zcast.core.types import Array, Split
from zcast.data.dataset import Dataset
from zcast.data.observations import Observations
from zcast.evaluation.scoring import score_predictions
from zcast.models.checkpoints import compute_checkpoint_key, open_checkpoint
from zcast.models.model import Model
from zcast.models.postprocessing import make_predictions
from zcast.models.runner import NetworkOutputs, NetworkRunner, make_distribution
from zcast.models.storage import GridSpec, PosteriorSampling, StoredModel
from zcast.models.training import train_network
from zcast.pdf.calibration import fit_calibration
from zcast.pdf.grid import make_redshift_grid
from zcast.pdf.predictions import BLOCK_SIZE, Predictions

LAYERS_NAME = "layers.json"  # beside a rule's weights, so that reading it needs no Keras


def train_weights(
    dataset: Dataset,
    spec: NetworkSpec,
    recipe: Recipe,
    *,
    seed: int,
    parents: Sequence[StoredModel] = (),
    checkpoint_path: Path | None = None,
    code: str = "",
) -> StoredModel:
    """Call `train_network`, resuming from `checkpoint_path` and saving to it if that is set.

    A checkpoint of other arguments, package versions or `code` hash is ignored.
    """
    if checkpoint_path is None:
        return train_network(dataset, spec, recipe, seed=seed, parents=parents)
    key = compute_checkpoint_key(dataset, spec, recipe, seed=seed, parents=parents, code=code)
    with open_checkpoint(checkpoint_path, key) as checkpoint:
        return train_network(
            dataset, spec, recipe, seed=seed, parents=parents, checkpoint=checkpoint
        )


def compute_held_out_outputs(
    model: StoredModel, dataset: Dataset, sampling: PosteriorSampling
) -> tuple[NetworkOutputs, NetworkOutputs]:
    """Return the raw outputs for the calibration split, and those for the test split."""
    runner = NetworkRunner(model, draw_count=sampling.draws, seed=sampling.seed, flag_seen=False)

    def compute_split_outputs(split: Split) -> NetworkOutputs:
        blocks = dataset.select_splits(split).iter_loaded_blocks()
        return NetworkOutputs.concatenate_rows([runner.compute_outputs(b) for b in blocks])

    return compute_split_outputs("calibration"), compute_split_outputs("test")


def calibrate_model(
    model: StoredModel,
    dataset: Dataset,
    outputs: Array,
    *,
    sampling: PosteriorSampling,
    method: CalibrationMethod,
    grid_step: float,
    provenance: Provenance,
) -> StoredModel:
    """Return the finished model, given its raw `outputs` for the dataset's calibration split.

    A classifier's probabilities are left as they are.
    """
    if model.metadata.target == "class":
        return model.record_step(provenance, posterior=sampling)
    calibration_set = dataset.select_splits("calibration")
    grid = _make_grid(dataset, grid_step)
    calibration = fit_calibration(
        method,
        make_distribution(model.metadata, outputs),
        calibration_set.labels,
        grid[-1],
        calibration_set.sample_weight,
    )
    grid_spec = GridSpec(step=grid_step, points=len(grid))
    return model.record_step(
        provenance, posterior=sampling, calibration=calibration, grid=grid_spec
    )


def _make_grid(dataset: Dataset, grid_step: float) -> Array:
    assert dataset.metadata.highest_redshift is not None
    return make_redshift_grid(dataset.metadata.highest_redshift, grid_step)


def iter_test_predictions(
    model: StoredModel, dataset: Dataset, outputs: NetworkOutputs
) -> Iterator[Predictions]:
    """Yield the finished model's predictions, given its raw `outputs` for the test split."""
    test_set = dataset.select_splits("test")
    blocks = zip(test_set.iter_blocks(BLOCK_SIZE), outputs.iter_blocks(BLOCK_SIZE), strict=True)
    for objects, raw in blocks:
        # The documented catalogue of a test split has no positions; the dataset has them.
        identities = Observations(ids=objects.ids, has_ids=objects.has_ids)
        yield make_predictions(model.metadata, identities, raw)


def train_model(
    dataset: Dataset,
    spec: NetworkSpec,
    recipes: Mapping[str, Recipe],
    *,
    seed: int,
    prediction: PredictionConfig,
    checkpoint_directory: Path | None = None,
) -> Model:
    """Train `spec` and any parents of it, calibrate it, and score it on the test split.

    `recipes` are by recipe name. With a `checkpoint_directory`, an interrupted call resumes.
    """
    target = dataset.metadata.target
    assert target is not None
    if target == "redshift":
        _make_grid(dataset, prediction.grid_step)  # refuses too fine a grid before any training

    def train_with_parents(network: NetworkSpec) -> StoredModel:
        return train_weights(
            dataset,
            network,
            recipes[network.get_recipe_name(target)],
            seed=seed,
            parents=[train_with_parents(get_network_spec(name)) for name in network.parents],
            checkpoint_path=checkpoint_directory and checkpoint_directory / f"{network.name}.h5",
        )

    model = train_with_parents(spec)
    sampling = PosteriorSampling(draws=prediction.draws, seed=seed)
    calibration_outputs, test_outputs = compute_held_out_outputs(model, dataset, sampling)
    settings = {"method": spec.calibration, "grid_step": prediction.grid_step}
    model = calibrate_model(
        model,
        dataset,
        calibration_outputs.outputs,
        sampling=sampling,
        method=spec.calibration,
        grid_step=prediction.grid_step,
        provenance=make_provenance("calibrate", settings, seed=seed),
    )
    evaluation = score_predictions(
        iter_test_predictions(model, dataset, test_outputs),
        dataset.select_splits("test"),
        resamples=MetricsConfig().resamples,
        seed=seed,
        with_quartiles=False,
    )
    return Model(model, evaluation.records)
