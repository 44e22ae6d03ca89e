"""The settings of one run of the workflow. config/README.md is generated from these models."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated

from pydantic import Field, JsonValue, ValidationInfo, field_validator

from zcast.config.base import ConfigModel, find_resource, read_yaml, validate_settings
from zcast.config.galaxies import GalaxiesConfig
from zcast.config.quasars import QuasarsConfig
from zcast.config.recipes import DEFAULT_RECIPE, Recipe, load_recipes
from zcast.config.sections import (
    CalibrationConfig,
    MetricsConfig,
    OwnConfig,
    PredictConfig,
    PredictionConfig,
    SimulateConfig,
    SplitsConfig,
)
from zcast.config.studies import StudiesConfig
from zcast.core.errors import InputError

# The only values of these keys of `galaxies` that the simulation has stand-ins for.
SIMULATED_GALAXY_SETTINGS = {
    "catalog": ("cosmos2015", "cosmos2015_full"),
    "morphology": ("mosaic",),
}

type VariantName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class TrainingConfig(ConfigModel):
    """How the networks are trained."""

    recipe: str = Field(
        default=DEFAULT_RECIPE,
        min_length=1,
        description="`fast`, `paper`, or the path of a file like those in `config/recipes`. "
        "Networks that it leaves out follow `fast`.",
    )
    allow_cpu: bool = Field(
        default=False,
        description="Let a job that requested a GPU run without one, and give networks the CPU "
        "conda environment.",
    )
    networks: dict[str, dict[str, JsonValue]] = Field(
        default={},
        description="Changes to the [recipe](#recipes), by network. `lci_cnn_class` and "
        "`epoch_net_class` are those networks as classifiers.",
    )

    @cached_property
    def recipes(self) -> dict[str, Recipe]:
        """Every network's complete recipe, with the changes in `networks` applied."""
        return load_recipes(self.recipe, self.networks)


class RunConfig(ConfigModel):
    """Every setting of a run, with its full-size default."""

    run: str = Field(
        pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$",
        description="The run's name. All its outputs go to `results/<run>/`.",
    )
    extends: str | None = Field(
        default=None,
        description="The config that this one changes: `demo`, `public`, `zcosmos`, `paper` or a "
        "path; `null` for the full-size defaults.",
    )
    seed: int = Field(default=0, ge=0, description="Determines every random draw.")
    mirror: str | None = Field(
        default=None,
        description="A directory laid out as `resources/downloads`, read instead of the network.",
    )
    paths: dict[str, Annotated[str, Field(min_length=1)]] = Field(
        default={},
        description="Your own copies, as `{name or directory in sources.tsv: path}`. Their "
        "checksums are recorded but not enforced.",
    )
    container: str = Field(
        default="zcast.sif",
        min_length=1,
        description="The image for `--sdm apptainer`: a URL, or a build of `envs/zcast.def`.",
    )
    simulate: SimulateConfig | None = Field(
        default=None,
        description="Replace every download with a simulated stand-in, as the demo does.",
    )
    splits: SplitsConfig = Field(default_factory=SplitsConfig)
    training: TrainingConfig = Field(default_factory=TrainingConfig)
    prediction: PredictionConfig = Field(default_factory=PredictionConfig)
    calibration: CalibrationConfig = Field(default_factory=CalibrationConfig)
    metrics: MetricsConfig = Field(default_factory=MetricsConfig)
    own: OwnConfig = Field(default_factory=OwnConfig)
    predict: PredictConfig = Field(default_factory=PredictConfig)
    galaxies: GalaxiesConfig = Field(default_factory=GalaxiesConfig)
    studies: StudiesConfig = Field(default_factory=StudiesConfig, validate_default=True)
    quasars: QuasarsConfig = Field(default_factory=QuasarsConfig)
    variants: dict[VariantName, dict[str, JsonValue]] = Field(
        default={},
        description="[Named changes](../docs/variants.md) to these settings, each compared with "
        "the run's own.",
    )
    repeats: int = Field(
        default=1,
        ge=1,
        le=100,
        description="Trainings per network, on the same splits, with the seeds `seed`, `seed` + 1 "
        "and so on. With `variants`, only the networks that they change are repeated.",
    )

    # `info.data` lacks an earlier field that was invalid; that fault is reported by itself.

    @field_validator("galaxies", mode="before")
    @classmethod
    def _check_simulation(cls, galaxies: object, info: ValidationInfo) -> object:
        """Runs before validation, which replaces the catalogue's name by its content."""
        if info.data.get("simulate") is not None and isinstance(galaxies, Mapping):
            for key, choices in SIMULATED_GALAXY_SETTINGS.items():
                if key in galaxies and galaxies[key] not in choices:
                    raise ValueError(
                        f"only the {key} {' or '.join(choices)} can be simulated; got "
                        f"{galaxies[key]!r}. For other data, pass a --configfile without "
                        "'simulate', such as config/public.yaml"
                    )
        return galaxies

    @field_validator("studies")
    @classmethod
    def _fill_study_networks(cls, studies: StudiesConfig, info: ValidationInfo) -> StudiesConfig:
        if "galaxies" not in info.data:
            return studies
        return studies.fill_networks(info.data["galaxies"].networks)


def merge_settings(base: Mapping[str, object], changes: Mapping[str, object]) -> dict[str, object]:
    """Merge mappings key by key, at any depth. Any other value of `changes` replaces `base`'s."""
    merged = dict(base)
    for key, value in changes.items():
        base_value = base.get(key)
        if isinstance(base_value, Mapping) and isinstance(value, Mapping):
            merged[key] = merge_settings(base_value, value)
        else:
            merged[key] = value
    return merged


def resolve_extends(
    values: Mapping[str, object], visited_paths: tuple[Path, ...] = ()
) -> Mapping[str, object]:
    """Return `values` merged over the config that their key `extends` names, recursively."""
    origin = visited_paths[-1] if visited_paths else "config"
    name = values.get("extends")
    if name in (None, "null"):
        return values
    if not isinstance(name, str):
        raise InputError(f"{origin}: extends must be one name or path; got {name!r}")
    try:
        path = find_resource(name, "config").resolve()
    except InputError as error:
        raise InputError(f"{origin}: extends: {error}") from None
    if path in visited_paths:
        raise InputError(f"{origin}: extends: {name!r} forms a cycle")
    base = read_yaml(path)
    if not isinstance(base, Mapping):
        raise InputError(f"{path}: a config must be a mapping of keys; got {type(base).__name__}")
    return merge_settings(resolve_extends(base, (*visited_paths, path)), values)


def load_run_config(values: Mapping[str, object]) -> RunConfig:
    """Validate Snakemake's `config` and read the files that it names.

    Nested values may be text, as `--config` leaves them. Raises one `InputError` for all faults.
    """
    values = resolve_extends(values)
    faults = []
    try:
        config = validate_settings(RunConfig, values, "config")
    except InputError as error:
        faults.append(str(error))
        training = _parse_training(values)
    else:
        training = config.training
    try:
        _ = training.recipes
    except InputError as error:
        faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
    return config


def _parse_training(values: Mapping[str, object]) -> TrainingConfig:
    """Return the `training` section of a faulty config, or the default if the fault is in it."""
    try:
        return TrainingConfig.model_validate(values.get("training", {}))
    except ValueError:
        return TrainingConfig()
