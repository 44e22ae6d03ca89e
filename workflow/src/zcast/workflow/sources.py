"""Where each input file is: the user's own copy, a mirror, a simulation or a download."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from zcast.core.errors import InputError
from zcast.core.files import compute_sha256

DOWNLOAD_DIRECTORY = Path("resources/downloads")
USER_FILE_CREDIT = "The user's own file"


@dataclass(frozen=True)
class SourceRecord:
    """A row of resources/sources.tsv. An empty `sha256` means that no checksum is enforced."""

    name: str
    url: str
    sha256: str
    credit: str


@dataclass(frozen=True)
class SourceSize:
    """The column `bytes` of sources.tsv, where `~` marks an estimate.

    It is no part of `SourceRecord`, which is a setting of jobs, so that editing it reruns nothing.
    """

    byte_count: int
    is_estimate: bool


def _read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def read_source_table(path: Path) -> dict[str, SourceRecord]:
    """Return the rows of sources.tsv by name."""
    return {
        row["name"]: SourceRecord(row["name"], row["url"], row["sha256"], row["credit"])
        for row in _read_rows(path)
    }


def read_source_sizes(path: Path) -> dict[str, SourceSize]:
    """Return the sizes in sources.tsv by name, for the rows that have one."""
    return {
        row["name"]: SourceSize(int(size.removeprefix("~")), size.startswith("~"))
        for row in _read_rows(path)
        if (size := row.get("bytes"))
    }


def get_source_size(sizes: Mapping[str, SourceSize], name: str) -> SourceSize | None:
    """Return the size of one file. That of a row `directory/*` applies to each file in it."""
    return sizes.get(name) or sizes.get(f"{PurePosixPath(name).parent}/*")


def format_download_size(sizes: Sequence[SourceSize | None]) -> str:
    """Return text such as "3 files, about 1.7 GB". None stands for a file of unknown size."""
    listed_sizes = [size for size in sizes if size]
    text = f"{len(sizes)} file{'' if len(sizes) == 1 else 's'}"
    if not listed_sizes:
        return f"{text} of unknown size"
    byte_count = sum(size.byte_count for size in listed_sizes)
    unit, unit_bytes = ("GB", 1e9) if byte_count >= 1e9 else ("MB", 1e6)
    qualifier = "about " if any(size.is_estimate for size in listed_sizes) else ""
    text += f", {qualifier}{byte_count / unit_bytes:.1f} {unit}"
    if unknown_count := len(sizes) - len(listed_sizes):
        text += f" without the {unknown_count} of unknown size"
    return text


def verify_checksum(path: Path, expected_sha256: str) -> str:
    """Return a file's SHA-256, which must equal `expected_sha256` unless that is empty."""
    sha256 = compute_sha256(path)
    if expected_sha256 and sha256 != expected_sha256:
        raise InputError(
            f"{path}: its checksum differs from the one in sources.tsv (got {sha256}, expected "
            f"{expected_sha256}). Replace the file, delete it if it is a download, or name it "
            "under 'paths' in the config if it is your own version"
        )
    return sha256


class Sources:
    """Resolves the source names of one part of a run to paths, and records which are used.

    Parameters
    ----------
    table
        The rows of sources.tsv. A row named `directory/*` stands for every file in it.
    directory
        Where the listed files are: the downloads, a mirror, or the simulation's output.
    user_paths
        The config's `paths`: the user's own copy of a listed file or directory.
    is_simulated
        Whether `directory` holds simulated files, to which the checksums do not apply.
    """

    def __init__(
        self,
        table: Mapping[str, SourceRecord],
        directory: Path,
        user_paths: Mapping[str, str],
        *,
        is_simulated: bool = False,
    ) -> None:
        self.table = table
        self.directory = directory
        self.is_simulated = is_simulated
        self.used: dict[str, Path] = {}
        self._user_paths = {PurePosixPath(name): Path(path) for name, path in user_paths.items()}
        for name in self._user_paths:
            is_prefix = any(PurePosixPath(listed).is_relative_to(name) for listed in table)
            if not is_prefix and not self._find_row(str(name)):
                raise InputError(f"config: paths names '{name}', which is not in sources.tsv")

    def resolve_path(self, name: str) -> Path:
        """Return the path of a source and mark it as used. An unlisted name is itself a path."""
        default_path = self.directory / name if self._find_row(name) else Path(name)
        self.used[name] = (self._find_user_path(name) or default_path).expanduser()
        return self.used[name]

    def resolve_paths(self, names: Iterable[str]) -> list[Path]:
        """Apply `resolve_path` to each name."""
        return [self.resolve_path(name) for name in names]

    def add_companions(self, names: Iterable[str]) -> list[str]:
        """Return `names` and every listed file in the directory of a listed one of them."""
        requested = set(names)
        directories = {PurePosixPath(name).parent for name in requested & self.table.keys()}
        companions = {name for name in self.table if PurePosixPath(name).parent in directories}
        return sorted(requested | companions)

    def get_record(self, name: str) -> SourceRecord:
        """Return a source's record. The user's own and simulated files have no checksum."""
        row = self._find_row(name) or SourceRecord(name, "", "", USER_FILE_CREDIT)
        if self.is_simulated or self._find_user_path(name):
            return replace(row, sha256="")
        return row

    def list_records(self) -> list[SourceRecord]:
        """Return the records of the used sources, in the order of `used`."""
        return [self.get_record(name) for name in self.used]

    def list_simulated_paths(self) -> list[Path]:
        """Return the used paths, for the rule that simulates them all."""
        for name in self.used:
            if self._find_user_path(name) or not self._find_row(name):
                raise InputError(f"config: {name} is your own file; set simulate to null to use it")
        return list(self.used.values())

    def list_missing_downloads(self) -> list[str]:
        """Return the used, listed names that have no file in `DOWNLOAD_DIRECTORY`."""
        return [
            name
            for name in self.used
            if self._find_row(name) and not (DOWNLOAD_DIRECTORY / name).exists()
        ]

    def _find_row(self, name: str) -> SourceRecord | None:
        directory, _, file_name = name.rpartition("/")
        if row := self.table.get(f"{directory}/*"):
            return replace(row, name=name, url=row.url.replace("*", file_name))
        return self.table.get(name)

    def _find_user_path(self, name: str) -> Path | None:
        path = PurePosixPath(name)
        for prefix in (path, *path.parents):
            if prefix in self._user_paths:
                return self._user_paths[prefix] / path.relative_to(prefix)
        return None


def make_download_pattern(parts: Iterable[Sources]) -> str:
    """Return the wildcard constraint of the `download` rule: the names that are still missing.

    A finished download then matches no rule, so no change of code, environment or Snakemake's
    metadata can fetch it again. The jobs that read it still verify its checksum.
    """
    names = {name for sources in parts for name in sources.list_missing_downloads()}
    return "|".join(map(re.escape, sorted(names))) or "(?!)"


def collect_checksums(parts: Iterable[Sources]) -> dict[Path, str]:
    """Return the SHA-256 that each used file must have, for those that have one."""
    return {
        path: sha256
        for sources in parts
        for name, path in sources.used.items()
        if (sha256 := sources.get_record(name).sha256)
    }
