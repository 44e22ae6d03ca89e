import hashlib
import re
from pathlib import Path

import pytest

from zcast.config.base import WORKFLOW_ROOT
from zcast.core.errors import InputError
from zcast.workflow.sources import (
    DOWNLOAD_DIRECTORY,
    Sources,
    collect_checksums,
    make_download_pattern,
    read_source_table,
    verify_checksum,
)

TABLE = read_source_table(WORKFLOW_ROOT / "resources/sources.tsv")


def test_user_paths_replace_downloads_without_checksums():
    user_paths = {"acs/mosaic": "/tiles", "filters/csst/g.fil": "my g.txt"}
    sources = Sources(TABLE, Path("mirror"), user_paths)
    assert sources.resolve_path("acs/mosaic/a.fits") == Path("/tiles/a.fits")
    assert sources.resolve_path("filters/csst/g.fil") == Path("my g.txt")
    assert sources.resolve_path("filters/csst/r.fil") == Path("mirror/filters/csst/r.fil")
    assert sources.resolve_path("data/mine.csv") == Path("data/mine.csv")
    assert [bool(record.sha256) for record in sources.list_records()] == [False, False, True, False]
    assert collect_checksums([sources]) == {
        Path("mirror/filters/csst/r.fil"): TABLE["filters/csst/r.fil"].sha256
    }
    with pytest.raises(InputError, match="your own file"):
        sources.list_simulated_paths()


def test_unlisted_user_path_is_refused():
    with pytest.raises(InputError, match="filter/csst"):
        Sources(TABLE, Path(), {"filter/csst": "x"})


def test_simulated_files_have_no_checksum():
    sources = Sources(TABLE, Path("simulated"), {}, is_simulated=True)
    path = sources.resolve_path("filters/csst/g.fil")
    assert sources.list_simulated_paths() == [path]
    assert collect_checksums([sources]) == {}


def test_wildcard_row_expands_its_url():
    record = Sources(TABLE, Path(), {}).get_record("acs/mosaic/a.fits")
    assert record.name == "acs/mosaic/a.fits"
    assert record.url.endswith("/tiles/a.fits")


def test_companions_share_a_listed_directory():
    names = Sources(TABLE, Path(), {}).add_companions(["filters/csst/g.fil", "mine/a.fits"])
    assert {"filters/csst/r.fil", "mine/a.fits"} < set(names)
    assert {Path(name).parent for name in names} == {Path("filters/csst"), Path("mine")}


def test_download_pattern_matches_only_missing_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sources = Sources(TABLE, DOWNLOAD_DIRECTORY, {})
    names = ["filters/csst/g.fil", "filters/csst/r.fil", "unlisted.csv"]
    paths = sources.resolve_paths(names)
    paths[0].parent.mkdir(parents=True)
    for finished_count, expected in enumerate([names[:2], names[1:2], []]):
        for path in paths[:finished_count]:
            path.touch()
        pattern = make_download_pattern([sources])
        assert [name for name in ["", *names] if re.fullmatch(pattern, name)] == expected


def test_checksum_mismatch_names_the_file(tmp_path):
    path = tmp_path / "curve.txt"
    path.write_bytes(b"curve")
    expected = hashlib.sha256(b"curve").hexdigest()
    assert verify_checksum(path, "") == verify_checksum(path, expected) == expected
    with pytest.raises(InputError, match=r"curve\.txt: its checksum differs"):
        verify_checksum(path, "0" * 64)
