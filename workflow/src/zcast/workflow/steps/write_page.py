"""Write a page from scores: a study's section, the whole report, or the results page."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.core.types import JsonObject
from zcast.evaluation.metric_records import read_metrics
from zcast.report.pages import build_template_values, write_page


def main(
    template: Path,
    texts: list[Path],
    metrics: Path,
    figures: list[Path],
    sections: list[Path],
    provenance_sections: list[Path],
    output: Path,
    *,
    template_values: JsonObject,
    provenance: Provenance,
) -> None:
    """`sections` and `provenance_sections` are rendered HTML, each in its part's directory."""
    values = build_template_values(texts, read_metrics(metrics), figures) | template_values
    values["sections"] = {path.parent.name: path.read_text("utf-8") for path in sections}
    values["provenance_sections"] = [path.read_text("utf-8") for path in provenance_sections]
    write_page(output, template, values, provenance)
