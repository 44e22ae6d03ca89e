"""What the partitions of one table must agree on, after each is converted on its own."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from zcast.core.errors import InputError
from zcast.readers.catalog import CatalogReader

type PartitionLayout = dict[str, str]  # by the description of each property

DEGREE_SPELLINGS = ("", "deg", "degree", "degrees")


def describe_layout(catalog: CatalogReader, *, converts_positions: bool) -> PartitionLayout:
    """Return the properties whose change between partitions would change a column's meaning."""
    layout = {"the id column": catalog.roles.get("id", "none")}
    layout["the columns besides the bands"] = ", ".join(sorted(catalog.roles)) or "none"
    layout["the bands"] = ", ".join(catalog.band_names) or "none"
    layout["the flux unit"] = catalog.flux_unit
    units = catalog.table.units
    for role, name in catalog.roles.items():
        if role in ("ra", "dec") and not converts_positions:
            unit = units.get(name, "").lower()
            layout[f"the unit of {role}"] = "deg" if unit in DEGREE_SPELLINGS else unit
    for name in catalog.kept_names:
        layout[f"the unit of {name}"] = units.get(name.lower()) or "undeclared"
    return layout


def validate_layout(
    path: Path, layout: PartitionLayout, first_path: Path, first_layout: PartitionLayout
) -> None:
    """Refuse the partition `path` if its `layout` differs from that of the first one."""
    for description, expected in first_layout.items():
        if (actual := layout.get(description, "none")) != expected:
            raise InputError(
                f"{path}: differs from {first_path} in {description}: {actual}, against "
                f"{expected}; make the partitions agree, name the columns and their unit in "
                "`columns=`, or process them separately"
            )


@contextmanager
def suppress_layout_log(is_suppressed: bool) -> Iterator[None]:
    """Omit the readers' echo of the columns, which every partition would repeat. Warnings stay."""
    logger = logging.getLogger("zcast.readers")
    level = logger.level
    if is_suppressed:
        logger.setLevel(max(logger.getEffectiveLevel(), logging.WARNING))
    try:
        yield
    finally:
        logger.setLevel(level)
