import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from zcast.config.base import WORKFLOW_ROOT


@dataclass
class Project:
    """A copy of the workflow that a test may run and edit."""

    directory: Path

    def run_snakemake(self, *arguments, expect_success=True):
        """Return Snakemake's output."""
        command = [sys.executable, "-m", "snakemake", *map(str, arguments), "--cores", "2"]
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        process = subprocess.run(
            command, cwd=self.directory, env=environment, capture_output=True, text=True
        )
        output_tail = process.stderr[-4000:] + process.stdout[-4000:]
        assert (process.returncode == 0) == expect_success, output_tail
        return process.stdout + process.stderr

    def plan_jobs(self, *arguments):
        """Return the number of jobs that a run would start, by rule."""
        output = self.run_snakemake(*arguments, "--dry-run")
        rows = re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE)
        return {rule: int(count) for rule, count in rows if rule not in ("all", "total")}

    def redirect_downloads(self, url):
        """Replace every address in sources.tsv by `url`."""
        table = self.directory / "resources/sources.tsv"
        table.write_text(re.sub(r"\t(https?|ftp)://\S+", f"\t{url}", table.read_text()))


def copy_project(directory):
    ignore = shutil.ignore_patterns("downloads")
    for name in ("config", "envs", "resources", "workflow"):
        shutil.copytree(WORKFLOW_ROOT / name, directory / name, ignore=ignore)
    shutil.copy(WORKFLOW_ROOT / "Snakefile", directory)
    (directory / "slurm").symlink_to("workflow/profiles/slurm")
    return Project(directory)


@pytest.fixture
def project(tmp_path):
    return copy_project(tmp_path.resolve())


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The whole demo, run once, in a path with a space."""
    project = copy_project(tmp_path_factory.mktemp("the demo"))
    project.run_snakemake()
    return project


@pytest.fixture
def results(demo):
    return demo.directory / "results/demo"
