"""List the unlabelled objects that were selected as quasars, most probable first."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.pdf.catalog_file import write_catalog
from zcast.pdf.predictions import read_predictions
from zcast.surveys.stripe82.candidates import list_candidates
from zcast.surveys.stripe82.provider_files import read_id_list


def main(
    dataset: Path,
    classes: Path,
    redshifts: Path,
    dr14_quasars: Path,
    output: Path,
    *,
    provenance: Provenance,
) -> None:
    candidates = list_candidates(
        read_dataset(dataset, parts=()),
        read_predictions(classes),
        read_predictions(redshifts),
        read_id_list(dr14_quasars),
    )
    write_catalog(output, candidates, provenance, {"ra": "deg", "dec": "deg"})
