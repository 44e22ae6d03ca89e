"""Tables that consist of several files: directories, globs, lists and HATS catalogues.

Only names are listed here, and no table is opened, so the workflow's job graph can use it.
"""

import csv
import glob
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from zcast.core.errors import InputError, translate_read_errors
from zcast.core.types import PathLike

FITS_SUFFIXES = (".fits", ".fit", ".fts")
PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")
HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf")
IPAC_SUFFIXES = (".tbl", ".ipac")
VOTABLE_SUFFIXES = (".vot", ".votable", ".xml")
TEXT_SUFFIXES = (".csv", ".tsv", ".ecsv", ".txt", ".dat", ".cat")
TABLE_SUFFIXES = (
    FITS_SUFFIXES
    + PARQUET_SUFFIXES
    + HDF5_SUFFIXES
    + IPAC_SUFFIXES
    + VOTABLE_SUFFIXES
    + TEXT_SUFFIXES
)
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
IGNORED_PREFIXES = (".", "_", "README")

DATASET_DIRECTORY = "dataset"
HATS_PROPERTIES_NAMES = ("hats.properties", "properties")
HATS_COLLECTION_NAME = "collection.properties"
HATS_PARTITION_INFO_NAME = "partition_info.csv"
HATS_INDEX_COLUMN = "_healpix_29"
HATS_PIXEL_PATTERN = re.compile(r"Norder=(\d+)/Dir=\d+/Npix=(\d+)")


@dataclass(frozen=True)
class Partition:
    """One file. `pixel` is its HEALPix order and nested index, in a HATS catalogue."""

    path: Path
    pixel: tuple[int, int] | None = None


@dataclass(frozen=True)
class PartitionedTable:
    """The files of one table, in the order of its rows.

    `origin` names the table in messages. `directories` are those that were searched for files.
    """

    partitions: tuple[Partition, ...]
    origin: str
    directories: tuple[Path, ...] = ()
    hats_properties: dict[str, str] | None = None

    @property
    def paths(self) -> list[Path]:
        return [partition.path for partition in self.partitions]

    def select_shard(self, shard: int, shard_count: int) -> tuple[Partition, ...]:
        """Return one of `shard_count` consecutive runs of partitions, which may be empty."""
        count = len(self.partitions)
        return self.partitions[count * shard // shard_count : count * (shard + 1) // shard_count]


def get_format_suffix(path: Path) -> str:
    """Return the lower-case suffix of `path`, disregarding that of a compression format."""
    name = Path(path.name.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSION_SUFFIXES else name.suffix


def find_partitions(source: object) -> PartitionedTable | None:
    """Return the files of `source`, or None if it is a single file or a table in memory.

    `source` may be a directory, a HATS catalogue or collection, a glob, or a list of these and of
    files. A list keeps its order. Names are otherwise sorted, with numbers by their value.
    """
    if isinstance(source, str | os.PathLike):
        if not (Path(source).is_dir() or _is_glob(source)):
            return None
        source = [source]
    if not isinstance(source, list | tuple):
        return None
    if not source or not all(isinstance(item, str | os.PathLike) for item in source):
        raise InputError("a list of tables must hold one or more paths, directories or globs")
    if len(source) == 1 and _is_hats_directory(Path(source[0])):
        return _find_hats_partitions(Path(source[0]))

    paths = [path for item in source for path in _expand_item(item)]
    path, count = Counter(path.resolve() for path in paths).most_common(1)[0]
    if count > 1:
        raise InputError(f"{path}: is given {count} times; give each partition once")
    origin = os.fspath(source[0]) + (f" and {len(source) - 1} more" if len(source) > 1 else "")
    directories = tuple(Path(item) for item in source if Path(item).is_dir())
    return PartitionedTable(tuple(map(Partition, paths)), origin, directories)


def _is_glob(source: PathLike) -> bool:
    return bool(re.search(r"[*?[]", os.fspath(source))) and not Path(source).exists()


def _is_hats_directory(directory: Path) -> bool:
    names = (*HATS_PROPERTIES_NAMES, HATS_COLLECTION_NAME)
    return any((directory / name).is_file() for name in names)


def _make_sort_key(path: PathLike) -> list[str | int]:
    parts = re.split(r"([0-9]+)", os.fspath(path))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _expand_item(item: PathLike) -> list[Path]:
    path = Path(item)
    if _is_glob(item):
        matches = glob.glob(os.fspath(item), recursive=True)  # noqa: PTH207 (may be absolute)
        if not matches:
            raise InputError(f"{item}: matches no file")
        names = sorted(matches, key=_make_sort_key)
        return list(dict.fromkeys(path for name in names for path in _expand_item(name)))
    if _is_hats_directory(path):
        return _find_hats_partitions(path).paths
    if path.is_dir():
        return _list_table_files(path)
    if not path.exists():
        raise InputError(f"{path}: does not exist")
    return [path]


def _iter_table_files(directory: Path) -> Iterator[Path]:
    with translate_read_errors(directory):
        entries = list(directory.iterdir())
    for path in entries:
        if path.name.startswith(IGNORED_PREFIXES):
            continue
        if not path.is_dir():
            if get_format_suffix(path) in TABLE_SUFFIXES:
                yield path
        elif _is_hats_directory(path):
            raise InputError(f"{directory}: contains the HATS catalogue {path}; give that instead")
        else:
            yield from _iter_table_files(path)


def _list_table_files(directory: Path) -> list[Path]:
    paths = sorted(_iter_table_files(directory), key=_make_sort_key)
    if not paths:
        raise InputError(
            f"{directory}: has no file with the suffix of a table, such as .parquet or .csv; give "
            "its files as a glob"
        )
    return paths


def _read_properties(path: Path) -> dict[str, str]:
    with translate_read_errors(path):
        text = path.read_text(encoding="utf-8")
    return dict(re.findall(r"^[ \t]*(\w+)[ \t]*=[ \t]*(.*?)[ \t]*$", text, re.MULTILINE))


def _find_hats_partitions(directory: Path) -> PartitionedTable:
    """List a catalogue's pixels in order of `HATS_INDEX_COLUMN`; of a collection, the primary's."""
    if (directory / HATS_COLLECTION_NAME).is_file():
        name = _read_properties(directory / HATS_COLLECTION_NAME).get("hats_primary_table_url")
        if not name or not _is_hats_directory(directory / name) or (directory / name) == directory:
            raise InputError(f"{directory}: lacks its primary catalogue {name}")
        return _find_hats_partitions(directory / name)
    candidates = (directory / name for name in HATS_PROPERTIES_NAMES)
    properties = _read_properties(next(filter(Path.is_file, candidates)))
    if (kind := properties.get("dataproduct_type")) not in ("object", "source"):
        raise InputError(f"{directory}: is a HATS catalogue of type {kind}; give one of objects")
    partitions = [
        Partition(path, (int(match[1]), int(match[2])))
        for path in _list_table_files(directory / DATASET_DIRECTORY)
        if (match := HATS_PIXEL_PATTERN.match(str(path.relative_to(directory / DATASET_DIRECTORY))))
    ]
    partitions = _select_listed_pixels(directory, partitions)
    if not partitions:
        raise InputError(f"{directory}: has no file {DATASET_DIRECTORY}/Norder=*/Dir=*/Npix=*")
    partitions.sort(key=lambda p: p.pixel[1] * 4 ** (29 - p.pixel[0]) if p.pixel else 0)
    directories = (directory / DATASET_DIRECTORY,)
    return PartitionedTable(tuple(partitions), str(directory), directories, properties)


def _select_listed_pixels(directory: Path, partitions: Sequence[Partition]) -> list[Partition]:
    """Keep the pixels of partition_info.csv, if there is one, and refuse an incomplete copy."""
    path = directory / HATS_PARTITION_INFO_NAME
    if not path.is_file():
        return list(partitions)
    with translate_read_errors(path, KeyError), path.open(encoding="utf-8") as file:
        listed = {(int(row["Norder"]), int(row["Npix"])) for row in csv.DictReader(file)}
    if missing := sorted(listed - {partition.pixel for partition in partitions}):
        raise InputError(
            f"{directory}: lacks {len(missing)} of its {len(listed)} partitions, such as Norder="
            f"{missing[0][0]}, Npix={missing[0][1]}; complete the copy, or give the files as a glob"
        )
    return [partition for partition in partitions if partition.pixel in listed]
