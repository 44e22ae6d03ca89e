"""The one CSV writer. No text cell that it writes can run as a spreadsheet formula."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from zcast.core.files import write_atomically

# A signed number, or a sexagesimal declination such as -02:12:03.5, is not a formula.
FORMULA_PATTERN = r"(?s)^\s*(?:[=@]|[+-].*[^0-9.: ])"


def escape_formulas(text: pd.Series) -> pd.Series:
    """Prefix an apostrophe to each cell that a spreadsheet would evaluate."""
    return text.mask(text.str.match(FORMULA_PATTERN, na=False), "'" + text)


def write_csv(
    path: Path,
    blocks: Iterable[pd.DataFrame],
    float_format: str | None = None,
    missing_text: str = "",
) -> None:
    """Write `blocks` of rows, which share their columns, atomically as one CSV file."""
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as file,
    ):
        for block_index, block in enumerate(blocks):
            text_names = block.select_dtypes(["str", "object"]).columns
            escaped = {name: escape_formulas(block[name].astype("str")) for name in text_names}
            header = escape_formulas(pd.Series(block.columns, dtype="str")).tolist()
            block.assign(**escaped).to_csv(
                file,
                header=header if block_index == 0 else False,
                index=False,
                float_format=float_format,
                na_rep=missing_text,
            )
