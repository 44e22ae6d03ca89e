"""The `studies:` section of the settings, and the datasets that each study compares."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field

from zcast.config.base import ConfigModel
from zcast.config.registry import list_networks

type StudyName = Literal["training_size", "snr", "stamp_size", "bright"]

STUDY_NAMES: tuple[StudyName, ...] = ("training_size", "snr", "stamp_size", "bright")


def _validate_unique[T](values: tuple[T, ...]) -> tuple[T, ...]:
    if len(set(values)) < len(values):
        raise ValueError(f"must not repeat a value; got {list(values)}")
    return values


def _validate_network(name: str) -> str:
    galaxy_networks = list_networks("photometry", "stamps", target="redshift")
    if name not in galaxy_networks:
        raise ValueError(f"{name!r} is not one of {', '.join(galaxy_networks)}")
    return name


_UNIQUE = AfterValidator(_validate_unique)
_Percent = Annotated[int, Field(ge=1, le=100)]
_StampSize = Annotated[int, Field(ge=8, le=128, multiple_of=2)]
_Networks = Annotated[
    tuple[Annotated[str, AfterValidator(_validate_network)], ...],
    _UNIQUE,
    Field(
        description="The networks to train on each dataset; empty for all of `galaxies.networks`."
    ),
]


class MagnitudeLimit(ConfigModel):
    """A spectroscopic completeness that is a logistic function of magnitude."""

    quantile: float = Field(description="The magnitude quantile at which completeness is 0.5.")
    width: float = Field(description="The scale of the logistic function, in magnitudes.")


class Subsampling(ConfigModel):
    """A dataset with the run's test galaxies and a subset of its other galaxies."""

    percent: int = Field(100, description="The percentage of galaxies to keep.")
    limit: MagnitudeLimit | None = Field(None, description="Any magnitude limit on those kept.")
    shuffled: bool = Field(False, description="Keep as many as `limit` does, at any magnitude.")
    reweighted: bool = Field(False, description="Weight those kept to match all the galaxies.")


class Reselection(ConfigModel):
    """A dataset built again from the mock, with these values of `galaxies.dataset`."""

    min_snr: float = Field(description="Replaces `galaxies.dataset.min_snr`.")
    stamp_size: int = Field(description="Replaces `galaxies.dataset.stamp_size`.")


# How a study's dataset differs from the run's own; None for that dataset itself.
type Variant = Subsampling | Reselection | None


class StudyConfig(ConfigModel):
    """The settings that every study has."""

    networks: _Networks = ()


class TrainingSizeStudyConfig(StudyConfig):
    """Training on fewer galaxies."""

    percents: Annotated[tuple[_Percent, ...], _UNIQUE] = Field(
        (33, 67),
        min_length=1,
        description="Percentages of the labelled galaxies to keep, besides 100.",
    )


class SnrStudyConfig(StudyConfig):
    """Training down to a lower signal-to-noise ratio."""

    min_snr: float = Field(1, ge=0, description="Replaces `galaxies.dataset.min_snr`.")


class StampSizeStudyConfig(StudyConfig):
    """Training on stamps of other sizes."""

    networks: _Networks = ("cnn", "stamp_net")
    sizes: Annotated[tuple[_StampSize, ...], _UNIQUE] = Field(
        (16, 32, 64),
        min_length=1,
        description="Pixels per side, besides `galaxies.dataset.stamp_size`.",
    )


class BrightStudyConfig(StudyConfig):
    """Training on galaxies that are brighter than the test galaxies."""

    networks: _Networks = ("mlp", "flux_net", "stamp_net")
    quantile: float = Field(
        0.3,
        gt=0,
        le=1,
        description="Fraction of galaxies brighter than the magnitude at which half have a "
        "spectrum.",
    )
    width: float = Field(
        0.3,
        gt=0,
        description="Magnitudes over which the probability of a spectrum then falls by a factor e.",
    )


class StudiesConfig(ConfigModel):
    """The galaxy networks, trained again on other datasets."""

    include: Annotated[tuple[StudyName, ...], _UNIQUE] = Field(
        (), description="The studies that the default target and the target `galaxies` also run."
    )
    training_size: TrainingSizeStudyConfig = Field(
        default_factory=TrainingSizeStudyConfig, description="Training on fewer galaxies."
    )
    snr: SnrStudyConfig = Field(
        default_factory=SnrStudyConfig, description="Training down to a lower SNR."
    )
    stamp_size: StampSizeStudyConfig = Field(
        default_factory=StampSizeStudyConfig, description="Training on stamps of other sizes."
    )
    bright: BrightStudyConfig = Field(
        default_factory=BrightStudyConfig, description="Training on bright galaxies."
    )

    def get_study(self, name: StudyName) -> StudyConfig:
        study: StudyConfig = getattr(self, name)
        return study

    def fill_networks(self, galaxy_networks: Sequence[str]) -> Self:
        """Return a copy in which a study that names no networks has `galaxy_networks`."""
        studies: dict[str, StudyConfig] = {
            name: self.get_study(name).model_copy(update={"networks": tuple(galaxy_networks)})
            for name in STUDY_NAMES
            if not self.get_study(name).networks
        }
        return self.model_copy(update=studies)

    def list_variants(
        self, *, min_snr: float, stamp_size: int
    ) -> dict[StudyName, dict[str, Variant]]:
        """Return each study's datasets by name, the run's own among them.

        `min_snr` and `stamp_size` are the run's own, from `galaxies.dataset`.
        """
        limit = MagnitudeLimit(quantile=self.bright.quantile, width=self.bright.width)
        return {
            "training_size": {
                f"{percent}": None if percent == 100 else Subsampling(percent=percent)
                for percent in sorted({*self.training_size.percents, 100})
            },
            "snr": {
                f"{snr:g}": (
                    None if snr == min_snr else Reselection(min_snr=snr, stamp_size=stamp_size)
                )
                for snr in sorted({self.snr.min_snr, min_snr})
            },
            "stamp_size": {
                f"{size}": (
                    None if size == stamp_size else Reselection(min_snr=min_snr, stamp_size=size)
                )
                for size in sorted({*self.stamp_size.sizes, stamp_size})
            },
            "bright": {
                "all": None,
                "random": Subsampling(limit=limit, shuffled=True),
                "bright": Subsampling(limit=limit),
                "reweighted": Subsampling(limit=limit, reweighted=True),
            },
        }
