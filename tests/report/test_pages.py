import re
from dataclasses import replace

import numpy as np
import pytest

from zcast.config.base import WORKFLOW_ROOT
from zcast.config.quasars import QuasarsConfig
from zcast.data.dataset import DatasetMetadata
from zcast.evaluation.metric_records import read_metrics
from zcast.report.pages import build_template_values, format_code, format_score, load_template

TEMPLATES = WORKFLOW_ROOT / "workflow/report"
MARKUP = "<script>{{ 6 * 7 }}</script>"
ESCAPED_MARKUP = "&lt;script&gt;{{ 6 * 7 }}&lt;/script&gt;"


@pytest.fixture(scope="module")
def records():
    return read_metrics(WORKFLOW_ROOT / "docs/metrics.csv")


def render_page(name, part, records, **values):
    texts = [TEMPLATES / "scores.yaml", TEMPLATES / f"{part}.yaml"]
    return load_template(TEMPLATES / name).render(build_template_values(texts, records) | values)


def make_metadata(**values):
    return DatasetMetadata(bands=(), data_kind="real", **values)


def render_quasar_section(records, *, blind_dr14, counts):
    return render_page(
        "quasars.html.j2",
        "quasars",
        records,
        dataset=make_metadata(counts=counts),
        settings={"quasars": QuasarsConfig(blind_dr14=blind_dr14).model_dump(mode="json")},
        models=[],
        feature_study=[],
        candidates=[
            {"simulated": False, "dr14_quasar": blind_dr14},
            {"simulated": False, "dr14_quasar": False},
            {"simulated": True, "dr14_quasar": False},
        ],
    )


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((0.0107, 0.0017, "{:.2%}"), "1.07 ± 0.17%"),
        ((-7.04, 0.05, "{:.2f}"), "\N{MINUS SIGN}7.04 ± 0.05"),
        ((np.nan, np.nan, "{:.2f}"), "none"),
    ],
)
def test_score_format(arguments, expected):
    assert format_score(*arguments) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("fast", "`fast`"), ("a`<b>`", "`` a`<b>` ``"), ("a\n\n# b", "`a  # b`")],
)
def test_text_cannot_end_its_code_span(text, expected):
    assert format_code(text) == expected


def test_run_name_is_escaped(records):
    page = render_page(
        "report.html.j2",
        "own",
        records,
        run_name=MARKUP,
        is_whole_catalog=False,
        sections={"own": "<h2>Section</h2>"},
        provenance_sections=[],
    )
    assert "<script" not in page
    assert page.count(ESCAPED_MARKUP) == 2
    assert "<h2>Section</h2>" in page


def test_class_names_sources_and_settings_are_escaped():
    page = render_page(
        "provenance.html.j2",
        "own",
        [],
        dataset=make_metadata(counts={MARKUP: 1, "classes": {MARKUP: 2}}),
        models=[],
        layers={},
        sources=[{"credit": MARKUP, "name": MARKUP, "sha256": "0"}],
        settings={"table": MARKUP},
        versions={},
    )
    assert "<script" not in page
    assert page.count(ESCAPED_MARKUP) == 4


def test_new_network_appears_in_tables(records):
    new_records = [replace(r, model="new_net") for r in records if r.model == "flux_net"]
    page = render_page(
        "galaxies.html.j2",
        "galaxies",
        records + new_records,
        dataset=make_metadata(),
        settings={"galaxies": {"morphology": "mosaic", "dataset": {"paper_density": 55000}}},
    )
    assert page.count("<td>new_net<") == page.count("<td>flux_net<") == 5


def test_undefined_score_is_shown_as_none(records):
    records = [replace(r, task="redshift", value=np.nan) for r in records if r.model == "ideal"]
    page = render_page("own.html.j2", "own", records, dataset=make_metadata(target="redshift"))
    assert "<td>none" in page
    assert not re.search(r"\bnan\b", page)


def test_blind_run_counts_dr14_confirmations(records):
    page = render_quasar_section(records, blind_dr14=True, counts={})
    assert "Of the 2 read from survey files, 1\nare in the list of quasars that DR14" in page
    assert "precision is understated" in page


def test_default_run_says_dr14_quasars_are_labelled(records):
    counts = {"quasar, without redshift": 1660}
    page = render_quasar_section(records, blind_dr14=False, counts=counts)
    assert "1,660 quasars that only DR14 confirmed are labelled as quasars" in page
    assert "later confirmed" not in page


def test_selected_features_are_listed_by_model_and_fold(records):
    page = render_page(
        "quasars.html.j2",
        "quasars",
        records,
        dataset=make_metadata(),
        settings={"quasars": QuasarsConfig(folds=2, feature_search=True).model_dump(mode="json")},
        models=[],
        feature_study=[],
        candidates=[],
        best_features=[
            {"model": model, "features": name}
            for model in ("knn", "gp")
            for name in ("colour", "mean + error")
        ],
    )
    assert "<tr><td>gp<td>colour<td>mean + error" in page
