"""Resubmitting a training that reached Slurm's time limit, without using one of its retries."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from snakemake.logging import logger

from zcast.core.errors import InputError

MAX_RESUBMISSIONS = 100  # per job and run
TIMEOUT_STATUS = "'TIMEOUT'"  # as the Slurm plugin quotes it in its error message


class ProgressTracker:
    """Records the state of each checkpoint at every time limit."""

    def __init__(self) -> None:
        self._state_hashes: defaultdict[Path, set[int]] = defaultdict(set)

    def record_timeout(self, checkpoint_path: Path) -> bool:
        """Return whether the checkpoint holds a state that no earlier time limit left.

        It is False for a missing or unreadable checkpoint, and after MAX_RESUBMISSIONS states.
        """
        from zcast.data.store import read_metadata  # building the job graph needs no HDF5

        try:
            metadata = read_metadata(checkpoint_path, "checkpoint")
        except InputError:
            return False
        state_hash = hash(json.dumps([metadata.get("key"), metadata.get("progress")]))
        previous_hashes = self._state_hashes[checkpoint_path]
        if state_hash in previous_hashes or len(previous_hashes) >= MAX_RESUBMISSIONS:
            return False
        previous_hashes.add(state_hash)
        return True


def resubmit_after_time_limit(scheduler: Any) -> None:
    """Refund the attempt of a `train` job that timed out after advancing its checkpoint."""
    executor = getattr(scheduler, "_executor", None)
    if executor is None:
        logger.warning("With this version of Snakemake, each time limit uses one retry.")
        return
    report_job_error = executor.report_job_error
    tracker = ProgressTracker()

    def refund_and_report_error(job_info: Any, msg: str | None = None, **details: Any) -> None:
        job = job_info.job
        if job.name == "train" and TIMEOUT_STATUS in (msg or ""):
            checkpoint_path = Path(job.output[0]).with_name("checkpoint.h5")
            if tracker.record_timeout(checkpoint_path):
                job.attempt -= 1  # the scheduler increments it when it restarts the job
                msg = f"{msg} It is resubmitted from {checkpoint_path}, without using a retry."
        report_job_error(job_info, msg, **details)

    executor.report_job_error = refund_and_report_error
