"""The survey that the mock imitates, reduced to its gain, noise and PSF per band."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from zcast.config.galaxies import SurveyConfig
from zcast.core.types import Array, JsonObject
from zcast.core.units import convert_to_flux
from zcast.data.dataset import DatasetMetadata
from zcast.sed.curves import Curve

# Per second, square metre and unit of ln(wavelength).
PHOTONS_PER_MICROJANSKY = 1e-32 / 6.62607015e-34
R80_PER_SIGMA = np.sqrt(-2 * np.log(0.2))


@dataclass(frozen=True, eq=False)
class Camera:
    """Arrays have one value per band."""

    bands: tuple[str, ...]
    gain: Array  # electrons per microjansky, over all exposures
    background: Array  # noise in electrons per pixel
    flux_limit: Array  # 5 sigma for a point source, microjansky
    pixel_scale: float  # arcsec
    psf_sigma: float  # arcsec

    @classmethod
    def from_survey(cls, survey: SurveyConfig, passbands: Sequence[Curve]) -> Self:
        """Derive the camera from a survey and the total throughput curve of each of its bands."""
        bands = survey.bands.values()
        exposure_count = np.array([band.exposures for band in bands])
        sky_rate = np.array([band.sky for band in bands])
        seconds = exposure_count * survey.exposure_time
        area = np.pi * survey.diameter**2 / 4
        throughput = np.array(
            [np.trapezoid(curve.values, np.log(curve.wavelength)) for curve in passbands]
        )
        read_variance = exposure_count * survey.read_noise**2
        return cls(
            bands=tuple(survey.bands),
            gain=PHOTONS_PER_MICROJANSKY * area * seconds * throughput,
            background=np.sqrt((sky_rate + survey.dark_current) * seconds + read_variance),
            flux_limit=convert_to_flux([band.limit for band in bands]),
            pixel_scale=survey.pixel_scale,
            psf_sigma=float(survey.psf_r80 / R80_PER_SIGMA),
        )

    @classmethod
    def from_json(cls, values: JsonObject) -> Self:
        """Invert `to_json`, ignoring any other keys."""
        return cls(
            bands=tuple(values["bands"]),
            gain=np.array(values["gain"]),
            background=np.array(values["background"]),
            flux_limit=np.array(values["flux_limit"]),
            pixel_scale=values["pixel_scale"],
            psf_sigma=values["psf_sigma"],
        )

    @classmethod
    def from_dataset(cls, metadata: DatasetMetadata) -> Self:
        """Return the camera that observed a mock dataset."""
        return cls.from_json(metadata.model_dump())

    def to_json(self) -> JsonObject:
        return {name: np.asarray(value).tolist() for name, value in asdict(self).items()}
