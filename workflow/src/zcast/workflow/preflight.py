"""What happens between planning a run and starting it: the download size and the GPU check.

The check is a separate Snakemake run of the rule `check_device`. As an input of `download`, it
would make Snakemake repeat downloads that were deleted after use, and every job that follows them.
"""

import json
import logging
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from snakemake import cli
from snakemake.exceptions import WorkflowError, print_exception
from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from zcast.workflow.gpu_requests import JOB_RESOURCES
from zcast.workflow.sources import SourceSize, format_download_size

CHECK_RULE = "check_device"
LARGE_DOWNLOAD_BYTES = 10 * 10**9
DEFAULTS_HINT = (
    "The config extends no other, so it starts from the full-size defaults. For a smaller run, "
    "add `extends: public` or `extends: demo` to it."
)
# Options that select jobs, or that only apply to the whole run.
RESET_OPTIONS = (
    "allowed_rules",
    "batch",
    "forcerun",
    "omit_from",
    "prioritize",
    "report",
    "report_after_run",
    "reporter",
    "retries",
    "until",
)


def list_planned_jobs(workflow: Any, rule_name: str) -> list[Any]:
    """Return the jobs of a rule that the run will start."""
    return [job for job in workflow.dag.needrun_jobs() if job.rule.name == rule_name]


def find_gpu_request(workflow: Any) -> dict[str, int | str] | None:
    """Return the resources that select a training's GPU node, or None if no check is needed."""
    if not list_planned_jobs(workflow, "download"):
        return None
    for job in list_planned_jobs(workflow, "train"):
        if job.resources.gpu_count and not job.resources.allow_cpu:
            return {key: value for key, value in job.resources.items() if key not in JOB_RESOURCES}
    return None


def report_planned_downloads(
    workflow: Any, get_size: Callable[[str], SourceSize | None], *, is_base_implicit: bool
) -> None:
    """Add the size of the planned downloads to Snakemake's table of jobs.

    A dry run prints that table too, but calls no `onstart`. `is_base_implicit` means that the
    config has no key `extends`.
    """

    def append_download_size(record: logging.LogRecord) -> bool:
        if getattr(record, "event", None) != LogEvent.RUN_INFO:
            return True
        sizes = [get_size(job.wildcards.name) for job in list_planned_jobs(workflow, "download")]
        if not sizes:
            return True
        lines = [f"To download: {format_download_size(sizes)}."]
        byte_count = sum(size.byte_count for size in sizes if size)
        if is_base_implicit and byte_count > LARGE_DOWNLOAD_BYTES:
            lines.append(DEFAULTS_HINT)
        if find_gpu_request(workflow):
            lines.append(f"The downloads wait for one job of {CHECK_RULE}, which tests the GPU.")
        record.msg = "\n".join([record.msg, *lines, ""])
        return True

    logger.addFilter(append_download_size)


def check_gpu_before_downloads(workflow: Any) -> None:
    """If the run downloads files and then requires a GPU, run `check_device` on such a node."""
    if (resources := find_gpu_request(workflow)) is None:
        return
    command = [sys.executable, "-P", "-m", __name__, json.dumps(resources), str(Path.cwd())]
    python_path = filter(None, [os.environ["ZCAST_SOURCE"], os.getenv("PYTHONPATH")])
    process = subprocess.run(
        [*command, *sys.argv[1:]],
        # Relative paths on the command line start from where it was given, not from --directory.
        cwd=os.getenv("PWD") if workflow.overwrite_workdir else None,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(python_path)},
        check=False,
    )
    if process.returncode:
        raise WorkflowError(
            f"{CHECK_RULE} failed for the reason given above, so nothing was downloaded. Correct "
            "the GPU request or the environment, or set training.allow_cpu to true"
        )


def run_device_check(
    resources: Mapping[str, int | str], directory: Path, arguments: Sequence[str]
) -> bool:
    """Run `check_device` alone with the command line `arguments`, and return whether it passed."""
    parser, options = cli.parse_args(list(arguments))
    parser_without_profile = cli.get_argument_parser()
    for name in RESET_OPTIONS:
        setattr(options, name, parser_without_profile.get_default(name))
    options.targets = [CHECK_RULE]
    options.directory = directory
    options.nolock = True  # the calling run holds the lock
    options.show_failed_logs = True
    options.set_resources = cli.parse_set_resources(
        [f"{CHECK_RULE}:{name}={value!r}" for name, value in resources.items()]
    )
    try:
        return bool(cli.args_to_api(options, parser))
    except WorkflowError as error:
        print_exception(error)
        return False


if __name__ == "__main__":
    has_passed = run_device_check(json.loads(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
    sys.exit(0 if has_passed else 1)
