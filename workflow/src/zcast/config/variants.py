"""The `variants:` section: named changes to a run's settings."""

from collections.abc import Iterator, Mapping

from zcast.config.base import validate_settings
from zcast.config.run import RunConfig
from zcast.core.errors import InputError, prefix_input_errors
from zcast.core.types import JsonObject

BASELINE = "baseline"  # the name of the run's own settings
# The keys, or sections, that a variant may change. None of them changes an object's split.
VARIABLE_KEYS = (
    "training.recipe",
    "training.networks",
    "prediction.draws",
    "prediction.grid_step",
    "calibration.method",
    "galaxies.aperture",
    "galaxies.dataset.stamp_size",
    "galaxies.dataset.min_snr",
    "galaxies.dataset.snr_bands",
    "own.columns",
    "own.stamps",
    "own.light_curves",
)


def iter_changes(
    changes: Mapping[str, object], parent_keys: tuple[str, ...] = ()
) -> Iterator[tuple[str, object]]:
    """Yield the dotted key and the value of each setting in nested `changes`."""
    for key, value in changes.items():
        if isinstance(value, Mapping):
            yield from iter_changes(value, (*parent_keys, key))
        else:
            yield ".".join((*parent_keys, key)), value


def is_within_section(key: str, section: str) -> bool:
    """Return whether the dotted `key` is `section` itself, or lies below it."""
    return f"{key}.".startswith(f"{section}.")


def apply_variant(config: RunConfig, name: str) -> RunConfig:
    """Return `config` with the changes of its variant `name`, or raise an `InputError`."""
    origin = f"config: variants.{name}"
    if name == BASELINE:
        raise InputError(f"{origin}: this name stands for the run's own settings; choose another")
    values: JsonObject = {}
    for key, value in iter_changes(config.variants[name]):
        if not any(is_within_section(key, section) for section in VARIABLE_KEYS):
            raise InputError(
                f"{origin}: a variant cannot change {key}; it can change "
                f"{', '.join(VARIABLE_KEYS)}. For other seeds, set 'repeats'; for any other "
                "setting, start another run and use zcast compare"
            )
        section_name = key.partition(".")[0]
        if section_name not in values:
            values[section_name] = getattr(config, section_name).model_dump(mode="json")
        _set_value(values, key, value)

    sections = {
        key: validate_settings(type(getattr(config, key)), section, f"{origin}.{key}")
        for key, section in values.items()
    }
    variant = config.model_copy(update=sections)
    with prefix_input_errors(origin):
        _ = variant.training.recipes
    return variant


def _set_value(values: JsonObject, dotted_key: str, value: object) -> None:
    *parent_keys, last_key = dotted_key.split(".")
    for key in parent_keys:
        if not isinstance(values.get(key), dict):
            values[key] = {}
        values = values[key]
    values[last_key] = value
