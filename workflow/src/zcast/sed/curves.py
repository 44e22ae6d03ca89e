"""Functions of wavelength in two-column text files: passbands, templates, dust laws and the IGM."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zcast.core.errors import InputError, translate_read_errors
from zcast.core.files import write_atomically
from zcast.core.types import Array

MIN_LAST_WAVELENGTH = 1000.0  # angstrom; a curve that ends below this is in another unit


class Curve(NamedTuple):
    """`values` at each `wavelength`, which is in angstrom and ascending."""

    wavelength: Array
    values: Array


def read_curve(path: Path) -> Curve:
    """Read the first two columns of a text file, sorted by wavelength."""
    with translate_read_errors(path):
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        table = np.loadtxt(lines, usecols=(0, 1), ndmin=2)
    if len(table) < 2 or not np.isfinite(table).all():
        raise InputError(f"{path}: needs two columns of finite numbers, in at least two rows")
    if (last_wavelength := table[:, 0].max()) < MIN_LAST_WAVELENGTH:
        raise InputError(f"{path}: ends at wavelength {last_wavelength:g}; convert it to angstrom")
    return Curve(*table[np.argsort(table[:, 0], kind="stable")].T)


def read_curves(paths: Iterable[Path]) -> list[Curve]:
    return [read_curve(path) for path in paths]


def write_curve(path: Path, curve: Curve) -> None:
    with write_atomically(path) as temporary_path:
        np.savetxt(temporary_path, np.column_stack(curve), fmt="%.6g")
