"""Atomic writes, file locks and checksums."""

import fcntl
import glob
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from zcast.core.errors import InputError, translate_read_errors

LOCK_NAME = ".lock"


def try_lock(descriptor: int, *, wait: bool = False) -> bool | None:
    """Take an exclusive `flock`, which the system releases when its holder exits.

    Return True if the lock was taken, False if another holder has it, and None on a file system
    without `flock`. With `wait`, block until the lock is free.
    """
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    except OSError:
        return None
    return True


@contextmanager
def translate_write_errors(path: Path | str) -> Iterator[None]:
    """Report an `OSError` from the block as an `InputError` that names `path`."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"{path}: cannot be written ({cause})") from error


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or directory, renamed to `path` if the block succeeds.

    A symbolic link is followed. An existing directory is replaced whole, so a directory that a
    user names is written through `core.outputs` instead.
    """
    target = path.resolve()
    prefix = f".partial-{target.name}-"
    with translate_write_errors(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_directories(target.parent, prefix)
        directory = Path(tempfile.mkdtemp(prefix=prefix, dir=target.parent))
        try:
            with (directory / f"{LOCK_NAME}-new").open("w") as lock:
                try_lock(lock.fileno())
                Path(lock.name).rename(directory / LOCK_NAME)  # visible only once it is held
                yield directory / target.name
                if target.is_dir():
                    target.replace(directory / f"old-{target.name}")
                (directory / target.name).replace(target)
        finally:
            shutil.rmtree(directory, ignore_errors=True)


def _remove_abandoned_directories(parent: Path, prefix: str) -> None:
    """Remove the temporary directories of killed writers of one path; a live one holds a lock."""
    for directory in parent.glob(f"{glob.escape(prefix)}*"):
        if re.fullmatch(r"\w+", directory.name.removeprefix(prefix)):
            with suppress(OSError), (directory / LOCK_NAME).open("r+") as lock:
                if try_lock(lock.fileno()):
                    shutil.rmtree(directory, ignore_errors=True)


def compute_sha256(path: Path) -> str:
    """Return the hexadecimal SHA-256 of a file's content."""
    with translate_read_errors(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
