"""A trained network in memory and as a directory (docs/formats.md). Reading one runs no code."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import h5py
import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_validator,
)

from zcast.config.base import validate_settings
from zcast.config.recipes import RECIPE_TYPES, Recipe
from zcast.config.registry import NetworkSpec, get_network_spec
from zcast.core.errors import InputError, prefix_input_errors, translate_read_errors
from zcast.core.files import compute_sha256, translate_write_errors
from zcast.core.provenance import Provenance
from zcast.core.records import Records
from zcast.core.types import Array, JsonObject, Target
from zcast.data import store
from zcast.data.dataset import Part
from zcast.features.training_support import TrainingSupport
from zcast.models.architecture import AnyArchitecture, Weights, import_architecture
from zcast.models.seen_objects import SeenObjects
from zcast.pdf.calibration import Calibration

CHECKSUM_KEY = "weights_sha256"
HISTORY_COLUMNS = ("epoch", "train_loss", "validation_loss", "kl_term")
OMITTED_IF_NONE = {"measurement", "posterior", "calibration", "grid"}


class PosteriorSampling(BaseModel):
    """The draws of variational weights that the model was calibrated with."""

    model_config = ConfigDict(frozen=True)

    draws: int = Field(ge=2)
    seed: int


class GridSpec(BaseModel):
    """The redshift grid of the model's PDFs: `points` values, `step` apart, starting at 0."""

    model_config = ConfigDict(frozen=True)

    step: float = Field(gt=0)
    points: int = Field(ge=2)

    def make_grid(self) -> Array:
        return self.step * np.arange(self.points)


class ModelMetadata(BaseModel):
    """The content of model.json.

    Attributes
    ----------
    parameters
        The number of weights.
    bands, catalog_bands, extinction, measurement
        As in `DatasetMetadata`. `catalog_bands` is empty unless the network reads those fluxes.
    units
        By dataset column, for the columns that the network reads.
    scaling
        The architecture's `Preprocessing` as JSON; `StoredModel.load_architecture` validates it.
    recipe
        With the `epochs` and `batch_size` that were used. The requested ones are in `provenance`.
    epochs_completed
        Fewer than `recipe.epochs` if training stopped early.
    provenance
        By step, in order.
    posterior, calibration, grid
        None until the model is calibrated. A classifier never has the last two.
    """

    model_config = ConfigDict(frozen=True)

    network: str
    parameters: int
    bands: tuple[str, ...]
    catalog_bands: tuple[str, ...]
    target: Target
    classes: tuple[str, ...] | None
    units: dict[str, str]
    extinction: dict[str, float] | None
    scaling: JsonObject
    recipe: SerializeAsAny[Recipe]
    epochs_completed: int
    training_objects: int = Field(ge=2)
    training_range: TrainingSupport | None
    label_range: tuple[float, float]
    provenance: dict[str, Provenance] = Field(min_length=1)
    measurement: str | None = None
    posterior: PosteriorSampling | None = None
    calibration: Calibration | None = None
    grid: GridSpec | None = None

    @field_validator("network")
    @classmethod
    def _check_network(cls, name: str) -> str:
        return get_network_spec(name).name

    @field_validator("recipe", mode="before")
    @classmethod
    def _parse_recipe(cls, values: object, info: ValidationInfo) -> Recipe:
        if "network" not in info.data:
            raise ValueError("cannot be checked without a valid network")
        recipe_kind = get_network_spec(info.data["network"]).recipe_kind
        return RECIPE_TYPES[recipe_kind].model_validate(values)

    @model_validator(mode="after")
    def _check_target(self) -> Self:
        if self.target == "class" and not self.classes:
            raise ValueError("classes must name the classes when target is class")
        if (self.calibration is None) != (self.grid is None):
            raise ValueError("calibration and grid must be both present or both absent")
        return self

    @property
    def spec(self) -> NetworkSpec:
        return get_network_spec(self.network)

    @property
    def parts(self) -> tuple[Part, ...]:
        """The measurements that the model reads."""
        return self.spec.get_parts(has_catalog_bands=bool(self.catalog_bands))


@dataclass(frozen=True, eq=False)
class TrainingHistory(Records):
    """One row per epoch, counted from 1. The losses and the KL term are in nats per object."""

    epoch: Array
    train_loss: Array
    validation_loss: Array
    kl_term: Array


@dataclass(frozen=True, eq=False)
class StoredModel:
    """All that a model's directory holds. `weights` are those of the best validation epoch."""

    metadata: ModelMetadata
    weights: Weights
    history: TrainingHistory
    seen: SeenObjects | None = None

    def record_step(self, provenance: Provenance, **metadata_changes: object) -> Self:
        """Return a copy with changed metadata fields, and with `provenance` as its step's."""
        steps = self.metadata.provenance | {provenance.step: provenance}
        values = dict(self.metadata) | metadata_changes | {"provenance": steps}
        return replace(self, metadata=ModelMetadata.model_validate(values))

    def load_architecture(self) -> AnyArchitecture:
        """Import the network's architecture, and return it with its recipe and preprocessing."""
        architecture_type = import_architecture(self.metadata.spec)
        preprocessing = validate_settings(
            architecture_type.preprocessing_type, self.metadata.scaling, "model.json: scaling"
        )
        return architecture_type(self.metadata.recipe, preprocessing)


def write_model(directory: Path, model: StoredModel) -> None:
    """Write the model's files into `directory`, which exists. The caller makes that atomic."""
    metadata = model.metadata
    provenance = list(metadata.provenance.values())[-1]
    store.write_store(directory / "weights.h5", "weights", model.weights, provenance)
    store.write_store(directory / "history.h5", "history", model.history.to_columns(), provenance)
    if model.seen is not None:
        columns = model.seen.to_columns()
        columns["id"] = columns.pop("ids")
        store.write_store(directory / "seen.h5", "seen", columns, provenance)

    omitted_keys = {key for key in OMITTED_IF_NONE if getattr(metadata, key) is None}
    values = {
        "kind": "model",
        "format_version": store.FORMAT_VERSION,
        CHECKSUM_KEY: compute_sha256(directory / "weights.h5"),
        **metadata.model_dump(by_alias=True, exclude=omitted_keys),
    }
    with translate_write_errors(directory / "model.json"):
        (directory / "model.json").write_text(json.dumps(values, indent=2), encoding="utf-8")


def read_model(directory: Path) -> StoredModel:
    """Read a model of this or an earlier version. A damaged or foreign one is an `InputError`."""
    path = directory / "model.json"
    with translate_read_errors(path):
        values = json.loads(path.read_bytes())
    with prefix_input_errors(path):
        store.validate_header(values if isinstance(values, dict) else {}, "model")

    weights = _read_weights(directory / "weights.h5", values.get(CHECKSUM_KEY))
    history = TrainingHistory(
        **store.read_store(directory / "history.h5", "history", HISTORY_COLUMNS)
    )
    metadata = _upgrade_metadata(values, history, path)
    return StoredModel(metadata, weights, history, _read_seen_objects(directory / "seen.h5"))


def _upgrade_metadata(values: JsonObject, history: TrainingHistory, path: Path) -> ModelMetadata:
    """Validate model.json, supplying whatever earlier versions of zcast did not record."""
    defaults: JsonObject = {
        "catalog_bands": [],
        "extinction": None,
        "training_range": None,
        "epochs_completed": history.row_count,
    }
    metadata = validate_settings(ModelMetadata, defaults | values, path)
    if "epochs_completed" in values:
        return metadata
    # Up to 0.3.0, `recipe` held the requested epochs and batch size.
    plan = metadata.recipe.plan_training(metadata.training_objects)
    return metadata.model_copy(update={"recipe": metadata.recipe.apply_plan(plan)})


def _read_weights(path: Path, expected_sha256: str | None) -> Weights:
    if expected_sha256 is not None and (sha256 := compute_sha256(path)) != expected_sha256:
        raise InputError(
            f"{path}: has the checksum {sha256}, but model.json expects {expected_sha256}; "
            "the file is damaged or belongs to another model, so copy or train the model again"
        )
    with store.open_store(path, "weights") as file:
        names: list[str] = []
        with translate_read_errors(path, KeyError, RuntimeError):
            file.visit(names.append)
            names = [name for name in names if isinstance(file[name], h5py.Dataset)]
        return {name: store.read_array(file, name) for name in names}


def _read_seen_objects(path: Path) -> SeenObjects | None:
    if not path.exists():
        return None
    with store.open_store(path, "seen") as file:
        return SeenObjects(
            ids=store.read_array(file, "id"),
            delta_mag=store.read_array(file, "delta_mag"),
            flux=store.read_array(file, "flux") if "flux" in file else None,
        )
