"""Observe one shard of morphologies in every band of the survey."""

from pathlib import Path

from zcast.config.galaxies import SurveyConfig
from zcast.core.provenance import Provenance
from zcast.sed.curves import read_curves
from zcast.surveys.csst.camera import Camera
from zcast.surveys.csst.morphology import read_morphologies
from zcast.surveys.csst.observing import observe_galaxies, write_observed_stamps
from zcast.surveys.csst.seds import read_sed_fits


def main(
    morphologies: Path,
    seds: Path,
    passbands: list[Path],
    output: Path,
    *,
    survey: SurveyConfig,
    seed: int,
    provenance: Provenance,
) -> None:
    camera = Camera.from_survey(survey, read_curves(passbands))
    stamps = observe_galaxies(
        read_morphologies(morphologies), read_sed_fits(seds), camera, seed=seed
    )
    write_observed_stamps(output, stamps, camera, provenance)
