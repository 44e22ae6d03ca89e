"""A model as one file: a ZIP archive of the files of its directory."""

import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from zcast.core.errors import InputError, translate_read_errors
from zcast.core.files import translate_write_errors, write_atomically
from zcast.core.outputs import FILE_PATTERNS

ARCHIVE_SUFFIX = ".zip"
ARCHIVE_COMMENT = b"zcast model"


def is_archive_path(path: Path) -> bool:
    return path.suffix == ARCHIVE_SUFFIX and not path.is_dir()


def validate_archive_path(path: Path, *, overwrite: bool) -> None:
    """Refuse an existing `path`, unless `overwrite` is set and it holds only a zcast model."""
    if not path.exists():
        return
    is_own = False
    if zipfile.is_zipfile(path):
        with translate_read_errors(path, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            is_own = archive.comment == ARCHIVE_COMMENT and all(
                re.fullmatch(FILE_PATTERNS["model"], name) for name in archive.namelist()
            )
    if not is_own:
        raise InputError(
            f"{path}: was not written by zcast, or was changed since; choose another name"
        )
    if not overwrite:
        raise InputError(f"{path}: exists; choose another name, or add `overwrite=True`")


@contextmanager
def write_archive(path: Path) -> Iterator[Path]:
    """Yield an empty directory, whose files replace the archive `path` if the block succeeds."""
    with translate_write_errors(path), tempfile.TemporaryDirectory() as directory:
        yield Path(directory)
        with (
            write_atomically(path) as temporary_path,
            zipfile.ZipFile(temporary_path, "w", zipfile.ZIP_DEFLATED) as archive,
        ):
            archive.comment = ARCHIVE_COMMENT
            for file in sorted(Path(directory).iterdir()):
                archive.write(file, file.name)


@contextmanager
def extract_archive(path: Path) -> Iterator[Path]:
    """Yield a temporary directory with the model's files. Other members are ignored."""
    with tempfile.TemporaryDirectory() as directory:
        with translate_read_errors(path, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            names = [n for n in archive.namelist() if re.fullmatch(FILE_PATTERNS["model"], n)]
            archive.extractall(directory, names)
        try:
            yield Path(directory)
        except InputError as error:
            raise InputError(str(error).replace(directory, str(path))) from error
