"""Regenerate the tables of scores in README.md and docs/, from the CSV files in docs/.

Run `python -m zcast.report.manual` in a checkout. It replaces whatever lies between

    <!-- BEGIN GENERATED: name -->
    <!-- END GENERATED -->

with the output of the macro `render_<name>` in workflow/report/manual.md.j2.
"""

import re
from pathlib import Path

import pandas as pd

from zcast.config.base import WORKFLOW_ROOT
from zcast.core.errors import InputError
from zcast.core.files import write_atomically
from zcast.evaluation.metric_records import read_metrics
from zcast.report.pages import build_template_values, load_template

TEMPLATE_DIRECTORY = WORKFLOW_ROOT / "workflow/report"
BEGIN_MARKER = "<!-- BEGIN GENERATED"
# A block's content never includes a marker, so a missing end marker cannot swallow prose.
BLOCK_PATTERN = re.compile(
    rf"^(?P<begin>{BEGIN_MARKER}: (?P<name>\w+) -->\n)(?:(?!{BEGIN_MARKER}).*\n)*?"
    r"(?P<end><!-- END GENERATED -->)",
    re.MULTILINE,
)


def find_outdated_pages(root: Path) -> dict[Path, str]:
    """Return the current text of each page under `root` whose generated blocks are out of date."""
    records = read_metrics(root / "docs/metrics.csv")
    values = build_template_values([TEMPLATE_DIRECTORY / "scores.yaml"], records)
    values["peers"] = pd.read_csv(root / "docs/peers.csv").to_dict("records")
    macros = load_template(TEMPLATE_DIRECTORY / "manual.md.j2").make_module(values)

    def render_block(match: re.Match[str]) -> str:
        content = getattr(macros, f"render_{match['name']}")()
        return f"{match['begin']}\n{content.strip()}\n\n{match['end']}"

    outdated_pages = {}
    for path in [root / "README.md", *sorted(root.glob("docs/*.md"))]:
        old_text = path.read_text(encoding="utf-8")
        new_text, block_count = BLOCK_PATTERN.subn(render_block, old_text)
        if block_count != old_text.count(f"\n{BEGIN_MARKER}"):
            raise InputError(f"{path}: a generated block has a malformed or missing marker")
        if new_text != old_text:
            outdated_pages[path] = new_text
    return outdated_pages


def main() -> None:
    for path, text in find_outdated_pages(Path()).items():
        with write_atomically(path) as temporary_path:
            temporary_path.write_text(text, encoding="utf-8")
        print(f"updated {path}")


if __name__ == "__main__":
    main()
