"""Give one shard of galaxies borrowed morphologies."""

from pathlib import Path

from zcast.config.galaxies import BorrowingConfig, StampsConfig, SurveyConfig
from zcast.core.provenance import Provenance
from zcast.sed.curves import read_curves
from zcast.surveys.csst.borrowing import borrow_morphologies, read_donors
from zcast.surveys.csst.camera import Camera
from zcast.surveys.csst.catalog import read_splits
from zcast.surveys.csst.morphology import StampExtractor, write_morphologies
from zcast.surveys.csst.seds import read_sed_fits


def main(
    seds: Path,
    splits: Path,
    donors: Path,
    passbands: list[Path],
    output: Path,
    *,
    shard: int,
    shard_count: int,
    survey: SurveyConfig,
    stamps: StampsConfig,
    borrowing: BorrowingConfig,
    seed: int,
    provenance: Provenance,
) -> None:
    results = borrow_morphologies(
        read_sed_fits(seds),
        read_splits(splits),
        read_donors(donors),
        StampExtractor(stamps, survey.pixel_scale),
        Camera.from_survey(survey, read_curves(passbands)),
        borrowing,
        reference_band=survey.reference_band,
        rows=slice(shard, None, shard_count),
        seed=seed,
    )
    write_morphologies(output, results, provenance)
