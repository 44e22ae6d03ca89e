"""Column maps: which columns of a table hold what, and in which units.

`ColumnMap` describes a user's data (docs/columns.md), and `CatalogMap` the catalogue from which
the mock takes its SEDs (docs/catalogs.md). A key that both have means the same in both.
"""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from zcast.config.base import ConfigModel, read_yaml, validate_settings
from zcast.config.survey_layouts import SurveyLayout, load_survey_layout
from zcast.core.types import JsonObject, PathLike

Text = Annotated[str, Field(min_length=1)]
BandPattern = Annotated[str, Field(pattern=r"\{band\}")]

type Role = Literal["id", "redshift", "class", "ra", "dec", "weight", "split", "ebv"]
type PointRole = Literal[
    "id", "mjd", "band", "mag", "mag_err", "flux", "flux_err", "flags", "ra", "dec"
]

ROLES: tuple[Role, ...] = ("id", "redshift", "class", "ra", "dec", "weight", "split", "ebv")
POINT_ROLES: tuple[PointRole, ...] = get_args(PointRole.__value__)


class _SparseModel(ConfigModel):
    """Settings in which an absent key means "detect it", and null means "there is none"."""

    @model_serializer(mode="wrap")
    def _omit_absent_keys(self, serialize: SerializerFunctionWrapHandler) -> JsonObject:
        """Leave absent keys out, since they would be read back as null."""
        fields = type(self).model_fields
        explicit = self.model_fields_set | {fields[name].alias for name in self.model_fields_set}
        values = serialize(self)
        return {key: value for key, value in values.items() if value is not None or key in explicit}


class BandColumns(_SparseModel):
    """One band's columns."""

    value: Text | None = Field(None, description="The column of magnitudes or fluxes.")
    error: Text | None = Field(None, description="The column of errors or inverse variances.")
    unit: Text | None = Field(None, description="The unit of this band, in place of the map's.")
    error_unit: Text | None = Field(None, description="The errors' unit, in place of the file's.")
    shift: float = Field(0.0, description="Magnitudes added to the band, such as Vega to AB.")


class MappedBand(BandColumns):
    """One band of a user's table."""

    constant_error: PositiveFloat | None = Field(None, description="The error of every value.")
    dereddened: bool | None = Field(None, description="Whether extinction is already removed.")


class FallbackRedshift(ConfigModel):
    """Less certain labels, such as many-band photometric redshifts, for rows without another."""

    value: Text = Field(description="The column of redshifts.")
    error: Text = Field(description="The column of their 1-sigma errors.")
    scatter: PositiveFloat = Field(0.03, description="The error per 1 + z that halves the weight.")


class TableColumns(_SparseModel):
    """The keys that `ColumnMap` and `CatalogMap` share."""

    id: Text | None = Field(None, description="The column of unique ids.")
    redshift: Text | None = Field(None, description="The column of redshifts.")
    ra: Text | None = Field(None, description="The column of right ascensions.")
    dec: Text | None = Field(None, description="The column of declinations.")
    split: Text | None = Field(None, description="The column that names each object's split.")
    ebv: Text | None = Field(None, description="Galactic E(B-V), if extinction is to be removed.")
    unit: Text | None = Field(None, description="`AB`, `nanomaggy` or a flux density.")
    missing: tuple[float, ...] = Field((), description="Further codes for no value.")
    cuts: tuple[Text, ...] = Field((), description="Conditions that a labelled row must meet.")


class LightCurveColumns(_SparseModel):
    """The columns of a table with one row per light-curve point."""

    id: Text | None = Field(None, description="The column of object ids.")
    mjd: Text | None = Field(None, description="The column of times.")
    band: Text | None = Field(None, description="The column of band names.")
    mag: Text | None = Field(None, description="The column of AB magnitudes.")
    mag_err: Text | None = Field(None, description="The column of magnitude errors.")
    flux: Text | None = Field(None, description="The column of fluxes, in place of `mag`.")
    flux_err: Text | None = Field(None, description="The column of flux errors.")
    flags: Text | None = Field(None, description="A column that is 0 for a good point.")
    ra: Text | None = Field(None, description="The column of right ascensions, in degrees.")
    dec: Text | None = Field(None, description="The column of declinations, in degrees.")
    cuts: tuple[Text, ...] = Field((), description="Conditions that a point must meet.")
    unit: Text | None = Field(None, description="The fluxes' unit.")
    zero_point: float | Text | None = Field(None, description="AB magnitude of 1; or its column.")
    time_origin: float | None = Field(None, description="The MJD or JD at which the time is 0.")
    band_names: dict[str, Text] = Field({}, description="The band of each code in the file.")
    names: tuple[Text, ...] = Field((), description="The columns of a file without a header.")
    nested: Text | None = Field(None, description="The nested column that holds the points.")
    file_name: str | None = Field(None, pattern=r"\{id\}", description="Of one object's file.")

    @field_validator("band_names", mode="before")
    @classmethod
    def _format_numeric_codes(cls, names: object) -> object:
        if isinstance(names, Mapping):
            return {str(code): name for code, name in names.items()}
        return names

    @property
    def role_columns(self) -> dict[PointRole, str | None]:
        """The lower-case column of each role that the map sets; None for one set to null."""
        names = {role: getattr(self, role) for role in POINT_ROLES if role in self.model_fields_set}
        return {role: name and name.lower() for role, name in names.items()}


class ColumnMap(TableColumns):
    """The column map of a user's data. A role that it omits is detected from the column names."""

    class_: Text | None = Field(None, alias="class", description="The column of class names.")
    weight: Text | None = Field(None, description="The column of sample weights.")
    zero_point: float | None = Field(None, description="The AB magnitude of a flux of 1.")
    extinction: dict[str, NonNegativeFloat] = Field({}, description="Mag per E(B-V), by band.")
    survey: Text | None = Field(None, description="A name in `resources/surveys`, or a path.")
    names: tuple[Text, ...] = Field((), description="The columns of a file without a header.")
    redshift_fallback: FallbackRedshift | None = Field(None, description="Further labels.")
    constant_error: PositiveFloat | None = Field(None, description="For bands without errors.")
    detection_limits: dict[str, float] = Field({}, description="5 sigma AB magnitudes, by band.")
    absent_bands: tuple[Text, ...] = Field((), description="A model's bands to mask.")
    vector_bands: tuple[Text, ...] = Field((), description="The elements of vector columns.")
    bands: dict[Text, MappedBand] | None = Field(None, description="The bands to use.")
    value: BandPattern | None = Field(None, description="A pattern for the bands' value columns.")
    error: BandPattern | None = Field(None, description="A pattern for the bands' error columns.")
    stamp_bands: tuple[Text, ...] = Field((), description="The stamps' bands, in order.")
    light_curves: LightCurveColumns = Field(default_factory=LightCurveColumns)

    @model_validator(mode="before")
    @classmethod
    def _expand_band_list(cls, values: object) -> object:
        if isinstance(values, Mapping) and isinstance(values.get("bands"), list | tuple):
            return {**values, "bands": {str(band): {} for band in values["bands"]}}
        return values

    @model_validator(mode="after")
    def _check_patterns(self) -> Self:
        if (self.value or self.error) and self.bands is None:
            raise ValueError("the patterns 'value' and 'error' need a list of 'bands'")
        if self.constant_error and self.bands is None:
            raise ValueError("'constant_error' needs a list of 'bands'")
        return self

    @cached_property
    def survey_layout(self) -> SurveyLayout | None:
        return load_survey_layout(self.survey) if self.survey else None

    @property
    def role_columns(self) -> dict[Role, str | None]:
        """The lower-case column of each role that the map sets; None for one set to null."""
        fields = {role: "class_" if role == "class" else role for role in ROLES}
        names = {r: getattr(self, f) for r, f in fields.items() if f in self.model_fields_set}
        return {role: name and name.lower() for role, name in names.items()}

    @property
    def listed_bands(self) -> dict[str, MappedBand]:
        """`bands` under lower-case names, with the `value` and `error` patterns filled in."""
        listed = {}
        for name, band in (self.bands or {}).items():
            value = band.value or (self.value and self.value.replace("{band}", name))
            error = band.error or (self.error and self.error.replace("{band}", name))
            listed[name.lower()] = band.model_copy(update={"value": value, "error": error})
        return listed

    @property
    def column_names(self) -> set[str]:
        """The lower-case name of every column that the map assigns to a role or a band."""
        names = [*self.role_columns.values(), *self.light_curves.role_columns.values()]
        for band in self.listed_bands.values():
            names += [band.value, band.error]
        if self.redshift_fallback:
            names += [self.redshift_fallback.value, self.redshift_fallback.error]
        return {name.lower() for name in names if name}


class CatalogBand(BandColumns):
    """One band of the mock's source catalogue."""

    curve: Text = Field(description="A text file of wavelength in angstrom and throughput.")
    extinction: NonNegativeFloat = Field(0.0, description="Magnitudes per E(B-V).")
    total: bool = Field(False, description="Whether the values are total, and take no `offset`.")


class CatalogMap(TableColumns):
    """The mock's source catalogue. No column is detected; `ebv` and `offset` may be expressions.

    Total magnitude = value + `shift` + `offset` - `extinction` * E(B-V).
    """

    map_version: Literal[1, 2] = Field(1, description="Must be 2 if any band has a `shift`.")
    format: Literal["table", "eazy"] = Field("table", description="The kind of `files`.")
    files: tuple[Text, ...] = Field(min_length=1, description="Tables, or stems of EAZY runs.")
    area: PositiveFloat = Field(description="Square degrees covered.")
    offset: Text | None = Field(None, description="Total minus aperture magnitude.")
    error_fraction: PositiveFloat | None = Field(None, description="EAZY: error per unit flux.")
    error_floor: PositiveFloat | None = Field(None, description="EAZY: minimum error in uJy.")
    bands: dict[str, CatalogBand] = Field(min_length=2)

    @model_validator(mode="after")
    def _check_required_keys(self) -> Self:
        required: dict[str, object]
        if self.format == "eazy":
            required = {"error_fraction": self.error_fraction, "error_floor": self.error_floor}
        else:
            has_unit = self.unit or all(band.unit for band in self.bands.values())
            required = {"id": self.id, "redshift": self.redshift, "unit": has_unit}
            for name, band in self.bands.items():
                required |= {f"bands.{name}.value": band.value, f"bands.{name}.error": band.error}
        if self.ra or self.dec:
            required |= {"ra": self.ra, "dec": self.dec}
        if absent_keys := [key for key, value in required.items() if not value]:
            raise ValueError(f"the required key {', '.join(absent_keys)} is missing")
        return self

    @model_validator(mode="after")
    def _check_shift_sign(self) -> Self:
        shifts = {name: band.shift for name, band in self.bands.items() if band.shift}
        if shifts and self.map_version < 2:
            negated = ", ".join(f"{name}: {-shift:g}" for name, shift in shifts.items())
            raise ValueError(
                "'shift' is now added to the magnitude, and zcast 0.3.0 subtracted it. To upgrade "
                f"a map written for 0.3.0, negate each shift ({negated}) and add 'map_version: 2'. "
                "In a new map, add only 'map_version: 2'"
            )
        return self


type ColumnMapSource = PathLike | Mapping[str, object] | ColumnMap | None


def load_column_map(source: ColumnMapSource, survey: PathLike | None = None) -> ColumnMap:
    """Validate a column map, given as a YAML file or a mapping. None gives the empty map.

    `survey` replaces the map's key of that name.
    """
    if isinstance(source, str | os.PathLike):
        column_map = validate_settings(ColumnMap, read_yaml(Path(source)), Path(source))
    else:
        values = {} if source is None else source
        column_map = validate_settings(ColumnMap, values, "the column map")
    if survey is None:
        return column_map
    return load_column_map(column_map.model_dump() | {"survey": os.fspath(survey)})
