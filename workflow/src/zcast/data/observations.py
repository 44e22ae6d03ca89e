"""What a survey measures of each object: photometry, stamps and light curves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from zcast.core.records import Records, make_ragged_array
from zcast.core.types import Array
from zcast.data.spool import RowSpool

UNDECLARED_UNIT = "undeclared"  # fluxes that came without a unit, and were not converted
LIGHT_CURVE_FIELDS = ("mjd", "band", "mag", "mag_err")
MAX_BLOCK_VALUES = 2**22  # pixel values that are loaded at once


@dataclass(frozen=True, eq=False)
class Photometry(Records):
    """Fluxes and their 1-sigma errors, shape (object_count, band_count), in `unit`.

    Both are NaN where a band was not observed. A zero or negative flux is a measurement.
    """

    flux: Array
    flux_err: Array
    bands: tuple[str, ...]
    unit: str = "uJy"

    def __post_init__(self) -> None:
        expected_shape = (self.flux.shape[0], len(self.bands))
        if not self.flux.shape == self.flux_err.shape == expected_shape:
            raise ValueError(
                f"flux and flux_err must have shape {expected_shape}; "
                f"got {self.flux.shape} and {self.flux_err.shape}"
            )


@dataclass(frozen=True, eq=False)
class Stamps(Records):
    """Sky-subtracted cut-outs, shape (object_count, size, size, band_count); NaN is no data."""

    pixels: Array
    bands: tuple[str, ...]
    unit: str = ""

    def __post_init__(self) -> None:
        if self.pixels.shape[1:] != (self.size, self.size, len(self.bands)):
            raise ValueError(
                f"pixels must have shape (object_count, size, size, {len(self.bands)}); "
                f"got {self.pixels.shape}"
            )

    @property
    def size(self) -> int:
        return int(self.pixels.shape[1])

    def load_pixels(self) -> "Stamps":
        """Return the stamps in memory, as these already are."""
        return self


@dataclass(frozen=True, eq=False)
class SpooledStamps(Records):
    """`Stamps` whose pixels are in `spool`. Selecting rows reads nothing; `pixels` reads all."""

    spool_rows: Array
    spool: RowSpool
    bands: tuple[str, ...]
    unit: str = ""

    @property
    def size(self) -> int:
        return self.spool.row_shape[0]

    @property
    def pixels(self) -> Array:
        return self.spool.read_rows(self.spool_rows)

    def load_pixels(self) -> Stamps:
        return Stamps(self.pixels, self.bands, self.unit)


@dataclass(frozen=True, eq=False)
class LightCurve(Records):
    """One object's points, one per row: MJD in days, a band index, and AB magnitudes."""

    mjd: Array
    band: Array
    mag: Array
    mag_err: Array


@dataclass(frozen=True, eq=False)
class LightCurvePoints(LightCurve):
    """The points of several objects, with the index of each point's object."""

    object_index: Array


@dataclass(frozen=True, eq=False)
class LightCurves(Records):
    """One row per object. Each field is a ragged array of that field of a `LightCurve`.

    Points are in order of time, `band` indexes `bands`, and an object may have no points.
    """

    mjd: Array
    band: Array
    mag: Array
    mag_err: Array
    bands: tuple[str, ...]

    @classmethod
    def from_curves(cls, curves: Sequence[LightCurve], bands: Sequence[str]) -> Self:
        columns = {
            name: make_ragged_array([getattr(curve, name) for curve in curves])
            for name in LIGHT_CURVE_FIELDS
        }
        return cls(**columns, bands=tuple(bands))

    @property
    def point_counts(self) -> Array:
        return np.fromiter(map(len, self.mjd), int, len(self.mjd))

    def get_curve(self, row: int) -> LightCurve:
        return LightCurve(self.mjd[row], self.band[row], self.mag[row], self.mag_err[row])

    def flatten_points(self) -> LightCurvePoints:
        """Return every point of every object. There must be at least one object."""
        columns = {name: np.concatenate(list(getattr(self, name))) for name in LIGHT_CURVE_FIELDS}
        object_index = np.repeat(np.arange(self.row_count), self.point_counts)
        return LightCurvePoints(**columns, object_index=object_index)


@dataclass(frozen=True, eq=False, kw_only=True)
class Observations(Records):
    """Objects without labels: all that a model may see, with ids and positions to pass through.

    `has_ids` is False where the input had no id column, so that `ids` are row numbers from 0.
    `ra` and `dec` are in degrees, or sexagesimal text.
    """

    ids: Array
    has_ids: bool = True
    ra: Array | None = None
    dec: Array | None = None
    photometry: Photometry | None = None
    stamps: Stamps | SpooledStamps | None = None
    light_curves: LightCurves | None = None

    def iter_loaded_blocks(self) -> Iterator[Self]:
        """Yield the objects in order, with a bounded number of pixels in memory."""
        if self.stamps is None:
            yield self
            return
        block_size = max(MAX_BLOCK_VALUES // (self.stamps.size**2 * len(self.stamps.bands)), 1)
        for block in self.iter_blocks(block_size):
            yield replace(block, stamps=block.stamps and block.stamps.load_pixels())
