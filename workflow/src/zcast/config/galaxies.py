"""The `galaxies` section of a run's settings, and the survey and library files that it names."""

import ast
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from zcast.config.base import ConfigModel, find_resource, read_yaml, validate_settings
from zcast.config.column_map import CatalogMap, Text
from zcast.config.registry import list_networks
from zcast.config.survey_layouts import LayoutBand, SurveyLayout, drop_keys

EAZY_SUFFIXES = (".coeff", ".temp_sed", ".zbin")


def _validate_range[T: (int, float)](limits: tuple[T, T]) -> tuple[T, T]:
    if limits[0] >= limits[1]:
        raise ValueError(f"must satisfy min < max; got [{limits[0]:g}, {limits[1]:g}]")
    return limits


def _validate_expression(expression: str) -> str:
    try:
        ast.parse(expression, mode="eval")
    except SyntaxError:
        raise ValueError(f"{expression!r} is not an expression such as 'a == 1'") from None
    return expression


def _load_by_name(model: type[BaseModel], directory: str) -> BeforeValidator:
    """Replace a resource's name, or a path, by the `model` that its file holds."""

    def load_file(value: object) -> object:
        if not isinstance(value, str):
            return value
        path = find_resource(value, directory)
        return validate_settings(model, read_yaml(path), path)

    return BeforeValidator(load_file)


TilePattern = Annotated[str, Field(pattern=r"\{tile\}")]
Range = Annotated[tuple[NonNegativeFloat, NonNegativeFloat], AfterValidator(_validate_range)]
StampSize = Annotated[int, Field(ge=8, le=128, multiple_of=2)]
CutoutSize = Annotated[int, Field(ge=8, le=512)]


class SurveyBand(ConfigModel):
    exposures: PositiveInt = Field(description="The number of exposures.")
    sky: NonNegativeFloat = Field(description="Sky background, electrons per second per pixel.")
    limit: PositiveFloat = Field(description="5 sigma point-source depth, AB magnitude.")
    curve: str = Field(description="The file of total throughput against wavelength in angstrom.")

    @model_validator(mode="before")
    @classmethod
    def _drop_layout_keys(cls, values: object) -> object:
        return drop_keys(values, LayoutBand.model_fields.keys() - {"curve"})


class SurveyConfig(ConfigModel):
    """The survey that the mock imitates: a file such as resources/surveys/csst.yaml."""

    diameter: PositiveFloat = Field(description="Of the unobscured aperture, metres.")
    exposure_time: PositiveFloat = Field(description="Seconds per exposure.")
    read_noise: PositiveFloat = Field(description="Electrons per pixel per exposure.")
    dark_current: NonNegativeFloat = Field(description="Electrons per second per pixel.")
    pixel_scale: PositiveFloat = Field(description="Arcsec per pixel.")
    psf_r80: PositiveFloat = Field(description="The radius that holds 80% of the PSF, arcsec.")
    reference_band: str = Field(description="The band of magnitude cuts, sizes and donor choice.")
    bands: dict[str, SurveyBand] = Field(min_length=2, description="The bands, by name.")

    @model_validator(mode="before")
    @classmethod
    def _drop_layout_keys(cls, values: object) -> object:
        return drop_keys(values, SurveyLayout.model_fields.keys() - {"bands"})

    @model_validator(mode="after")
    def _check_reference_band(self) -> Self:
        self.get_band_index(self.reference_band)
        return self

    @property
    def passband_files(self) -> list[str]:
        return [band.curve for band in self.bands.values()]

    def get_band_index(self, band: str) -> int:
        if band not in self.bands:
            raise ValueError(f"the survey has no band {band!r}, only {list(self.bands)}")
        return list(self.bands).index(band)


class DustLawConfig(ConfigModel):
    curve: str = Field(description="The file of k = A / E(B-V) against wavelength in angstrom.")
    templates: tuple[PositiveInt, PositiveInt] = Field(
        description="The first and last template that the law applies to, counted from 1."
    )


class IgmConfig(ConfigModel):
    curves: str = Field(description="The files of transmission, as a format string of the index.")
    count: int = Field(ge=2, description="The number of files.")
    step: PositiveFloat = Field(description="Redshift between files; the first is at redshift 0.")


class LibraryConfig(ConfigModel):
    """SED templates, dust laws and IGM tables: a file such as resources/libraries/cosmos.yaml."""

    templates: tuple[str, ...] = Field(min_length=1, description="The files of f_lambda.")
    dust: tuple[DustLawConfig, ...] = Field(description="The dust laws.")
    igm: IgmConfig = Field(description="The IGM tables.")

    @property
    def dust_files(self) -> list[str]:
        return [law.curve for law in self.dust]

    @property
    def dust_template_ranges(self) -> list[tuple[int, int]]:
        return [law.templates for law in self.dust]

    @property
    def igm_files(self) -> list[str]:
        return [self.igm.curves.format(index) for index in range(self.igm.count)]


class FieldConfig(ConfigModel):
    ra: float = Field(default=150.1163213, description="Right ascension of its centre, degrees.")
    dec: float = Field(default=2.200973097, description="Declination of its centre, degrees.")
    size: PositiveFloat = Field(default=0.85, description="The length of its side, degrees.")


class CutsConfig(ConfigModel):
    field: FieldConfig | None = Field(
        default_factory=FieldConfig,
        description="The square of sky to use; `null` for the whole catalogue.",
    )
    redshift_range: Range = Field(default=(0.02, 4.0), description="The redshifts to keep.")
    min_bands: PositiveInt = Field(
        default=5, description="Minimum number of measured bands for an SED fit."
    )


class SedsConfig(ConfigModel):
    library: Annotated[LibraryConfig, _load_by_name(LibraryConfig, "resources/libraries")] = Field(
        default="cosmos",
        validate_default=True,
        description="A name in `resources/libraries`, or the path of such a file.",
    )
    ebv: tuple[PositiveFloat, ...] = Field(
        default=(0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5),
        description="The values of E(B-V) to fit besides zero, mag.",
    )
    lyman_alpha_escape: float = Field(
        default=0.05, ge=0, le=1, description="Escape fraction of Lyman-alpha, before dust."
    )
    error_floor: NonNegativeFloat = Field(
        default=0.02, description="Fraction of each flux that is added to its error in quadrature."
    )
    magnitude_range: Range = Field(
        default=(17, 26),
        description="The fitted AB magnitudes to keep, in the survey's reference band.",
    )


class StampsConfig(ConfigModel):
    semi_major_axes: PositiveFloat = Field(
        default=15, description="A stamp's width, in semi-major axes."
    )
    size_range: Annotated[tuple[CutoutSize, CutoutSize], AfterValidator(_validate_range)] = Field(
        default=(16, 256), description="Minimum and maximum width, in survey pixels."
    )
    kron_radii: PositiveFloat = Field(
        default=2, description="The ACS aperture whose flux is scaled to the SED's, in Kron radii."
    )
    psf_fwhm: PositiveFloat = Field(default=0.095, description="FWHM of the ACS PSF, arcsec.")
    noise_correlation: float = Field(
        default=0.48, ge=0, le=0.5, description="Noise correlation between adjacent ACS pixels."
    )


class SourceColumnsConfig(ConfigModel):
    ra: Text = Field(default="ra", description="Its column of right ascension, degrees.")
    dec: Text = Field(default="dec", description="Its column of declination, degrees.")
    semi_major: Text = Field(
        default="a_image", description="Its column of semi-major axes, pixels."
    )
    cuts: tuple[Annotated[Text, AfterValidator(_validate_expression)], ...] = Field(
        default=("mu_class == 1", "clean == 1", "unique == 1"),
        description="The conditions that a source must satisfy.",
    )


class TileGridConfig(ConfigModel):
    ra: float = Field(
        default=150.14416, description="Right ascension of the tile grid's centre, degrees."
    )
    dec: float = Field(
        default=2.20963, description="Declination of the tile grid's centre, degrees."
    )
    spacing: PositiveFloat = Field(default=0.1666667, description="Degrees between tile centres.")
    columns: PositiveInt = Field(default=9, description="Number of tiles from east to west.")
    rows: PositiveInt = Field(default=9, description="Number of tiles from south to north.")
    first: int = Field(default=13, ge=0, description="The south-east tile's number.")
    row_step: PositiveInt = Field(default=12, description="Increment of the tile number per row.")


class MosaicConfig(ConfigModel):
    science: TilePattern = Field(
        default="acs/mosaic/acs_I_030mas_{tile}_sci.fits.gz",
        description="The tiles' images, gzipped or not.",
    )
    weight: TilePattern = Field(
        default="acs/mosaic/acs_I_030mas_{tile}_wht.fits.gz",
        description="Their inverse-variance maps.",
    )
    sources: Text = Field(
        default="acs/cosmos_acs_iphot_200709.tbl", description="The ACS source catalogue."
    )
    columns: SourceColumnsConfig = Field(
        default_factory=SourceColumnsConfig, description="How the source catalogue is read."
    )
    grid: TileGridConfig = Field(
        default_factory=TileGridConfig, description="The layout of the tiles on the sky."
    )


class GalsimConfig(ConfigModel):
    archive: str | None = Field(
        default="acs/COSMOS_25.2_training_sample.tar.gz",
        description="A tar file that holds the catalogues and images; `null` if they are plain "
        "files.",
    )
    catalogs: tuple[Text, ...] = Field(
        default=("COSMOS_25.2_training_sample/real_galaxy_catalog_25.2.fits",),
        min_length=1,
        description="Stamp catalogues, inside the archive if there is one. Their images are in "
        "the same directory.",
    )


class SizesConfig(ConfigModel):
    radius: PositiveFloat = Field(
        default=0.33, description="Median major-axis half-light radius at magnitude 24, arcsec."
    )
    slope: float = Field(default=-0.11, description="Slope of the radius, dex per magnitude.")
    scatter: NonNegativeFloat = Field(
        default=0.35, description="Standard deviation of the radius's natural logarithm."
    )


class BorrowingConfig(ConfigModel):
    max_noise: PositiveFloat = Field(
        default=0.3,
        description="Maximum noise from a donor, as a fraction of the reference band's background.",
    )
    sizes: SizesConfig = Field(
        default_factory=SizesConfig, description="The size-magnitude relation."
    )


class ApertureConfig(ConfigModel):
    multiplier: PositiveFloat = Field(
        default=1.0,
        description="The aperture's size in Kron radii, which are in units of the galaxy's "
        "ellipse axes.",
    )
    min_radius: float = Field(default=2.0, ge=1, description="Its minimum semi-axis, pixels.")


class DatasetConfig(ConfigModel):
    stamp_size: StampSize = Field(
        default=32, description="Pixels per side of the stamps that the networks see."
    )
    min_snr: NonNegativeFloat = Field(
        default=10,
        description="A galaxy is kept if its measured SNR exceeds this in any of `snr_bands`.",
    )
    snr_bands: tuple[Text, ...] = Field(
        default=("g", "i"), min_length=1, description="The bands that `min_snr` applies to."
    )
    paper_density: PositiveFloat = Field(
        default=55000, description="Galaxies per square degree in the `paper_depth` sample."
    )


class GalaxiesConfig(ConfigModel):
    """The mock survey of Zhou et al. 2022.

    After validation, `catalog`, `survey` and `seds.library` hold the content of their files.
    """

    catalog: Annotated[CatalogMap, _load_by_name(CatalogMap, "resources/catalogs")] = Field(
        default="cosmos2015",
        validate_default=True,
        description="`cosmos2015` (12 broad bands), `cosmos2015_full` (32 bands), `3dhst`, "
        "`zcosmos`, or the path of your own [column map](../docs/catalogs.md).",
    )
    survey: Annotated[SurveyConfig, _load_by_name(SurveyConfig, "resources/surveys")] = Field(
        default="csst",
        validate_default=True,
        description="A name in `resources/surveys`, or the path of such a file.",
    )
    morphology: Literal["mosaic", "galsim", "borrowed"] = Field(
        default="mosaic",
        description="`mosaic`: each galaxy's own image, from the tiles. `galsim`: its own "
        "GalSim-format stamp. `borrowed`: another galaxy's.",
    )
    networks: tuple[str, ...] = Field(
        default=("mlp", "cnn", "hybrid", "transfer", "flux_net", "stamp_net"),
        min_length=1,
        description="The networks to train and score.",
    )
    ideal: bool = Field(
        default=True, description="Also score the mock's limits, `ideal` and `ideal_optimal`."
    )
    shards: PositiveInt = Field(
        default=16,
        description="Jobs per stage for GalSim-format stamps. The mosaic has one per tile.",
    )
    match_radius: PositiveFloat = Field(
        default=0.5, description="Two positions within this many arcsec are one galaxy."
    )
    cuts: CutsConfig = Field(default_factory=CutsConfig, description="Cuts on the catalogue.")
    seds: SedsConfig = Field(default_factory=SedsConfig, description="The SED fits.")
    stamps: StampsConfig = Field(default_factory=StampsConfig, description="The ACS stamps.")
    mosaic: MosaicConfig = Field(default_factory=MosaicConfig, description="The ACS mosaic.")
    galsim: GalsimConfig = Field(
        default_factory=GalsimConfig, description="The GalSim-format stamps."
    )
    borrowing: BorrowingConfig = Field(
        default_factory=BorrowingConfig, description="The borrowed morphologies."
    )
    aperture: ApertureConfig = Field(
        default_factory=ApertureConfig, description="The Kron aperture of the measured fluxes."
    )
    dataset: DatasetConfig = Field(
        default_factory=DatasetConfig, description="The dataset that the networks train on."
    )

    @field_validator("networks")
    @classmethod
    def _check_networks(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        choices = list_networks("photometry", "stamps", target="redshift")
        if unknown_names := [name for name in names if name not in choices]:
            raise ValueError(f"must be among {', '.join(choices)}; got {unknown_names}")
        if len(set(names)) < len(names):
            raise ValueError(f"must not repeat a network; got {list(names)}")
        return names

    @field_validator("catalog")
    @classmethod
    def _check_catalog(cls, catalog: CatalogMap) -> CatalogMap:
        if (catalog.ebv is not None) != any(band.extinction for band in catalog.bands.values()):
            raise ValueError("a column map needs both 'ebv' and 'extinction's, or neither")
        for expression in filter(None, (*catalog.cuts, catalog.offset, catalog.ebv)):
            _validate_expression(expression)
        return catalog

    @model_validator(mode="after")
    def _check_sections_agree(self) -> Self:
        for band in self.dataset.snr_bands:
            self.survey.get_band_index(band)
        needs_positions = self.cuts.field is not None or self.morphology != "borrowed"
        if needs_positions and self.catalog.ra is None:
            raise ValueError(
                "the catalogue has no ra and dec; map them, or set galaxies.morphology to "
                "borrowed and galaxies.cuts.field to null"
            )
        return self

    @property
    def catalog_files(self) -> list[str]:
        """The names of the catalogue's files; each EAZY run has one per `EAZY_SUFFIXES`."""
        suffixes = EAZY_SUFFIXES if self.catalog.format == "eazy" else ("",)
        return [name + suffix for name in self.catalog.files for suffix in suffixes]

    @property
    def catalog_passband_files(self) -> list[str]:
        return [band.curve for band in self.catalog.bands.values()]

    @property
    def paper_depth_count(self) -> int:
        """The size of the `paper_depth` sample: the paper's density times the mock's area."""
        area = self.catalog.area
        if self.cuts.field is not None:
            area = min(area, self.cuts.field.size**2)
        return round(self.dataset.paper_density * area)
