"""Survey files: the bands, column names and extinction coefficients of a survey's catalogues.

A file may also describe the survey's camera, for the mock; `config.galaxies` reads those keys.
"""

from collections.abc import Collection, Mapping
from functools import cache
from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeFloat, model_validator

from zcast.config.base import (
    WORKFLOW_ROOT,
    ConfigModel,
    find_resource,
    read_yaml,
    validate_settings,
)

SURVEY_DIRECTORY = "resources/surveys"
CAMERA_KEYS = (
    "diameter",
    "exposure_time",
    "read_noise",
    "dark_current",
    "pixel_scale",
    "psf_r80",
    "reference_band",
)
CAMERA_BAND_KEYS = ("exposures", "sky", "limit")

LowerName = Annotated[str, Field(min_length=1), AfterValidator(str.lower)]
RoleName = Annotated[str, Field(pattern="^(id|redshift|ra|dec|ebv)$")]
LowerPattern = Annotated[str, Field(pattern=r"\{band\}"), AfterValidator(str.lower)]


def drop_keys(values: object, keys: Collection[str]) -> object:
    """Return `values` without `keys` if it is a mapping, and otherwise unchanged."""
    if not isinstance(values, Mapping):
        return values
    return {key: value for key, value in values.items() if key not in keys}


class LayoutBand(ConfigModel):
    passband: str | None = Field(
        None, pattern=r"^(speclite|sedpy):\S+$", description="A package and its filter's name."
    )
    curve: str | None = Field(None, description="A file of throughput, in place of `passband`.")
    extinction: NonNegativeFloat | None = Field(None, description="Magnitudes per E(B-V).")

    @model_validator(mode="before")
    @classmethod
    def _drop_camera_keys(cls, values: object) -> object:
        return drop_keys(values, CAMERA_BAND_KEYS)


class PhotometryColumns(ConfigModel):
    """One way in which a survey names the value and the error of each band."""

    kind: str = Field(description="The measurement. Columns of one kind are interchangeable.")
    value: LowerPattern
    error: LowerPattern
    unit: str = Field("AB", description="The unit of values whose file declares none.")
    dereddened: bool = Field(False, description="Whether Galactic extinction is already removed.")
    signature: tuple[LowerName, ...] = Field(
        (), description="For names that others use too: columns, one of which confirms the survey."
    )

    def get_names(self, band: str) -> tuple[str, str]:
        """Return the names of the value column and the error column of `band`."""
        return self.value.replace("{band}", band), self.error.replace("{band}", band)


class SurveyLayout(ConfigModel):
    """A file such as resources/surveys/sdss.yaml. Band and column names are in lower case."""

    name: str = Field(description="The file's stem.")
    bands: dict[LowerName, LayoutBand] = Field(min_length=1)
    photometry: tuple[PhotometryColumns, ...] = Field((), description="In order of preference.")
    columns: dict[RoleName, tuple[LowerName, ...]] = Field(
        {}, description="Each role's names, in order of preference."
    )
    extinction_column: LowerPattern | None = Field(
        None, description="A band's extinction in magnitudes, from which E(B-V) follows."
    )
    transmission_column: LowerPattern | None = Field(
        None, description="The fraction of a band's flux that the Galaxy transmits; likewise."
    )
    vector_bands: tuple[LowerName, ...] = Field((), description="The elements of vector columns.")
    missing: tuple[float, ...] = Field((), description="Codes for no value.")

    @model_validator(mode="before")
    @classmethod
    def _drop_camera_keys(cls, values: object) -> object:
        return drop_keys(values, CAMERA_KEYS)

    @property
    def extinction(self) -> dict[str, float]:
        """The coefficient of each band that has one."""
        bands = self.bands.items()
        return {name: band.extinction for name, band in bands if band.extinction is not None}

    @property
    def column_names(self) -> set[str]:
        """The name of every column that has a role or holds a band."""
        names = {name for names in self.columns.values() for name in names}
        for columns in self.photometry:
            names.update(name for band in self.bands for name in columns.get_names(band))
        return names


def load_survey_layout(name: str) -> SurveyLayout:
    """Read the built-in survey file `name`, or else the file at that path."""
    path = find_resource(name, SURVEY_DIRECTORY)
    values = read_yaml(path)
    if isinstance(values, Mapping):
        values = {"name": path.stem, **values}
    return validate_settings(SurveyLayout, values, path)


@cache
def load_built_in_layouts() -> Mapping[str, SurveyLayout]:
    paths = sorted((WORKFLOW_ROOT / SURVEY_DIRECTORY).glob("*.yaml"))
    return {path.stem: load_survey_layout(path.stem) for path in paths}
