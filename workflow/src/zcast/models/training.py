"""Training one network on a dataset, in memory."""

import logging
from collections.abc import Sequence

import numpy as np

from zcast.config.recipes import Recipe
from zcast.config.registry import NetworkSpec
from zcast.core.errors import InputError
from zcast.core.provenance import make_provenance
from zcast.core.records import Records
from zcast.core.rng import make_rng
from zcast.core.types import Array, Split
from zcast.data.dataset import DEFAULT_UNITS, PART_COLUMNS, Dataset
from zcast.data.observations import Observations, Photometry
from zcast.features.training_support import (
    TrainingSupport,
    compute_delta_mag,
    fit_training_support,
)
from zcast.models.architecture import Batch, import_architecture, require_value, select_parts
from zcast.models.checkpoints import Checkpoint
from zcast.models.seen_objects import SeenObjects
from zcast.models.storage import ModelMetadata, StoredModel

logger = logging.getLogger(__name__)

SEEN_SPLITS: tuple[Split, ...] = ("train", "validation", "calibration")


def train_network(
    dataset: Dataset,
    spec: NetworkSpec,
    recipe: Recipe,
    *,
    seed: int,
    parents: Sequence[StoredModel] = (),
    checkpoint: Checkpoint | None = None,
) -> StoredModel:
    """Train a network on the train split, and keep the epoch with the lowest validation loss.

    Parameters
    ----------
    dataset
        Labelled objects with splits. The calibration split is only recorded as seen, and the test
        split is not used, so it may be absent.
    spec, recipe
        The network and its hyperparameters.
    seed
        Determines the initial weights, the batches and the augmentation.
    parents
        The trained models of `spec.parents`, whose layers it starts from.
    checkpoint
        Where to save the training's state and resume from; see `open_checkpoint`.

    Returns
    -------
    StoredModel
        An uncalibrated model.
    """
    survey = dataset.metadata
    target = require_value(survey.target, "a target")
    if target not in spec.targets:
        raise InputError(f"{spec.name} cannot learn a {target}")
    if (parent_names := tuple(parent.metadata.network for parent in parents)) != spec.parents:
        raise ValueError(f"parents of {spec.name} must be {spec.parents}; got {parent_names}")
    parts = spec.get_parts(has_catalog_bands=bool(survey.catalog_bands))
    observations = select_parts(dataset, parts, spec.name)
    rows = {split: np.flatnonzero(dataset.split == split) for split in SEEN_SPLITS}
    logger.info("%s: %d training objects", spec.name, len(rows["train"]))

    architecture_type = import_architecture(spec)
    features = {
        "train": architecture_type.extract_training_features(
            observations.select_rows(rows["train"]), make_rng(seed, "variants")
        )
    }
    for split in SEEN_SPLITS[1:]:
        features[split] = architecture_type.extract_features(observations.select_rows(rows[split]))
    photometry = [architecture_type.measure_photometry(features[split]) for split in SEEN_SPLITS]
    support = fit_training_support(photometry[0])

    training = _label_features(features["train"], dataset, rows["train"])
    validation = _label_features(features["validation"], dataset, rows["validation"])
    preprocessing = architecture_type.fit_preprocessing(training, survey)
    plan = recipe.plan_training(training.row_count)

    from zcast.models.keras.trainer import fit_network  # Keras takes seconds to import

    result = fit_network(
        architecture_type(recipe, preprocessing),
        plan,
        training,
        validation,
        seed=seed,
        parent_weights=[parent.weights for parent in parents],
        checkpoint=checkpoint,
    )

    labels = dataset.labels[rows["train"]]
    columns = [name for part in parts for name in PART_COLUMNS[part] if name in DEFAULT_UNITS]
    settings = {"network": spec.name, "recipe": recipe, "seed": seed}
    metadata = ModelMetadata(
        network=spec.name,
        parameters=result.parameter_count,
        bands=survey.bands,
        catalog_bands=survey.catalog_bands if "photometry" in parts else (),
        target=target,
        classes=survey.classes if target == "class" else None,
        units={name: survey.get_unit(name) for name in columns},
        extinction=survey.extinction,
        measurement=survey.measurement,
        scaling=preprocessing.model_dump(exclude_none=True),
        recipe=recipe.apply_plan(plan),
        epochs_completed=result.history.row_count,
        training_objects=len(labels),
        training_range=support,
        label_range=(float(labels.min()), float(labels.max())),
        provenance={"train": make_provenance("train", settings, seed=seed)},
    )
    seen = _list_seen_objects(observations, list(rows.values()), photometry, support)
    return StoredModel(metadata, result.weights, result.history, seen)


def _label_features[F: Records](features: F, dataset: Dataset, rows: Array) -> Batch[F]:
    """Join `features` to the labels of `rows`, with sample weights scaled to a mean of 1."""
    weight = np.ones(len(rows)) if dataset.sample_weight is None else dataset.sample_weight[rows]
    return Batch(
        features,
        labels=dataset.labels[rows].astype(np.float32),
        sample_weight=(weight / weight.mean()).astype(np.float32),
    )


def _list_seen_objects(
    observations: Observations,
    split_rows: Sequence[Array],
    split_photometry: Sequence[Photometry],
    support: TrainingSupport,
) -> SeenObjects:
    return SeenObjects(
        ids=observations.ids[np.concatenate(split_rows)],
        delta_mag=np.concatenate([compute_delta_mag(part, support) for part in split_photometry]),
        flux=np.concatenate([part.flux for part in split_photometry], dtype=np.float32),
    )
