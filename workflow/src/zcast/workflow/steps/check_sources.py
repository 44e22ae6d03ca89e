"""Verify the checksum of each source file of one part of the run, and record it for the report."""

from pathlib import Path

import numpy as np

from zcast.core.provenance import Provenance
from zcast.data.store import write_store
from zcast.workflow.sources import SourceRecord, verify_checksum


def main(
    files: list[Path], output: Path, *, records: list[SourceRecord], provenance: Provenance
) -> None:
    checksums = [
        verify_checksum(path, record.sha256) for path, record in zip(files, records, strict=True)
    ]
    columns = {
        "name": np.array([record.name for record in records]),
        "credit": np.array([record.credit for record in records]),
        "sha256": np.array(checksums),
    }
    write_store(output, "sources", columns, provenance)
