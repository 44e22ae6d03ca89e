"""Output directories that users name, in which zcast replaces only the files that it wrote."""

import json
import mmap
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from zcast.core.errors import InputError, translate_read_errors
from zcast.core.files import LOCK_NAME, compute_sha256, translate_write_errors, try_lock

type OutputKind = Literal["model", "predictions", "evaluation", "comparison"]

MANIFEST = ".zcast-manifest.json"
WORK_DIRECTORY = ".zcast-partial"
EVALUATION_DIRECTORY = "evaluation"
PARTITION_INDEX_NAME = "partitions.json"
PARTITION_RECORD_NAME = "partition.json"  # marks a finished partition among the checkpoints
PARTITION_STEM_PATTERN = r"(part-\d{6,}|Norder=\d+/Dir=\d+/Npix=\d+(/part-\d{6,})?)"
SUBDIRECTORIES = ("products", "dataset", "pdfs")
# Hashing gridded PDFs would take up to a fifth of a prediction's time.
MAX_HASHED_PDF_BYTES = 2**20
# The paths, relative to its directory, that each kind of output can hold.
FILE_PATTERNS: dict[OutputKind, str] = {
    "model": r"model\.json|(weights|history|seen)\.h5|metrics\.csv(\.json)?",
    "predictions": r"catalog\.parquet|catalog\.(fits|csv)(\.json)?|pdfs\.hdf5"
    r"|partitions\.json|(hats\.)?properties|partition_info\.csv|dataset/_common_metadata"
    rf"|dataset/{PARTITION_STEM_PATTERN}\.parquet|pdfs/{PARTITION_STEM_PATTERN}\.hdf5",
    "evaluation": r"(metrics|predictions|pit|reliability|quartiles|precision"
    r"|products/(tomography|nz|odds))\.(png|pdf|csv(\.json)?)",
    "comparison": r"comparison\.csv(\.json)?",
}
# Readers open these first, so each is removed first and added last.
ENTRY_FILES = ("model.json", "catalog.parquet", PARTITION_INDEX_NAME, "hats.properties")
PROVENANCE_PATTERN = re.compile(rb'"versions":\s*{\s*"zcast"')


@contextmanager
def write_output_directory(
    path: Path, kind: OutputKind, *, overwrite: bool, inputs: Collection[Path] = ()
) -> Iterator[Path]:
    """Yield an empty directory, whose files move into `path` if the block succeeds.

    `path` may be missing, empty, or with `overwrite` an earlier output of the same `kind`. Any
    other file in it, one of `inputs` included, is neither changed nor removed. While the block
    runs, a second writer of `path` is refused.
    """
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: exists and is not a directory; choose another name")
    with translate_write_errors(path), _lock_directory(path) as work_directory:
        _validate_directory(path, kind, overwrite, inputs)
        staging_directory = work_directory / "staged"
        staging_directory.mkdir()
        yield staging_directory
        _replace_files(staging_directory, path, kind)
        shutil.rmtree(get_checkpoint_directory(staging_directory), ignore_errors=True)


def get_checkpoint_directory(staging_directory: Path) -> Path:
    """Return a directory whose files outlive a failed block, for the next writer to resume from."""
    return staging_directory.with_name("checkpoints")


@contextmanager
def _lock_directory(path: Path) -> Iterator[Path]:
    """Yield the locked work directory, which lies inside `path` and so on its file system."""
    directory = path.resolve()
    is_new = not directory.exists()
    work_directory = directory / WORK_DIRECTORY
    work_directory.mkdir(parents=True, exist_ok=True)
    with (work_directory / LOCK_NAME).open("w") as lock:
        # A lock file without links was removed by a writer that has only just finished.
        if try_lock(lock.fileno()) is False or os.fstat(lock.fileno()).st_nlink == 0:
            raise InputError(f"{path}: another zcast command is writing to it")
        shutil.rmtree(work_directory / "staged", ignore_errors=True)
        try:
            yield work_directory
        finally:
            shutil.rmtree(work_directory / "staged", ignore_errors=True)
            if not any(any(work_directory.rglob(n)) for n in ("*.h5", PARTITION_RECORD_NAME)):
                shutil.rmtree(work_directory, ignore_errors=True)
            if is_new:
                with suppress(OSError):
                    directory.rmdir()


def _list_files(directory: Path, kind: OutputKind) -> list[str]:
    """Return the relative paths in `directory` that an output of this `kind` could have."""
    paths = (
        *directory.glob("*"),
        *(p for n in SUBDIRECTORIES for p in directory.glob(f"{n}/**/*")),
    )
    names = (str(path.relative_to(directory)) for path in paths)
    return sorted(name for name in names if re.fullmatch(FILE_PATTERNS[kind], name))


def _find_own_files(directory: Path, kind: OutputKind) -> list[str]:
    """Return the files that zcast wrote to `directory` as a `kind`, and that nobody has changed.

    A directory from a rule of the workflow, or from 0.3.0, has no manifest. Its files are
    recognised by their provenance.
    """
    names = [name for name in _list_files(directory, kind) if (directory / name).is_file()]
    if not (directory / MANIFEST).exists():
        return [name for name in names if _has_provenance(directory / name)]
    with translate_read_errors(directory / MANIFEST, KeyError):
        checksums = json.loads((directory / MANIFEST).read_bytes()).get(kind, {})
    return [name for name in names if checksums.get(name) in _iter_signatures(directory / name)]


def _iter_signatures(path: Path) -> Iterator[str]:
    """Yield the values by which a manifest recognises a file, starting with the one to record."""
    status = path.stat()
    if path.suffix == ".hdf5" and status.st_size > MAX_HASHED_PDF_BYTES:
        yield f"{status.st_size} bytes, modified at {status.st_mtime_ns} ns"
    yield compute_sha256(path)


def _has_provenance(path: Path) -> bool:
    for candidate in (path.with_name(f"{path.name}.json"), path):
        if candidate.is_file() and candidate.stat().st_size:
            with (
                candidate.open("rb") as file,
                mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as m,
            ):
                if PROVENANCE_PATTERN.search(m):
                    return True
    return False


def _validate_directory(
    path: Path, kind: OutputKind, overwrite: bool, inputs: Collection[Path]
) -> None:
    own_files = _find_own_files(path, kind)
    if foreign_files := sorted(set(_list_files(path, kind)) - set(own_files)):
        raise InputError(
            f"{path / foreign_files[0]}: was not written by zcast, or was changed since; move it, "
            "or choose another output directory"
        )
    if not own_files and {entry.name for entry in path.iterdir()} - {WORK_DIRECTORY, MANIFEST}:
        raise InputError(f"{path}: is neither empty nor an earlier output; choose another name")
    if own_files and not overwrite:
        raise InputError(f"{path}: exists; choose another name, or add `overwrite=True`")
    input_paths = {input_path.resolve() for input_path in inputs}
    for name in own_files:
        if (path / name).resolve() in input_paths:
            raise InputError(f"{path / name}: is an input, so choose another output directory")


def _remove_own_files(directory: Path, kind: OutputKind, names: list[str]) -> None:
    for name in sorted(names, key=lambda name: name not in ENTRY_FILES):
        (directory / name).unlink()
    (directory / MANIFEST).unlink(missing_ok=True)
    parents = {parent for name in names for parent in Path(name).parents[:-1]}
    for parent in sorted(parents, reverse=True):  # each directory after those inside it
        with suppress(OSError):
            (directory / parent).rmdir()


def _replace_files(staging_directory: Path, path: Path, kind: OutputKind) -> None:
    """Remove the earlier output before adding the new, so that the two are never mixed."""
    staged_paths = (file for file in staging_directory.rglob("*") if file.is_file())
    checksums = {
        str(f.relative_to(staging_directory)): next(_iter_signatures(f)) for f in staged_paths
    }
    own_files = _find_own_files(path, kind)
    if conflicts := [n for n in checksums if n not in own_files and os.path.lexists(path / n)]:
        fallback = Path(tempfile.mkdtemp(prefix="new-", dir=path))
        staging_directory.replace(fallback)
        raise InputError(
            f"{path / conflicts[0]}: was saved while zcast ran, so the results are in {fallback}"
        )
    _remove_own_files(path, kind, own_files)
    evaluation = path / EVALUATION_DIRECTORY
    if kind == "predictions" and evaluation.is_dir():  # it scores the predictions just removed
        _remove_own_files(evaluation, "evaluation", _find_own_files(evaluation, "evaluation"))
        with suppress(OSError):
            evaluation.rmdir()
    (path / MANIFEST).write_text(json.dumps({kind: checksums}, indent=2), encoding="utf-8")
    for name in sorted(checksums, key=lambda name: name in ENTRY_FILES):
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (staging_directory / name).replace(path / name)
