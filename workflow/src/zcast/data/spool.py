"""A temporary file of equal-sized arrays, for data that need not stay in memory."""

import os
import tempfile
import weakref

import numpy as np

from zcast.core.files import translate_write_errors
from zcast.core.types import Array


class RowSpool:
    """Rows of float32 with shape `row_shape`, in a nameless file that lives as long as this."""

    def __init__(self, row_shape: tuple[int, ...]) -> None:
        self.row_shape = row_shape
        self._row_count = 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append_rows(self, values: Array) -> Array:
        """Store `values`, shape (row_count, *row_shape), and return their row indices."""
        with translate_write_errors(tempfile.gettempdir()):
            self._file.write(values.astype(np.float32, copy=False).tobytes())
            self._file.flush()
        self._row_count += len(values)
        return np.arange(self._row_count - len(values), self._row_count)

    def read_rows(self, rows: Array) -> Array:
        """Return the rows with these indices, in any order."""
        values = np.empty((len(rows), *self.row_shape), np.float32)
        for row, buffer in zip(rows.tolist(), values, strict=True):
            os.preadv(self._file.fileno(), [buffer], row * buffer.nbytes)
        return values
