"""The manual: its commands run or plan, and what it says of the workflow is true."""

import json
import re
import runpy
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from astropy.table import Table
from nbclient import NotebookClient

from manual import PAGES, ROOT, get_code_blocks, get_text, run_script, write_yaml_examples
from sample_data import convert_to_fluxes, get_score, make_catalog


def find_commands(program):
    """Return each use of `program` in a shell block or inline code, unless it has a <blank>."""
    lines = [line for block in get_code_blocks("sh") for line in block.splitlines()]
    lines += re.findall(r"`([^`\n<]+)`", get_text())
    lines = [line for line in lines if line.startswith(f"{program} ")]
    assert lines
    return sorted({tuple(shlex.split(line, comments=True)) for line in lines})


def write_user_files(directory):
    write_yaml_examples(directory)
    Table.from_pandas(make_catalog(400)).write(directory / "spectroscopic.fits")
    make_catalog(50, seed=1).drop(columns="redshift").to_parquet(directory / "survey.parquet")
    make_catalog(50, seed=1).to_csv(directory / "more_spectra.csv", index=False)


@pytest.mark.slow
def test_every_snakemake_command_plans(project):
    write_user_files(project.directory)
    commands = [
        words[1:]
        for words in find_commands("snakemake")
        if not {"--unlock", "--lint", "--report"} & set(words)
    ]
    with ThreadPoolExecutor(2) as pool:
        plans = pool.map(lambda words: project.run_snakemake(*words, "--dry-run"), commands)
    assert all(re.search("Job stats|flowchart", plan) for plan in plans)


def test_every_make_target_and_script_exists():
    for words in find_commands("make"):
        subprocess.run([*words, "--dry-run"], cwd=ROOT, check=True, capture_output=True)
    paths = re.findall(r"\btests/[\w/.]*\w", get_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []
    scripts = re.findall(r"`(\w+\.py) ", get_text())
    assert scripts and all((ROOT / "tests/benchmarks" / name).exists() for name in scripts)


@pytest.mark.slow
def test_zcast_commands_run(results, tmp_path):
    """Those that need the survey files are in tests/reference/test_worked_examples.py."""
    write_user_files(tmp_path)
    (tmp_path / "results").symlink_to(results.parent)
    blocks = get_code_blocks("sh", "docs/own-data.md")
    run_script(blocks[0] + next(block for block in blocks if "MOCK=" in block), tmp_path)
    assert (tmp_path / "redshifts/evaluation/products/tomography.png").exists()
    assert pd.read_parquet(tmp_path / "stamps_z/catalog.parquet")["z_median"].notna().all()


@pytest.mark.slow
def test_readme_commands_run_after_the_demo(results, tmp_path):
    output_directory = tmp_path / "results"
    output_directory.mkdir()
    (output_directory / "demo").symlink_to(results)
    script = get_code_blocks("sh", "README.md")[1]
    run_script(script.replace("source .venv/bin/activate", ""), tmp_path)
    scores = pd.read_csv(output_directory / "model/metrics.csv")
    demo_scores = pd.read_csv(results / "galaxies/flux_net/scores.csv")
    assert get_score(scores, "nmad", column="n") == get_score(demo_scores, "nmad", column="n")
    assert get_score(scores, "nmad") < 1.2 * get_score(demo_scores, "nmad")
    assert json.loads((output_directory / "model/model.json").read_text())["units"]["flux"] == "uJy"
    assert (output_directory / "redshifts/evaluation/metrics.csv").exists()


@pytest.mark.slow
def test_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = convert_to_fluxes(make_catalog(50, seed=1), 1000)
    names = {
        "labelled": convert_to_fluxes(make_catalog(400), 1000),
        "survey": truth,
        "truth": truth,
    }
    exec(*get_code_blocks("python", "docs/api.md"), names)
    assert len(names["catalog"]) == names["scores"]["n"].max() == 50


@pytest.mark.slow
def test_notebook_runs_to_plotted_pdfs(tmp_path):
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", as_version=4)
    check = "assert 0.6 < scores.query(\"metric == 'coverage68'\")['value'].iloc[0] < 0.76"
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    media_types = [name for output in outputs for name in output.get("data", {})]
    assert (media_types.count("text/html"), media_types.count("image/png")) == (4, 1)
    assert (tmp_path / "redshifts/pdfs.hdf5").exists()


def test_api_reference_is_current():
    render_page = runpy.run_path(ROOT / "docs/generate_api_reference.py")["render_page"]
    assert render_page(get_text("docs/api.md")) == get_text("docs/api.md")


def test_every_link_leads_to_a_file_and_a_heading():
    broken_links = []
    for path, text in PAGES.items():
        for name, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", text):
            target = (path.parent / name).resolve() if name else path
            headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
            slugs = {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
            if not target.exists() or (anchor and anchor not in slugs):
                broken_links.append(f"{path.name}: {name}#{anchor}")
    assert broken_links == []


@pytest.mark.slow
def test_rule_graph_is_the_workflows(project):
    graph = project.run_snakemake("studies", "all", "--rulegraph", "mermaid-js")
    names = dict(re.findall(r"(id\d+)\[(\w+)\]", graph))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(id\d+) --> (id\d+)", graph)}
    (diagram,) = get_code_blocks("mermaid", "docs/architecture.md")
    drawn_edges = {
        (source.strip(), rule)
        for sources, rule in re.findall(r"^(.+) --> (\w+)$", diagram, re.MULTILINE)
        for source in sources.split("&")
    }
    assert drawn_edges <= edges
    drawn_rules = {rule for edge in drawn_edges for rule in edge}
    assert drawn_rules == set(names.values()) - {"all", "studies"}


@pytest.mark.slow
def test_every_figure_and_table_of_both_papers_comes_from_the_rule_named(demo):
    row_pattern = r"^\| (\w+ A?\d+) \|.*\| `(\w+)` \| `(\S+)` \|$"
    rows = re.findall(row_pattern, get_text("docs/papers.md"), re.MULTILINE)
    zhou = [f"Figure {n}" for n in range(1, 13) if n != 5] + ["Table 1", "Table 2", "Table 3"]
    pasquet = [f"Figure {n}" for n in (1, 2, *range(5, 12))] + ["Table 1", "Table 2", "Table A1"]
    assert [name for name, _, _ in rows] == zhou + pasquet
    plan = demo.run_snakemake("studies", "all", "--dry-run", "--forceall")
    for _, rule, path in rows:
        output = Path(path).parent if path.endswith(".png") else path
        assert re.search(rf"rule {rule}:\n.*\n    output: results/demo/{output}\b", plan), path
        assert "stud" in rule or (demo.directory / "results/demo" / path).exists()
