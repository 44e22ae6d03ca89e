"""The base class of all settings, and validation that reports every fault with its key."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from zcast.core.errors import InputError, translate_read_errors

# A wheel carries the workflow in `bundle`; in a checkout it is at the repository's root.
_BUNDLE = Path(__file__).parents[1] / "bundle"
WORKFLOW_ROOT = _BUNDLE if _BUNDLE.is_dir() else Path(__file__).parents[4]


class ConfigModel(BaseModel):
    """Immutable settings that refuse unknown keys. A documented key may be a field's alias."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        serialize_by_alias=True,
        validate_by_name=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        """Suggest a spelling for an unknown key, and read the text "null" as None.

        Snakemake leaves nested --config values as text.
        """
        if not isinstance(values, Mapping):
            return values
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        faults = [
            f"unknown key {key}; did you mean "
            f"{', '.join(difflib.get_close_matches(key, keys, n=1) or keys)}?"
            for key in sorted(map(str, values.keys() - {*keys, *cls.model_fields}))
        ]
        if faults:
            raise ValueError(" ".join(faults))
        return {key: None if value == "null" else value for key, value in values.items()}


def validate_settings[M: BaseModel](model: type[M], values: object, origin: Path | str) -> M:
    """Return `values` as a `model`, or raise an `InputError` with one line per fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        lines = []
        for fault in error.errors():
            key = ".".join(map(str, fault["loc"]))
            message = fault["msg"].removeprefix("Value error, ")
            if message.startswith("unknown key "):
                message = message.replace(
                    "unknown key ", f"unknown key {key}." if key else "unknown key "
                )
                key = ""
            elif fault["type"] not in ("value_error", "missing"):
                message += f"; got {fault['input']!r}"
            lines.append(": ".join(filter(None, (str(origin), key, message))))
        raise InputError("\n".join(lines)) from None


def read_yaml(path: Path) -> Any:
    """Parse a YAML file; an empty one gives an empty mapping."""
    with translate_read_errors(path, yaml.YAMLError):
        return yaml.load(path.read_bytes(), yaml.CSafeLoader) or {}


def find_resource(name: str, directory: str) -> Path:
    """Return the file `<directory>/<name>.yaml` of the workflow, or else `name` as a path."""
    built_in = {path.stem: path for path in sorted((WORKFLOW_ROOT / directory).glob("*.yaml"))}
    path = built_in.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"{name!r} is neither a file nor one of {', '.join(built_in)}")
    return path
