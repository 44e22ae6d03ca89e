"""Write one fold's dataset, for the class or the redshift."""

from pathlib import Path

from zcast.config.sections import SplitsConfig
from zcast.core.provenance import Provenance
from zcast.core.types import Target
from zcast.data.dataset import read_dataset, write_dataset
from zcast.surveys.stripe82.folds import make_fold


def main(
    dataset: Path,
    output: Path,
    *,
    target: Target,
    fold_offset: float,
    fractions: SplitsConfig,
    unlabelled_test: float,
    seed: int,
    provenance: Provenance,
) -> None:
    fold = make_fold(
        read_dataset(dataset),
        target,
        fold_offset=fold_offset,
        test=fractions.test,
        validation=fractions.validation,
        calibration=fractions.calibration,
        unlabelled_test=unlabelled_test,
        seed=seed,
    )
    write_dataset(output, fold, provenance)
