"""Read the Stripe 82 sources into one labelled, dereddened set of light curves."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.core.types import DataKind
from zcast.data.dataset import write_dataset
from zcast.surveys.stripe82.sample import build_sample


def main(
    files: list[Path],
    output: Path,
    *,
    keys: list[str],
    data_kind: DataKind,
    seed: int,
    provenance: Provenance,
) -> None:
    """`keys` gives the `quasars.files` key of each of `files`."""
    paths = dict(zip(keys, files, strict=True))
    write_dataset(output, build_sample(paths, data_kind=data_kind, seed=seed), provenance)
