"""Files of stamps of differing sizes, each with a row of scalars, streamed one at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zcast.core.provenance import Provenance
from zcast.core.types import Array
from zcast.data import store

PIXELS_NAME = "ragged/pixels"
SHAPES_NAME = "ragged/shape"


@dataclass(frozen=True, eq=False)
class Stamp:
    """The base of what these files hold. Each further field is a scalar, stored under its name."""

    image: Array


def write_stamps(
    path: Path,
    kind: str,
    stamps: Iterable[Stamp],
    provenance: Provenance,
    metadata: store.Metadata = None,
) -> int:
    """Write `stamps`, which share one class, with their pixels in float32; return their number."""
    scalars: dict[str, list[float]] = {}
    shapes = []
    with store.create_store(path, kind, provenance, metadata) as file:
        pixels = file.create_dataset(PIXELS_NAME, (0,), "f4", maxshape=(None,), chunks=(2**16,))
        stop = 0
        for stamp in stamps:
            start = stop
            stop += stamp.image.size
            pixels.resize((stop,))
            pixels[start:] = stamp.image.ravel()
            shapes.append(stamp.image.shape)
            for name, value in vars(stamp).items():
                if name != "image":
                    scalars.setdefault(name, []).append(value)
        file[SHAPES_NAME] = np.array(shapes, int)
        store.add_arrays(file, {name: np.array(values) for name, values in scalars.items()})
    return len(shapes)


def read_stamps[T: Stamp](path: Path, kind: str, stamp_type: type[T]) -> Iterator[T]:
    """Yield each stamp of the file as a `stamp_type`."""
    scalars = {name: values.tolist() for name, values in store.read_store(path, kind).items()}
    with store.open_store(path, kind) as file:
        pixels = file[PIXELS_NAME]
        stop = 0
        for index, shape in enumerate(store.read_array(file, SHAPES_NAME)):
            start = stop
            stop += shape.prod()
            image = pixels[start:stop].reshape(shape)
            yield stamp_type(image, **{name: values[index] for name, values in scalars.items()})
