"""The small sections of a run's config, which the library also takes as arguments."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from zcast.config.base import ConfigModel
from zcast.config.registry import select_network
from zcast.core.types import DataKind, Target

STAMPS_DESCRIPTION = "Their stamps, in HDF5 or FITS."
LIGHT_CURVES_DESCRIPTION = "Their light curves: a table of points, or a Stripe 82 archive."
COLUMNS_DESCRIPTION = "The path of a [column map](../docs/columns.md)."

NetworkName = Annotated[str, Field(min_length=1)]


def _check_unique(names: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(names)) < len(names):
        raise ValueError(f"must not repeat a name; got {list(names)}")
    return names


class SimulateConfig(ConfigModel):
    """The size of the simulated surveys."""

    galaxies_per_tile: int = Field(default=500, ge=1, description="Galaxies drawn per tile.")
    variables: int = Field(default=600, ge=1, description="Variable sources drawn in Stripe 82.")


class SplitsConfig(ConfigModel):
    """The fractions of the objects that are held out from training."""

    test: float = Field(
        default=0.25, gt=0, lt=1, description="Fraction of the objects that is only scored."
    )
    validation: float = Field(
        default=0.1, gt=0, lt=0.5, description="Fraction of the rest that selects the best epoch."
    )
    calibration: float = Field(
        default=0.1, gt=0, lt=0.5, description="Fraction of the rest that calibrates the PDFs."
    )


class OwnConfig(ConfigModel):
    """Training on your own data. With a `table`, `networks` is never empty after validation."""

    table: str | tuple[str, ...] | None = Field(
        default=None,
        description="[Your own](../docs/own-data.md) labelled objects: a file, a directory, a "
        "glob, a HATS catalogue or a list. If it is set, the default target trains on them "
        "instead of the papers' data.",
    )
    stamps: str | None = Field(default=None, description=STAMPS_DESCRIPTION)
    light_curves: str | None = Field(default=None, description=LIGHT_CURVES_DESCRIPTION)
    columns: str | None = Field(default=None, description=COLUMNS_DESCRIPTION)
    target: Target = Field(default="redshift", description="`redshift` or `class`.")
    networks: Annotated[tuple[NetworkName, ...], AfterValidator(_check_unique)] = Field(
        default=(),
        description="The networks to train and score; `[]` for the default for these inputs.",
    )
    data_kind: DataKind = Field(
        default="real", description="The label of the scores: `real`, `mock` or `simulated`."
    )

    @model_validator(mode="after")
    def _select_networks(self) -> Self:
        if self.table:
            networks = tuple(
                select_network(
                    name,
                    self.target,
                    stamps=self.stamps is not None,
                    light_curves=self.light_curves is not None,
                ).name
                for name in self.networks or [None]
            )
            object.__setattr__(self, "networks", networks)
        return self


class PredictConfig(ConfigModel):
    """The `predict` target."""

    model: str | None = Field(
        default=None,
        description="A model directory; `null` for the first of `own.networks`, or for the mock's "
        "`flux_net` if `own.table` is not set.",
    )
    table: str | tuple[str, ...] | None = Field(
        default=None,
        description="The objects for the `predict` target: a file, a directory, a glob, a HATS "
        "catalogue or a list.",
    )
    stamps: str | None = Field(default=None, description=STAMPS_DESCRIPTION)
    light_curves: str | None = Field(default=None, description=LIGHT_CURVES_DESCRIPTION)
    columns: str | None = Field(default=None, description=COLUMNS_DESCRIPTION)
    keep_columns: tuple[str, ...] = Field(
        default=(), description="Columns of `table` to copy to the catalogue."
    )
    shards: int = Field(
        default=8,
        ge=1,
        le=10_000,
        description="Number of jobs that the rows or partitions are divided among.",
    )
    pdfs: Literal["grid", "quantiles", "none"] = Field(
        default="grid", description="How the PDFs are stored: `grid`, `quantiles` or `none`."
    )
    format: Literal["parquet", "fits", "csv"] = Field(
        default="parquet", description="`fits` or `csv` adds a copy of the Parquet catalogue."
    )


class PredictionConfig(ConfigModel):
    """How a network's outputs become PDFs."""

    draws: int = Field(
        default=32,
        ge=2,
        le=5000,
        description="Draws of the weights per PDF, for the networks of Zhou et al.",
    )
    grid_step: float = Field(
        default=0.005, ge=0.0005, le=0.1, description="Redshift step of the PDFs' grid."
    )


class CalibrationConfig(ConfigModel):
    """How the PDFs are calibrated."""

    method: Literal["auto", "pit", "beta", "none"] = Field(
        default="auto",
        description="`pit`: correct the whole PDF. `beta`: the paper's single scale factor. "
        "`auto`: `pit` for zcast's networks and `beta` for the papers'. `none`: no calibration.",
    )


class MetricsConfig(ConfigModel):
    """How the metrics' intervals are estimated."""

    resamples: int = Field(default=500, ge=20, description="Bootstrap resamples per interval.")
