"""Type aliases that every layer uses."""

import os
from typing import Any, Literal

from numpy.typing import NDArray

type Array = NDArray[Any]
type Columns = dict[str, Array]  # a table with open-ended columns; arrays share their first axis
type JsonObject = dict[str, Any]  # only where JSON or YAML is read or written
type PathLike = str | os.PathLike[str]

type DataKind = Literal["real", "mock", "simulated"]
type Target = Literal["redshift", "class"]
type Split = Literal["train", "validation", "calibration", "test"]
