"""Training recipes: each network's hyperparameters, as in config/recipes/*.yaml."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from pydantic import Field, create_model

from zcast.config.base import ConfigModel, find_resource, read_yaml, validate_settings
from zcast.config.registry import NETWORKS, RecipeKind

DEFAULT_RECIPE = "fast"
MIN_BATCH_SIZE = 2  # batch normalisation and mixup both need a second object
MIN_CAPPED_EPOCHS = 2


@dataclass(frozen=True)
class TrainingPlan:
    """What a recipe comes to for one training set.

    `kl_weight` multiplies the KL divergence in the loss per object.
    """

    epochs: int
    batch_size: int
    steps_per_epoch: int
    kl_weight: float = 0.0
    weight_decay: float | None = None


class Recipe(ConfigModel):
    """The keys that every network's recipe has."""

    epochs: int = Field(ge=1, description="The maximum number of epochs.")
    repeats: int = Field(ge=1, description="Augmented copies of each object per epoch.")
    early_stopping_epochs: int = Field(
        alias="patience",
        ge=1,
        description="Training stops after this many epochs without a lower validation loss.",
    )
    batch_size: int = Field(ge=MIN_BATCH_SIZE, description="Objects per step.")
    optimizer: Literal["adam", "sgd"] = Field(description="`adam`, or `sgd` with momentum 0.9.")
    learning_rate: float = Field(gt=0, description="The peak learning rate.")
    schedule: Literal["constant", "cosine"] = Field(
        description="`constant`, or `cosine`: a short warm-up, then decay to zero."
    )
    clip_norm: float | None = Field(
        gt=0, description="The maximum norm of the gradient, or `null` for no clipping."
    )

    def plan_training(self, object_count: int) -> TrainingPlan:
        """Return the schedule for a training split of `object_count` objects."""
        return self._plan_batches(object_count, min_batch_count=1)

    def apply_plan(self, plan: TrainingPlan) -> Self:
        """Return the recipe with the epochs and batch size of `plan`; it trains identically."""
        return self.model_copy(update={"epochs": plan.epochs, "batch_size": plan.batch_size})

    def _plan_batches(self, object_count: int, min_batch_count: int) -> TrainingPlan:
        batch_size = min(self.batch_size, max(object_count // min_batch_count, MIN_BATCH_SIZE))
        return TrainingPlan(self.epochs, batch_size, self.repeats * object_count // batch_size)


class VariationalRecipe(Recipe):
    """The further keys of the Bayesian networks of Zhou et al. (2022)."""

    temperature: float = Field(
        gt=0,
        description="The KL term's weight is this over the number of distinct training objects.",
    )
    initial_scale: float = Field(
        gt=0, description="The standard deviation of the weights' posterior before training."
    )
    sigma_gain: float = Field(
        gt=0, description="The g in sigma = 0.001 + softplus(g x), where x is the second output."
    )
    flux_noise: float = Field(
        ge=0, description="The noise added to each flux, in units of that flux's error."
    )
    pixel_noise: float = Field(
        ge=0, description="The noise added to each stamp, in units of its sky noise."
    )

    def plan_training(self, object_count: int) -> TrainingPlan:
        # Counting distinct objects keeps batch size and augmentation out of the posterior.
        kl_weight = self.temperature / object_count
        return replace(super().plan_training(object_count), kl_weight=kl_weight)


class LightCurveCnnRecipe(Recipe):
    """The further keys of the light-curve CNN of Pasquet-Itam & Pasquet (2018)."""

    width: float = Field(
        ge=0.05, le=2, description="Every layer's width, as a fraction of the paper's."
    )
    dropout: float = Field(
        ge=0, lt=1, description="The fraction of each dense layer's outputs that is dropped."
    )
    label_blur: float = Field(
        ge=0, description="The sigma, in redshift, with which a label is spread over the bins."
    )


class EnsembleRecipe(Recipe):
    """The further keys of the ensemble networks."""

    min_batch_count: int = Field(
        alias="least_batches",
        ge=1,
        description="For a small training set, batches shrink until an epoch has this many.",
    )
    max_step_count: int = Field(
        alias="most_steps",
        ge=1,
        description="For a large training set, epochs are reduced to this many steps in total.",
    )
    weight_decay: float = Field(
        ge=0, description="The weights' decay per step, in units of the learning rate."
    )
    member_count: int = Field(alias="members", ge=1, le=64, description="Networks in the ensemble.")
    layer_count: int = Field(alias="layers", ge=1, description="Hidden layers per member.")
    unit_count: int = Field(alias="units", ge=1, description="Units per hidden layer.")
    component_count: int = Field(
        alias="peaks", ge=1, le=64, description="Logistic components in each member's PDF."
    )
    flux_noise: float = Field(
        ge=0, description="The noise added to each flux, in units of that flux's error."
    )
    band_dropout: float = Field(
        ge=0,
        le=1,
        description="The fraction of training objects that may lose bands, 1.5 on average.",
    )
    degraded_fraction: float = Field(
        alias="shallower",
        ge=0,
        le=1,
        description="The fraction of training objects degraded to up to three times their errors.",
    )
    max_mixup_fraction: float = Field(
        alias="mixing",
        ge=0,
        le=1,
        description="The maximum fraction of the distance that an object moves towards its nearest "
        "neighbour in the batch (mixup). It has no effect on light curves.",
    )
    feature_noise: float = Field(
        alias="diversity",
        ge=0,
        description="The noise added to the shape or variability features of stamps and light "
        "curves, in units of their scatter.",
    )

    def plan_training(self, object_count: int) -> TrainingPlan:
        plan = self._plan_batches(object_count, self.min_batch_count)
        max_epochs = max(self.max_step_count // plan.steps_per_epoch, MIN_CAPPED_EPOCHS)
        return replace(plan, epochs=min(self.epochs, max_epochs), weight_decay=self.weight_decay)


RECIPE_TYPES: dict[RecipeKind, type[Recipe]] = {
    "variational": VariationalRecipe,
    "light_curve_cnn": LightCurveCnnRecipe,
    "ensemble": EnsembleRecipe,
}


def get_recipe_types() -> dict[str, type[Recipe]]:
    """Return the class of every recipe, by its key in a recipe file."""
    return {
        spec.get_recipe_name(target): RECIPE_TYPES[spec.recipe_kind]
        for spec in NETWORKS.values()
        for target in spec.targets
    }


def load_recipes(
    name: str = DEFAULT_RECIPE,
    overrides: Mapping[str, Mapping[str, object]] | None = None,
    *,
    origin: str = "config",
) -> dict[str, Recipe]:
    """Return every network's recipe, by `NetworkSpec.get_recipe_name`.

    Parameters
    ----------
    name
        A file in config/recipes, or a path. Networks that it leaves out follow the default file.
    overrides
        Changed keys by recipe name: the `training.networks` setting.
    origin
        What an error in `overrides` is attributed to.
    """
    recipes = _read_recipe_file(DEFAULT_RECIPE)
    if name != DEFAULT_RECIPE:
        recipes |= _read_recipe_file(name)

    # Anything but a mapping of a known recipe is passed on as it is, for validation to refuse.
    changed = {
        key: recipes[key].model_dump() | dict(changes)
        if key in recipes and isinstance(changes, Mapping)
        else changes
        for key, changes in (overrides or {}).items()
    }
    return recipes | _validate_recipes(changed, origin, parent_keys=("training", "networks"))


def _read_recipe_file(name: str) -> dict[str, Recipe]:
    path = find_resource(name, "config/recipes")
    return _validate_recipes(read_yaml(path), str(path))


def _validate_recipes(
    values: object, origin: str, parent_keys: tuple[str, ...] = ()
) -> dict[str, Recipe]:
    """Validate complete recipes by name. An error names its key in full, below `parent_keys`."""
    fields = {key: (recipe_type, None) for key, recipe_type in get_recipe_types().items()}
    section_type = _create_section(fields)
    for key in reversed(parent_keys):
        section_type = _create_section({key: (section_type, ...)})
        values = {key: values}

    section = validate_settings(section_type, values, origin)
    for key in parent_keys:
        section = getattr(section, key)
    return {key: recipe for key, recipe in section if recipe is not None}


def _create_section(fields: Mapping[str, Any]) -> type[ConfigModel]:
    """Return a settings class with `fields`, each a pair of a type and a default."""
    return create_model("Section", __base__=ConfigModel, **fields)
