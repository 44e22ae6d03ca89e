import shutil

import pytest

from zcast.config.base import WORKFLOW_ROOT, read_yaml
from zcast.config.run import load_run_config
from zcast.core.errors import InputError
from zcast.evaluation.metric_records import read_metrics
from zcast.report import manual
from zcast.report.pages import build_template_values, load_template

HEADLINE_BLOCK = "<!-- BEGIN GENERATED: headline -->\nstale\n<!-- END GENERATED -->\n"


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    (tmp_path / "docs").mkdir()
    for name in ("docs/metrics.csv", "docs/peers.csv"):
        shutil.copy(WORKFLOW_ROOT / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_generated_blocks_are_current():
    outdated_paths = list(manual.find_outdated_pages(WORKFLOW_ROOT))
    assert outdated_paths == [], "run: python -m zcast.report.manual"


def test_readme_has_generated_headline():
    assert "<!-- BEGIN GENERATED: headline -->" in (WORKFLOW_ROOT / "README.md").read_text()


def test_results_page_is_current():
    config = load_run_config(read_yaml(WORKFLOW_ROOT / "config/public.yaml"))
    texts = [manual.TEMPLATE_DIRECTORY / name for name in ("scores.yaml", "studies.yaml")]
    page = load_template(manual.TEMPLATE_DIRECTORY / "results.md.j2").render(
        build_template_values(texts, read_metrics(WORKFLOW_ROOT / "docs/metrics.csv")),
        run_name=config.run,
        seed=config.seed,
        recipe=config.training.recipe,
        cnn_width=config.training.recipes["lci_cnn"].width,
        is_whole_catalog=False,
        folds=config.quasars.folds,
        cnn_folds=config.quasars.cnn_folds,
    )
    assert page == (WORKFLOW_ROOT / "docs/results.md").read_text(), "run: make results"


@pytest.mark.parametrize("name", ["results", "studies", "comparisons", "papers"])
def test_table_rows_match_their_headers(name):
    for paragraph in (WORKFLOW_ROOT / f"docs/{name}.md").read_text().split("\n\n"):
        if paragraph.startswith("|"):
            assert len({line.count("|") for line in paragraph.splitlines()}) == 1, paragraph


def test_update_follows_csv_and_keeps_prose(checkout):
    readme = checkout / "README.md"
    readme.write_text(f"Before.\n\n{HEADLINE_BLOCK}\nAfter.\n")
    (checkout / "docs/peers.csv").write_text(
        "sample,data_kind,n,model,metric,value,half_interval\n"
        "DC2,simulated,10,FlexZBoost,outliers,0.5,0.01\n"
        "DC2,simulated,10,flux_net,outliers,0.25,0.02\n"
    )
    manual.main()
    text = readme.read_text()
    assert text.startswith("Before.\n\n<!-- BEGIN")
    assert text.endswith("GENERATED -->\n\nAfter.\n")
    assert "| **25.00 ± 2.00%** | FlexZBoost | 50.00 ± 1.00% |" in text
    assert "stale" not in text
    assert manual.find_outdated_pages(checkout) == {}


def test_missing_end_marker_is_refused(checkout):
    text = f"Title\n\n<!-- BEGIN GENERATED: peer_ratios -->\nProse.\n\n{HEADLINE_BLOCK}"
    (checkout / "README.md").write_text(text)
    with pytest.raises(InputError, match="missing marker"):
        manual.main()
    assert (checkout / "README.md").read_text() == text
