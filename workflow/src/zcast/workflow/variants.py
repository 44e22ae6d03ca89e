"""Which files a variant or a repeat computes for itself, and which it shares with the baseline.

The task `variants/<name>/seed<n>/<task>` is `<task>` under the settings of the variant `<name>`,
trained with the seed `<n>`. The usual rules run on it, and find their inputs with `VariantPlan`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from zcast.config.quasars import get_members
from zcast.config.registry import NETWORKS, get_calibration_method
from zcast.config.run import RunConfig
from zcast.config.variants import BASELINE, apply_variant, is_within_section, iter_changes
from zcast.core.errors import InputError
from zcast.core.types import Target

type Stage = Literal["dataset", "weights", "outputs", "predictions"]
type Setting = tuple[str, object]  # a dotted key, and its value for one model

TASK_PATTERN = re.compile(r"variants/([^/]+)/seed(\d+)/(.+)")
# The column `task` of comparison.csv. That of own data is its target.
TASK_LABELS = {
    "galaxies": "galaxy_redshift",
    "quasars/redshift": "quasar_redshift",
    "quasars/class": "quasar_class",
}


@dataclass(frozen=True)
class Task:
    """`directory` is the baseline's, such as `galaxies` or `quasars/class/fold0`."""

    variant: str
    seed: int
    directory: str

    @property
    def part(self) -> str:
        return self.directory.partition("/")[0]


class VariantPlan:
    """A run's variants and repeats. Construction refuses any change that no job would use."""

    def __init__(self, config: RunConfig) -> None:
        self._config = config
        self._configs = {BASELINE: config}
        self._configs |= {name: apply_variant(config, name) for name in config.variants}
        for name in config.variants:
            self._validate_changes(name)

    @property
    def name_pattern(self) -> str:
        """A regular expression for the variants' names, and for that of the baseline."""
        return "|".join(self._configs)

    def parse_task(self, task: str) -> Task:
        """Return the parts of a `task` wildcard, which may also be one of the baseline."""
        if match := TASK_PATTERN.fullmatch(task):
            return Task(match[1], int(match[2]), match[3])
        return Task(BASELINE, self._config.seed, task)

    def get_config(self, variant: str) -> RunConfig:
        return self._configs[variant]

    def get_target(self, task: Task) -> Target:
        if task.part == "own":
            return self._config.own.target
        return "class" if task.directory.startswith("quasars/class") else "redshift"

    def locate_stage(self, stage: Stage, task: Task, model: str) -> str:
        """Return the directory, below the run's, of the task that computes `stage` of `model`.

        That is the baseline's task unless a setting that the stage depends on differs.
        """
        if not self._is_affected(stage, task, model):
            task = replace(task, variant=BASELINE)
        is_seeded = stage != "dataset" and _has_network(model)
        if task.variant == BASELINE and (not is_seeded or task.seed == self._config.seed):
            return task.directory
        if stage == "dataset":
            return f"variants/{task.variant}/{task.directory}"
        seed = task.seed if is_seeded else self._config.seed
        return f"variants/{task.variant}/seed{seed}/{task.directory}"

    def list_repeats(self, variant: str, directory: str, model: str) -> list[str]:
        """Return the task directory of the model's predictions for each training seed."""
        repeat_count = self._config.repeats if _has_network(model) else 1
        tasks = (Task(variant, self._config.seed + n, directory) for n in range(repeat_count))
        return [self.locate_stage("predictions", task, model) for task in tasks]

    def list_comparisons(self) -> list[tuple[Task, str]]:
        """Return each model that a variant changes, with its task.

        With repeats and no variants, each network of the baseline is compared with itself, which
        gives its scatter between seeds.
        """
        if not self._config.variants and self._config.repeats > 1:
            return [(task, m) for task, m in self._list_models(BASELINE) if _has_network(m)]
        return [
            (task, model)
            for name in self._config.variants
            for task, model in self._list_models(name)
            if self._is_affected("predictions", task, model)
        ]

    def _list_models(self, variant: str) -> list[tuple[Task, str]]:
        """Return the models that the default target scores."""
        config = self._config
        models = {"own": config.own.networks}
        if config.own.table is None:
            models = {
                "galaxies": config.galaxies.networks,
                "quasars/redshift": config.quasars.regressors,
                "quasars/class": config.quasars.classifiers,
            }
        return [
            (Task(variant, config.seed, directory), model)
            for directory, names in models.items()
            for model in names
        ]

    def _is_affected(self, stage: Stage, task: Task, model: str) -> bool:
        if task.variant == BASELINE:
            return False
        baseline_settings = self._iter_settings(stage, replace(task, variant=BASELINE), model)
        return list(self._iter_settings(stage, task, model)) != list(baseline_settings)

    def _iter_settings(self, stage: Stage, task: Task, model: str) -> Iterator[Setting]:
        """Yield each of `VARIABLE_KEYS` that `stage` of `model`, or an earlier one, depends on."""
        config = self._configs[task.variant]
        target = self.get_target(task)
        for member in get_members(model):
            if spec := NETWORKS.get(member):
                yield from _iter_dataset_settings(config, task.part, member)
                if stage == "dataset":
                    continue
                recipe_name = spec.get_recipe_name(target)
                recipe = config.training.recipes[recipe_name]
                yield "training.recipe", recipe
                yield f"training.networks.{recipe_name}", recipe
                for parent in spec.parents:
                    yield from self._iter_settings("weights", task, parent)
                if stage != "weights" and spec.recipe_kind == "variational":
                    yield "prediction.draws", config.prediction.draws
            if stage == "predictions" and target == "redshift":
                if task.part == "own" or config.quasars.is_calibrated(member):
                    method = get_calibration_method(member, config.calibration.method)
                    yield "calibration.method", method
                yield "prediction.grid_step", config.prediction.grid_step

    def _validate_changes(self, name: str) -> None:
        models = self._list_models(name)
        used_keys = {
            key
            for task, model in models
            for key, _ in self._iter_settings("predictions", task, model)
        }
        for key, _ in iter_changes(self._config.variants[name]):
            if not any(is_within_section(key, used_key) for used_key in used_keys):
                model_names = ", ".join(dict.fromkeys(model for _, model in models))
                raise InputError(
                    f"config: variants.{name}: {key} affects none of this run's models "
                    f"({model_names}); remove it, or add a model that uses it"
                )
        if not any(self._is_affected("predictions", task, model) for task, model in models):
            raise InputError(
                f"config: variants.{name}: gives every model the settings of the baseline, which "
                "each variant is compared with; remove it, or change a value"
            )


def _has_network(model: str) -> bool:
    """Return whether `model` has a training seed to repeat. Classical models are fitted once."""
    return any(member in NETWORKS for member in get_members(model))


def _iter_dataset_settings(config: RunConfig, part: str, network: str) -> Iterator[Setting]:
    if part == "own":
        yield "own.columns", config.own.columns
        yield "own.stamps", config.own.stamps
        yield "own.light_curves", config.own.light_curves
    elif part == "galaxies":
        dataset = config.galaxies.dataset
        yield "galaxies.aperture", config.galaxies.aperture
        yield "galaxies.dataset.min_snr", dataset.min_snr
        yield "galaxies.dataset.snr_bands", dataset.snr_bands
        if NETWORKS[network].input_kind == "stamps":
            yield "galaxies.dataset.stamp_size", dataset.stamp_size
