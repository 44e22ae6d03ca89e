"""Light curves in the three layouts of the Stripe 82 archives (docs/quasars.md)."""

import logging
import re
import tarfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from zcast.core.errors import InputError, prefix_input_errors, translate_read_errors
from zcast.data.observations import LightCurve
from zcast.readers.light_curves import clean_light_curve
from zcast.readers.text_tables import read_first_lines

logger = logging.getLogger(__name__)

SDSS_BANDS = ("u", "g", "r", "i", "z")
VISIT_COLUMN_COUNT = 17  # a position, and MJD, magnitude and error for each band

type Parser = Callable[[Sequence[str]], LightCurve]


def is_stripe82_archive(path: Path) -> bool:
    """Return whether `path` is named as a tar file, or is a directory of Stripe 82's files.

    A file named `<id>.dat` that starts with a header is an ordinary table.
    """
    if not path.is_dir():
        return not {".tar", ".tgz"}.isdisjoint(path.suffixes)
    for member in path.rglob("*[0-9]*"):
        if re.fullmatch(r"LC_\d+\.dat|\d+", member.name) and member.is_file():
            return True
        if re.fullmatch(r"\d+\.dat", member.name):
            return not any(re.search("(?i)mag|flux", line) for line in read_first_lines(member))
    return False


def read_stripe82_archive(path: Path) -> dict[int, LightCurve]:
    """Return cleaned curves by id, from a tar file or the directory that it unpacks to.

    Each file's name gives its id and its layout. Band indices refer to `SDSS_BANDS`, and Galactic
    extinction is not removed.
    """
    parsers: dict[str, Parser] = {
        r"LC_(\d+)\.dat": _parse_points,  # Ivezic et al. 2007
        r"(\d+)": partial(_parse_visits, measurements=slice(0, 15)),  # MacLeod et al. 2012
        r"(\d+)\.dat": partial(_parse_visits, measurements=slice(2, 17)),  # Sesar et al. 2010
    }
    curves = {}
    counts = Counter[str]()
    with prefix_input_errors(path):
        for member_name, content in _iter_members(path):
            for pattern, parse in parsers.items():
                if match := re.fullmatch(pattern, PurePosixPath(member_name).name):
                    with translate_read_errors(member_name):
                        curve = parse(content.decode().splitlines())
                    curves[int(match[1])] = clean_light_curve(curve, counts)
        if not curves:
            raise InputError(
                "has no light curve named as in Stripe 82: <id>, <id>.dat or LC_<id>.dat"
            )
    logger.info("%s: %d light curves; points: %s", path.name, len(curves), dict(counts))
    return curves


def _iter_members(archive: Path) -> Iterator[tuple[str, bytes]]:
    """Yield each file's name and content. A tar file is read as a stream."""
    with translate_read_errors(archive):
        if archive.is_dir():
            for path in archive.rglob("*[0-9]*"):
                if path.is_file() and path.suffix in ("", ".dat"):
                    yield path.name, path.read_bytes()
            return
        with tarfile.open(archive, "r|*") as members:
            for member in members:
                if member.isfile() and (file := members.extractfile(member)):
                    yield member.name, file.read()


def _parse_visits(lines: Sequence[str], measurements: slice) -> LightCurve:
    """Parse one row per visit, whose columns `measurements` hold `MJD mag err` for each band."""
    rows = [line.split() for line in lines if line.strip()]
    visits = np.array(rows, float).reshape(-1, VISIT_COLUMN_COUNT)
    mjd, mag, mag_err = visits[:, measurements].reshape(-1, 3).T
    return LightCurve(mjd, np.arange(len(mjd)) % len(SDSS_BANDS), mag, mag_err)


def _parse_points(lines: Sequence[str]) -> LightCurve:
    """Parse rows of `MJD band mag err`.

    Points commented out with '#' are read too, so that `clean_light_curve` alone decides.
    """
    rows = [line.lstrip("#").split() for line in lines if re.match(r"#?\s*-?\d", line)]
    numbers = [(time, value, error) for time, _, value, error in rows]
    mjd, mag, mag_err = np.array(numbers, float).reshape(-1, 3).T
    band = np.array([SDSS_BANDS.index(row[1]) for row in rows], int)
    return LightCurve(mjd, band, mag, mag_err)
