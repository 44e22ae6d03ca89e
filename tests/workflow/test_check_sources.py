import hashlib

import pytest

from zcast.core.errors import InputError
from zcast.core.provenance import Provenance
from zcast.data.store import read_store
from zcast.workflow.sources import SourceRecord
from zcast.workflow.steps import check_sources


def test_checksums_are_recorded_and_enforced_where_listed(tmp_path):
    files = [tmp_path / "listed", tmp_path / "unlisted"]
    for path in files:
        path.write_text(path.name)
    checksums = [hashlib.sha256(path.name.encode()).hexdigest() for path in files]
    records = [SourceRecord("a", "", checksums[0], "Survey A"), SourceRecord("b", "", "", "B")]
    options = {"records": records, "provenance": Provenance(step="check_sources")}
    check_sources.main(files, tmp_path / "sources.h5", **options)
    columns = read_store(tmp_path / "sources.h5", "sources")
    assert {name: values.tolist() for name, values in columns.items()} == {
        "name": ["a", "b"],
        "credit": ["Survey A", "B"],
        "sha256": checksums,
    }
    files[0].write_text("damaged")
    with pytest.raises(InputError, match="listed: its checksum differs"):
        check_sources.main(files, tmp_path / "again.h5", **options)
    assert not (tmp_path / "again.h5").exists()
