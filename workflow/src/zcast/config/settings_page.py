"""Generates config/README.md from the settings' models: `python -m zcast.config.settings_page`."""

import json
from collections.abc import Iterable, Iterator
from typing import get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from zcast.config.base import WORKFLOW_ROOT
from zcast.config.recipes import Recipe, get_recipe_types
from zcast.config.run import RunConfig

PAGE_PATH = WORKFLOW_ROOT / "config/README.md"
INTRODUCTION = """\
# Settings

<!-- Generated from workflow/src/zcast/config by `python -m zcast.config.settings_page`. -->

| File | Run |
|---|---|
| `demo.yaml` | Simulated, offline and tiny. The default without `--configfile` or `extends`. |
| `public.yaml` | Real data that fit on a laptop. |
| `zcosmos.yaml` | `public.yaml`, with observed zCOSMOS photometry in place of 3D-HST. |
| `paper.yaml` | Both papers at full size, with their own training recipes. |

A config file lists only what differs from the one that it `extends`. Without that key, it starts
from the full-size defaults below, which download over 100 GB.

```yaml
extends: public
run: shallow
galaxies: { dataset: { min_snr: 20 } }
```

Mappings are merged key by key; a list or `null` replaces the inherited value. `run` is inherited
too, so give a new one to keep both results.

Settings are checked before any job starts, and an unknown key is an error. Relative paths start
from the working directory. Nested keys can also be set on the command line:

```sh
snakemake --cores all --config run=shallow 'galaxies={dataset: {min_snr: 20}}'
```
"""
RECIPE_INTRODUCTION = """\
## Recipes

`recipes/fast.yaml` and `recipes/paper.yaml` give these keys for each network that they name. To
change one, set it under `training.networks.<network>`.
"""
DEFAULT_HEADING = "The run"
HEADINGS = {
    "own": "Your own data",
    "predict": "Your own data",
    "galaxies": "Galaxies",
    "studies": "Studies",
    "quasars": "Quasars",
    "variants": "Variants",
    "repeats": "Variants",
}


def _find_section_type(field: FieldInfo) -> type[BaseModel] | None:
    """Return the model of a field whose keys are set in the config, not in a file that it names."""
    if isinstance(field.default, str):
        return None
    for candidate in (field.annotation, *get_args(field.annotation)):
        if isinstance(candidate, type) and issubclass(candidate, BaseModel):
            return candidate
    return None


def _iter_rows(key: str, field: FieldInfo) -> Iterator[str]:
    """Yield the table row of a setting, or those of a section's settings."""
    section_type = _find_section_type(field)
    if section_type is None or field.annotation is not section_type:  # `null` is a valid value
        if field.is_required():
            default = "required"
        else:
            value = {} if field.default_factory and section_type else field.default
            default = f"`{json.dumps(to_jsonable_python(value))}`"
        if not field.description:
            raise ValueError(f"the setting {key} has no description")
        yield f"| `{key}` | {default} | {field.description} |"
    if section_type:
        for name, child in section_type.model_fields.items():
            yield from _iter_rows(f"{key}.{child.alias or name}", child)


def _format_recipe_table(title: str, model: type[Recipe], names: Iterable[str]) -> str:
    lines = [f"### {title}", "", "| Key | Meaning |", "|---|---|"]
    for name in names:
        field = model.model_fields[name]
        lines.append(f"| `{field.alias or name}` | {field.description} |")
    return "\n".join([*lines, ""])


def render_settings_page() -> str:
    """Return the text of config/README.md."""
    rows_by_heading: dict[str, list[str]] = {}
    for key, field in RunConfig.model_fields.items():
        heading = HEADINGS.get(key, DEFAULT_HEADING)
        rows_by_heading.setdefault(heading, []).extend(_iter_rows(key, field))
    blocks = [INTRODUCTION]
    for heading, rows in rows_by_heading.items():
        header = [f"## {heading}", "", "| Key | Default | Meaning |", "|---|---|---|"]
        blocks.append("\n".join([*header, *rows, ""]))

    blocks.append(RECIPE_INTRODUCTION)
    blocks.append(_format_recipe_table("Every network", Recipe, Recipe.model_fields))
    networks_by_type: dict[type[Recipe], list[str]] = {}
    for network, model in get_recipe_types().items():
        networks_by_type.setdefault(model, []).append(f"`{network}`")
    for model, networks in networks_by_type.items():
        further_keys = [name for name in model.model_fields if name not in Recipe.model_fields]
        blocks.append(_format_recipe_table(", ".join(networks), model, further_keys))
    return "\n".join(blocks)


if __name__ == "__main__":
    PAGE_PATH.write_text(render_settings_page(), encoding="utf-8")
