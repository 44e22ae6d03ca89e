"""What the trainer and the runner require of a network.

Each architecture has its own module, named in the registry, so that an edit to one retrains no
other.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from importlib import import_module
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import BaseModel, ConfigDict

from zcast.config.recipes import Recipe
from zcast.config.registry import NetworkSpec
from zcast.core.errors import InputError
from zcast.core.records import Records
from zcast.core.types import Array, Columns
from zcast.data.dataset import DatasetMetadata, Part
from zcast.data.observations import Observations, Photometry
from zcast.features.arrays import Namespace, RandomSource, Tensor

type Network = Any  # a keras.Model
type Weights = dict[str, Array]  # by `layer/weight`
type Loss = Callable[[Tensor, Tensor], Tensor]
type Predictor = Callable[[Columns], Array]
type AnyArchitecture = Architecture[Any, Any, Any]


class Preprocessing(BaseModel):
    """Base of what an architecture learns from the training split before training.

    It is stored as `scaling` in model.json, by its fields' aliases and without those that are None.
    """

    model_config = ConfigDict(frozen=True, serialize_by_alias=True, validate_by_name=True)


@dataclass(frozen=True, eq=False)
class Batch[FeaturesT: Records](Records):
    """Labelled objects, as arrays alone. `labels` and `sample_weight` are float32."""

    features: FeaturesT
    labels: Array
    sample_weight: Array


class Architecture[RecipeT: Recipe, PreprocessingT: Preprocessing, FeaturesT: Records](ABC):
    """A network's path from measurements to outputs.

    Features are extracted once per object, and the preprocessing is fitted to the training split's.
    Each training batch is then augmented and encoded; any other object is only encoded. Training
    does both on the device, so `augment_batch` and `encode_inputs` take an array namespace; see
    `features.arrays`.

    Attributes
    ----------
    is_convolutional
        On a CPU, XLA's convolutions are slower than TensorFlow's own, so such a network trains
        without it. On a GPU, its feature maps are computed in bfloat16.
    """

    preprocessing_type: ClassVar[type[Preprocessing]]
    is_convolutional: ClassVar[bool] = False

    def __init__(self, recipe: RecipeT, preprocessing: PreprocessingT) -> None:
        self.recipe = recipe
        self.preprocessing = preprocessing

    @classmethod
    @abstractmethod
    def extract_features(cls, observations: Observations) -> FeaturesT:
        """Reduce `observations`, which hold only the parts that the registry lists."""

    @classmethod
    def extract_training_features(cls, observations: Observations, rng: Generator) -> FeaturesT:
        """Like `extract_features`, with any augmentation that is too slow to do per batch."""
        return cls.extract_features(observations)

    @classmethod
    @abstractmethod
    def measure_photometry(cls, features: FeaturesT) -> Photometry:
        """Return the fluxes that locate objects in the training support and identify seen ones.

        The bands of stamps or light curves come before those of a table.
        """

    @classmethod
    @abstractmethod
    def fit_preprocessing(
        cls, training: Batch[FeaturesT], metadata: DatasetMetadata
    ) -> PreprocessingT:
        """Return all that `encode_inputs` and `build_network` need to know about the data."""

    def densify_features(self, features: FeaturesT) -> FeaturesT:
        """Return `features` without ragged arrays, which a device cannot hold."""
        return features

    @abstractmethod
    def augment_batch(
        self, batch: Batch[FeaturesT], rng: RandomSource, xp: Namespace = np
    ) -> Batch[FeaturesT]:
        """Return a new random variant of a training batch."""

    @abstractmethod
    def encode_inputs(self, features: FeaturesT, xp: Namespace = np) -> Columns:
        """Return the network's inputs, by the names of its input layers."""

    @abstractmethod
    def build_network(self) -> Network:
        """Return an untrained Keras model. Name its layers, since weights are stored by name."""

    @abstractmethod
    def build_loss(self) -> Loss:
        """Return the function from labels and outputs to negative log-likelihoods, in nats.

        They have shape (object_count,), or (object_count, member_count) for an ensemble.
        """

    @abstractmethod
    def build_predictor(self, weights: Weights, *, draw_count: int, seed: int) -> Predictor:
        """Return the function from encoded inputs to outputs under draws of the `weights`.

        The outputs have shape (object_count, draws, values). `draw_count` and `seed` matter only to
        variational weights: an ensemble has one draw per member, and fixed weights have one.
        """


def import_architecture(spec: NetworkSpec) -> type[AnyArchitecture]:
    """Import and return the class that `spec` names."""
    return getattr(import_module(spec.module), spec.class_name)


def select_parts(observations: Observations, parts: Collection[Part], network: str) -> Observations:
    """Return only the `parts` that `network` reads, so that it cannot see a label or a position."""
    selected = {part: getattr(observations, part) for part in parts}
    if missing_parts := [part for part, value in selected.items() if value is None]:
        description = " and ".join(missing_parts).replace("_", " ")
        raise InputError(f"{network} needs {description}, which these data lack")
    return Observations(ids=observations.ids, has_ids=observations.has_ids, **selected)


def require_value[T](value: T | None, name: str) -> T:
    """Return a part of the observations or a field of their metadata, refusing None."""
    if value is None:
        raise InputError(f"the network needs {name}, which these data lack")
    return value


def validate_weight_shapes(weights: Weights, expected_shapes: dict[str, tuple[int, ...]]) -> None:
    """Refuse `weights` whose names or shapes are not those of the network."""
    shapes = {name: weight.shape for name, weight in weights.items()}
    if differences := sorted(shapes.items() ^ expected_shapes.items()):
        name = differences[0][0]
        raise InputError(
            f"the saved weights do not fit this network: {name} has shape {shapes.get(name)}; "
            f"expected {expected_shapes.get(name)}"
        )
