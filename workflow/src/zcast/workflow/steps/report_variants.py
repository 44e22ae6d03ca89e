"""Gather the variants' comparisons into one table, and write their section of the report."""

from pathlib import Path

import pandas as pd

from zcast.core.provenance import Provenance
from zcast.core.types import JsonObject
from zcast.evaluation.comparison import read_comparison
from zcast.evaluation.metric_records import write_summary
from zcast.report.pages import build_template_values, write_page


def main(
    template: Path,
    texts: list[Path],
    comparisons: list[Path],
    table: Path,
    section: Path,
    *,
    variants: JsonObject,
    provenance: Provenance,
) -> None:
    rows = pd.concat([read_comparison(path) for path in comparisons])
    write_summary(table, rows, provenance)
    values = build_template_values(texts, [])
    values |= {"rows": rows.to_dict("records"), "variants": variants}
    write_page(section, template, values, provenance)
