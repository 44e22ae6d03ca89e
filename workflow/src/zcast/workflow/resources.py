"""Memory and run time that scale with a job's input and with each retry, and the scheduler."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

# Most clusters refuse longer jobs, and training resumes from its checkpoint.
MAX_RUNTIME_MINUTES = 24 * 60
DEFAULT_JOBS_PER_SECOND = 100
MAX_NETWORK_THREADS = 8

type ResourceFunction = Callable[[object, Iterable[str], int], int]


def measure_gigabytes(inputs: Iterable[str]) -> float:
    """Return the size of files and directories. One that the job's group will make counts as 0."""
    paths = [Path(name) for name in inputs]
    files = [file for path in paths for file in (path.iterdir() if path.is_dir() else [path])]
    return sum(file.stat().st_size for file in files if file.exists()) / 1e9


def scale_memory(megabytes: int, per_gigabyte: float = 0) -> ResourceFunction:
    """Return a `mem_mb` function: attempt * (`megabytes` + `per_gigabyte` * input size in GB)."""

    def compute_megabytes(wildcards: object, input: Iterable[str], attempt: int) -> int:
        return int(attempt * (megabytes + per_gigabyte * measure_gigabytes(input)))

    return compute_megabytes


def scale_runtime(minutes: int, per_gigabyte: float = 0) -> ResourceFunction:
    """Return a `runtime` function like that of `scale_memory`, capped at MAX_RUNTIME_MINUTES."""

    def compute_minutes(wildcards: object, input: Iterable[str], attempt: int) -> int:
        estimate = attempt * (minutes + per_gigabyte * measure_gigabytes(input))
        return min(int(estimate), MAX_RUNTIME_MINUTES)

    return compute_minutes


def select_network_threads(core_count: int, *, is_main_process: bool) -> int:
    """Return a network's threads. On a CPU, two side by side finish sooner than in sequence.

    Within a Slurm job, Snakemake evaluates `threads` again with other cores, so there the job's
    allocation is used.
    """
    allocated_cpus = os.getenv("SLURM_CPUS_PER_TASK") or os.getenv("SLURM_CPUS_PER_GPU")
    if allocated_cpus and not is_main_process:
        return int(allocated_cpus)
    return min(max(core_count // 2, 1), MAX_NETWORK_THREADS)


def remove_default_rate_limit(scheduler: Any) -> None:
    """Keep Snakemake's own process idle while jobs run.

    Under a rate limit, Snakemake 9.27 wakes once more per second for each job that has ended, and
    soon occupies a core. No option removes the limit. The default one is never reached, so it is
    removed; a stricter one stays.
    """
    limiter = getattr(scheduler, "job_rate_limiter", None)
    if limiter and limiter.max_jobs / limiter.timespan >= DEFAULT_JOBS_PER_SECOND:
        scheduler.job_rate_limiter = None
