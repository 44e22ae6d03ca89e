"""The exception for faults in a user's input, and context managers that add the file's name."""

import re
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

READ_ERRORS = (OSError, EOFError, ValueError, zlib.error, tarfile.TarError)
KEYWORD_PATTERN = re.compile(r"`([a-z_]+)=(True)?`")


class InputError(ValueError):
    """Invalid input or settings. The message names the file, the cause and the fix.

    A message refers to an API keyword as `` `columns=` `` or `` `overwrite=True` ``, backticks
    included. Each interface rewrites that to its own spelling with `rename_keywords`.
    """


def rename_keywords(message: str, prefix: str, separator: str) -> str:
    """Rewrite each API keyword in `message` as `prefix` and its words joined by `separator`.

    >>> rename_keywords("pass `light_curves=` or `overwrite=True`", "--", "-")
    'pass --light-curves or --overwrite'
    """
    return KEYWORD_PATTERN.sub(lambda match: prefix + match[1].replace("_", separator), message)


@contextmanager
def prefix_input_errors(origin: Path | str) -> Iterator[None]:
    """Start the message of any `InputError` from the block with `origin`, once."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{origin}: "):
            raise
        raise InputError(f"{origin}: {error}") from error


@contextmanager
def translate_read_errors(origin: Path | str, *error_types: type[Exception]) -> Iterator[None]:
    """Report a library's failure to read or parse `origin` as an `InputError`.

    Wrap only the library call: a bug in any other code of the block would be blamed on the file.
    `error_types` are further exceptions that this library raises for a damaged file.
    """
    read_errors: tuple[type[Exception], ...] = (*READ_ERRORS, *error_types)
    with prefix_input_errors(origin):
        try:
            yield
        except InputError:
            raise
        except read_errors as error:
            raise InputError(f"cannot be read ({error})") from error
