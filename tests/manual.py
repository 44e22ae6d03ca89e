"""The manual's pages, and their examples as files and scripts."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text()
    for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "config/README.md")
}


def get_text(page=None):
    """Return one page, or all of them joined."""
    return PAGES[ROOT / page] if page else "\n".join(PAGES.values())


def get_code_blocks(language, page=None):
    return re.findall(rf"```{language}\n(.*?)```", get_text(page), re.DOTALL)


def write_yaml_examples(directory):
    """Write each YAML block that starts with a comment giving its file name."""
    for block in get_code_blocks("yaml"):
        if name := re.match(r"# (\S+)\n", block):
            (directory / name[1]).write_text(block)


def run_script(script, directory):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-ec", script], cwd=directory, env=environment, check=True)
