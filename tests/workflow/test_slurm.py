"""Against a real one-node Slurm, which only root on Debian can start. Run `make test-slurm`."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
import yaml

from sample_data import make_catalog
from zcast.config.base import WORKFLOW_ROOT
from zcast.models.storage import read_model

pytestmark = [pytest.mark.slow, pytest.mark.slurm]

SCRIPT = WORKFLOW_ROOT / "tests/workflow/local-slurm.sh"
WEIGHTS = "results/mine/own/mlp/weights"
EPOCHS = 100
FAST_POLLING = [
    "--slurm-init-seconds-before-status-checks",
    "1",
    "--seconds-between-status-checks",
    "1",
]
RECIPE = {"epochs": EPOCHS, "repeats": 2, "batch_size": 32}
CONFIG = {
    "run": "mine",
    "own": {"table": "objects.parquet", "networks": ["mlp"]},
    "training": {"allow_cpu": True, "networks": {"mlp": RECIPE}},
}
TRAIN_ARGUMENTS = [WEIGHTS, "--configfile", "mine.yaml"]


@pytest.fixture(scope="module")
def slurm():
    env = os.environ | {"LOCAL_SLURM_ACCOUNTING": "0"}
    started = subprocess.run([SCRIPT, "start"], env=env, capture_output=True, text=True)
    assert started.returncode == 0, f"Slurm cannot start here: {started.stderr[-2000:]}"
    yield
    subprocess.run([SCRIPT, "stop"], env=env, check=True)


@pytest.fixture
def cluster(slurm, project):
    make_catalog(1000).to_parquet(project.directory / "objects.parquet")
    (project.directory / "mine.yaml").write_text(yaml.safe_dump(CONFIG))
    return project


def wait_until(condition, timeout_seconds=240):
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


class JobMonitor:
    """Follows the training jobs of one project through Slurm."""

    def __init__(self, project):
        self.directory = project.directory
        self.seen_pids = set()
        self.log = project.directory / "results/mine/logs/train/own/mlp.log"

    def start_driver(self):
        command = [
            sys.executable,
            "-m",
            "snakemake",
            *TRAIN_ARGUMENTS,
            "--profile",
            "slurm",
            *FAST_POLLING,
            "--retries",
            "1",  # for the scancel; the time limit must not use it
        ]
        with (self.directory / "driver.log").open("a") as log:
            return subprocess.Popen(command, cwd=self.directory, stdout=log, stderr=log)

    def is_logged(self, text):
        return self.log.exists() and text in self.log.read_text()

    def pause_next_job(self):
        """Stop a new job once it is training, so that the machine's speed does not matter."""

        def find_new_process():
            for process in psutil.process_iter(["cmdline", "cwd"]):
                is_candidate = (
                    process.info["cwd"] == str(self.directory) and process.pid not in self.seen_pids
                )
                if is_candidate and {"zcast.workflow.runner", "train"} <= set(
                    process.info["cmdline"] or ()
                ):
                    return process

        process = wait_until(find_new_process)
        self.seen_pids.add(process.pid)
        wait_until(lambda: self.is_logged(f"/{EPOCHS}: loss"))
        process.send_signal(signal.SIGSTOP)
        return process, process.environ()


def test_training_resumes_after_time_limit_scancel_and_killed_driver(cluster):
    cluster.run_snakemake(*TRAIN_ARGUMENTS, "--set-threads", "train=2")
    uninterrupted = read_model(cluster.directory / WEIGHTS)
    shutil.rmtree((cluster.directory / WEIGHTS).parent)
    monitor = JobMonitor(cluster)
    monitor.log.unlink()

    def read_resume_position():
        epochs, steps = re.search(
            r"after (\d+) epochs, at step (\d+)", monitor.log.read_text()
        ).groups()
        return int(epochs), int(steps)

    driver = monitor.start_driver()
    try:
        _, environment = monitor.pause_next_job()
        job_details = subprocess.check_output(
            ["scontrol", "show", "job", environment["SLURM_JOB_ID"]], text=True
        )
        assert re.search(r"Partition=gpu .*TresPerJob=\S*gpu", job_details, re.DOTALL)
        assert f"CPUs/Task={environment['OMP_NUM_THREADS']} " in job_details
        assert environment["OMP_NUM_THREADS"] == "2"
        subprocess.run(
            ["scontrol", "update", f"JobId={environment['SLURM_JOB_ID']}", "EndTime=now+1"],
            check=True,
        )

        _, environment = monitor.pause_next_job()
        after_time_limit = read_resume_position()
        subprocess.run(["scancel", environment["SLURM_JOB_ID"]], check=True)

        orphan, _ = monitor.pause_next_job()
        assert (0, 0) < after_time_limit < read_resume_position()
        driver.kill()
        driver.wait()
        cluster.run_snakemake("--unlock")
        driver = monitor.start_driver()
        wait_until(lambda: monitor.is_logged("waiting for another job"))
        orphan.send_signal(signal.SIGCONT)
        assert driver.wait(240) == 0
    finally:
        driver.kill()
    recovered = read_model(cluster.directory / WEIGHTS)
    assert read_resume_position()[0] == EPOCHS
    np.testing.assert_equal(recovered.weights, uninterrupted.weights)
    assert recovered.metadata.model_dump_json() == uninterrupted.metadata.model_dump_json()


def test_job_without_its_requested_gpu_fails(cluster):
    """The request is a `gres`, beside a `gpu_model` that must not become --gpus=fake:0."""
    cluster.run_snakemake("results/mine/own/dataset.h5", "--configfile", "mine.yaml")
    request = ["train:gres=gpu:fake:1", "train:gpu=0", "train:gpu_model=fake"]
    cluster.run_snakemake(
        *TRAIN_ARGUMENTS,
        *("--config", "training={allow_cpu: false}", "--set-resources", *request),
        *("--profile", "slurm", *FAST_POLLING, "--retries", "0"),
        expect_success=False,
    )
    assert "asked for a GPU but sees none" in JobMonitor(cluster).log.read_text()


def test_missing_gpu_stops_the_run_before_any_download(slurm, project, server):
    project.redirect_downloads(f"{server}/g.fil")
    output = project.run_snakemake(
        "--config", "extends=public", "--profile", "slurm", *FAST_POLLING, expect_success=False
    )
    assert output.count("has been submitted with SLURM jobid") == 1
    assert "asked for a GPU but sees none" in output
    assert "nothing was downloaded" in output
    assert not (project.directory / "resources/downloads").exists()
