"""Write one part's section of the report, and the section that says how it was made."""

from pathlib import Path

import pandas as pd

from zcast.core.provenance import Provenance
from zcast.core.types import Columns, JsonObject
from zcast.data.dataset import read_dataset_metadata
from zcast.data.store import read_store
from zcast.evaluation.metric_records import read_metrics, read_summary
from zcast.models.storage import read_model
from zcast.pdf.catalog_file import read_catalog
from zcast.report.pages import build_template_values, write_page


def _list_rows(table: Columns | pd.DataFrame) -> list[dict[str, object]]:
    return pd.DataFrame(table).to_dict("records")


def main(
    template: Path,
    provenance_template: Path,
    texts: list[Path],
    metrics: Path,
    dataset: Path,
    models: list[Path],
    layers: list[Path],
    figures: list[Path],
    sources: Path | None,
    feature_study: Path | None,
    feature_searches: list[Path],
    candidates: Path | None,
    section: Path,
    provenance_section: Path,
    *,
    settings: JsonObject,
    provenance: Provenance,
) -> None:
    """Only the quasars have `feature_study` and `candidates`; simulated data have no `sources`."""
    values = build_template_values(texts, read_metrics(metrics), figures) | {
        "dataset": read_dataset_metadata(dataset),
        "models": [read_model(path).metadata for path in models],
        "layers": {path.parent.name: _list_rows(read_summary(path)) for path in layers},
        "sources": _list_rows(read_store(sources, "sources")) if sources else [],
        "feature_study": _list_rows(read_store(feature_study, "study")) if feature_study else [],
        "best_features": [_list_rows(read_summary(path))[0] for path in feature_searches],
        "candidates": _list_rows(read_catalog(candidates)) if candidates else [],
        "settings": settings,
        "versions": provenance.versions,
    }
    write_page(section, template, values, provenance)
    write_page(provenance_section, provenance_template, values, provenance)
