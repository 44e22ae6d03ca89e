"""The record of how an output was made."""

from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path

from pydantic import BaseModel, ConfigDict, JsonValue
from pydantic_core import to_jsonable_python

from zcast.core.files import write_atomically

RECORDED_PACKAGES = (
    "zcast",
    "numpy",
    "scipy",
    "astropy",
    "sep",
    "photutils",
    "h5py",
    "keras",
    "tensorflow",
    "jax",
    "scikit-learn",
    "light-curve",
)


class Provenance(BaseModel):
    """Stored as JSON in every output, or beside one whose format has no room for it."""

    model_config = ConfigDict(frozen=True, extra="allow")

    step: str
    code: str = ""  # the step's code hash; outside the workflow, zcast's version stands for it
    settings: dict[str, JsonValue] = {}
    seed: int | None = None
    versions: dict[str, str] = {}


def make_provenance(
    step: str, settings: Mapping[str, object], *, seed: int | None = None, code: str = ""
) -> Provenance:
    """Record `step`, its `settings` (JSON values, paths or pydantic models) and the versions."""
    return Provenance(
        step=step,
        code=code,
        settings=to_jsonable_python(settings, by_alias=True),
        seed=seed,
        versions=get_package_versions(),
    )


@cache
def get_package_versions() -> dict[str, str]:
    """Return the version of each installed package of `RECORDED_PACKAGES`, importing none."""
    return {
        name: distribution.version
        for name in RECORDED_PACKAGES
        if (distribution := next(iter(metadata.distributions(name=name)), None))
    }


def write_provenance(path: Path, provenance: Provenance) -> None:
    """Write `provenance` to `<path>.json`."""
    with write_atomically(path.with_name(f"{path.name}.json")) as temporary_path:
        temporary_path.write_text(provenance.model_dump_json(indent=2), encoding="utf-8")
