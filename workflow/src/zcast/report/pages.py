"""Pages rendered from the templates in workflow/report: report.html, its sections and Markdown."""

import base64
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import jinja2
import yaml

from zcast.core.files import write_atomically
from zcast.core.provenance import Provenance, write_provenance
from zcast.evaluation.metric_records import MetricRecord

type TemplateValues = Mapping[str, object]


def format_count(count: float) -> str:
    """Return a whole number with thousands separators."""
    return f"{count:,.0f}"


def format_score(value: float, half_interval: float, number_format: str) -> str:
    """Return text such as "1.07 ± 0.17%" in a `str.format` `number_format`, or "none" for NaN."""
    if math.isnan(value):
        return "none"
    value_text = number_format.format(value).removesuffix("%").replace("-", "\N{MINUS SIGN}")
    return f"{value_text} ± {number_format.format(half_interval)}"


def format_code(text: str) -> str:
    """Return `text` as a Markdown code span, which no backtick or line break in it can end."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    delimiter = "`" * (longest_run + 1)
    padding = " " if longest_run else ""
    return f"{delimiter}{padding}{' '.join(text.splitlines())}{padding}{delimiter}"


def compute_half_interval(record: MetricRecord) -> float:
    """Return half the width of the 68% interval of `record`."""
    return (record.high - record.low) / 2


def load_template(path: Path) -> jinja2.Template:
    """Load a Jinja template, which may import those beside it. One for HTML escapes its values."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(path.parent),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.tests.update(nan=math.isnan, startswith=str.startswith)
    environment.filters.update(
        compute_half_interval=compute_half_interval,
        format_code=format_code,
        format_count=format_count,
        format_score=format_score,
    )
    return environment.get_template(path.name)


def build_template_values(
    text_paths: Iterable[Path],
    records: Sequence[MetricRecord],
    figure_directories: Iterable[Path] = (),
) -> dict[str, object]:
    """Return the values that every template may use.

    Parameters
    ----------
    text_paths
        YAML files of labels and captions. Each top-level key becomes a value.
    records
        The rows of metrics.csv. A template reads them with `select_records(field=value, ...)` and
        `get_record(task, sample, model, metric)`.
    figure_directories
        Their PNG files, at any depth, become `images`: base64 text by file stem.
    """
    records_by_key = {(r.task, r.sample, r.model, r.metric): r for r in records}

    def get_record(task: str, sample: str, model: str, metric: str) -> MetricRecord:
        return records_by_key[task, sample, model, metric]

    def select_records(**fields: str) -> list[MetricRecord]:
        return [
            record
            for record in records
            if all(getattr(record, name) == value for name, value in fields.items())
        ]

    values: dict[str, object] = {}
    for path in text_paths:
        values |= yaml.safe_load(path.read_bytes())
    images = {
        path.stem: base64.b64encode(path.read_bytes()).decode()
        for directory in figure_directories
        for path in directory.rglob("*.png")
    }
    return values | {"images": images, "get_record": get_record, "select_records": select_records}


def write_page(path: Path, template: Path, values: TemplateValues, provenance: Provenance) -> None:
    """Render `template` with `values` atomically to `path`, with its provenance beside it."""
    text = load_template(template).render(values)
    write_provenance(path, provenance)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")
