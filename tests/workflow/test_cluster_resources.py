"""GPU requests, threads, resubmission and environments, without a cluster."""

import os
import re
import tomllib
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from packaging.requirements import Requirement

from zcast.config.base import WORKFLOW_ROOT
from zcast.models.checkpoints import Checkpoint
from zcast.workflow import resubmission, runner
from zcast.workflow.environments import PIN_FILES, render_environment
from zcast.workflow.gpu_requests import resolve_gpu_request
from zcast.workflow.resources import remove_default_rate_limit, select_network_threads

DEFAULTS = {"slurm_partition": "cpu"}
ENVS = WORKFLOW_ROOT / "envs"


def resolve_set_values(requested, uses_gpu=True, gpu_limit=None):
    resolved = resolve_gpu_request(requested, DEFAULTS, uses_gpu=uses_gpu, gpu_limit=gpu_limit)
    return {name: value for name, value in resolved.items() if value}


@pytest.mark.parametrize(
    ("requested", "gpu_limit", "expected"),
    [
        ({}, None, {}),
        ({}, 2, {"gpu": 1, "gpu_count": 1}),
        ({"gpu": 0}, 2, {}),
        ({"gpu": 2}, None, {"gpu": 2, "gpu_count": 2}),
        ({"gpu": "<TBD>"}, None, {"gpu": 1, "gpu_count": 1}),
        ({"gpu": 0, "gpu_model": "a100"}, None, {}),
        ({"gpu": 1, "gpu_model": "a100"}, 0, {}),
        ({"gpu_model": "a100"}, None, {"gpu": 1, "gpu_model": "a100", "gpu_count": 1}),
        ({"gres": "gpu"}, 1, {"gres": "gpu", "gpu_count": 1}),
        ({"gres": "gpu:v100"}, None, {"gres": "gpu:v100", "gpu_count": 1}),
        ({"gpu": 0, "gres": "gpu:v100:2"}, 0, {"gres": "gpu:v100:2", "gpu_count": 2}),
        ({"gres": "scratch:10G"}, None, {"gres": "scratch:10G"}),
    ],
)
def test_gpu_count_follows_every_form_of_request(requested, gpu_limit, expected):
    assert resolve_set_values(requested, gpu_limit=gpu_limit) == expected


@pytest.mark.parametrize("gpu_request", [{"gpu": 1, "gpu_model": "a100"}, {"gres": "gpu:1"}])
def test_numpy_job_takes_the_default_node(gpu_request):
    requested = gpu_request | {"slurm_partition": "gpu", "constraint": "ampere"}
    assert resolve_set_values(requested, uses_gpu=False) == DEFAULTS


def test_numpy_job_keeps_a_partition_that_was_set_without_a_gpu():
    requested = {"slurm_partition": "long"}
    assert resolve_set_values(requested | {"gpu": 0}, uses_gpu=False) == requested


@pytest.mark.slow
def test_profile_of_release_0_3_requests_gpus_only_for_keras_jobs(project):
    request = {"gpu": 1, "gpu_model": "a100", "slurm_partition": "gpu"}
    profile = yaml.safe_load((project.directory / "slurm/config.yaml").read_text())
    profile["set-resources"] = {"train": request, "draw_outputs": request}
    profile["default-resources"] = DEFAULTS
    (project.directory / "slurm/config.yaml").write_text(yaml.safe_dump(profile))
    plan = project.run_snakemake("results_page", "--profile", "slurm", "--dry-run")
    gpu_jobs = set()
    for rule, details in re.findall(r"^ *(?:local)?rule (\w+):\n((?: +\S.*\n)+)", plan, re.M):
        resources = re.search(r"resources: .*", details)[0]
        has_gpu = "gpu=1" in resources
        assert ("gpu_model=a100" in resources) == has_gpu
        assert f"slurm_partition={'gpu' if has_gpu else 'cpu'}" in resources
        if has_gpu:
            gpu_jobs.add((rule, re.search(r"wildcards: .*model=(\w+)", details)[1]))
    keras_networks = {"mlp", "cnn", "hybrid", "transfer", "lci_cnn"}
    assert gpu_jobs == {
        *(("train", name) for name in (*keras_networks, "flux_net", "stamp_net", "epoch_net")),
        *(("draw_outputs", name) for name in keras_networks),
    }


def test_threads_within_a_slurm_job_are_its_allocation(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "3")
    assert select_network_threads(2, is_main_process=False) == 3
    assert select_network_threads(64, is_main_process=False) == 3
    assert select_network_threads(4, is_main_process=True) == 2


@pytest.mark.parametrize(("gpu_count", "expected"), [(0, ""), (1, "3")])
def test_only_a_job_with_a_gpu_request_sees_gpus(monkeypatch, gpu_count, expected):
    monkeypatch.setattr(os, "environ", {"CUDA_VISIBLE_DEVICES": "3"})
    monkeypatch.setattr(runner, "retain_freed_memory", lambda: None)
    monkeypatch.setattr(runner, "logging", SimpleNamespace(**vars(runner.logging)))
    runner.logging.basicConfig = lambda **options: None
    runner.logging.getLogger = runner.logging.Logger
    runner.configure_process(gpu_count)
    assert os.environ["CUDA_VISIBLE_DEVICES"] == expected


def test_timeout_is_refunded_only_after_progress(tmp_path, monkeypatch):
    monkeypatch.setattr(resubmission, "MAX_RESUBMISSIONS", 3)
    reported_messages = []
    executor = SimpleNamespace(report_job_error=lambda _, msg: reported_messages.append(msg))
    resubmission.resubmit_after_time_limit(SimpleNamespace(_executor=executor))
    checkpoint = Checkpoint(tmp_path / "checkpoint.h5", "key")

    def is_refunded(step_count, status="TIMEOUT", rule_name="train"):
        if step_count:
            checkpoint.save({"weights": np.zeros(1)}, {"steps": step_count})
        job = SimpleNamespace(name=rule_name, output=[tmp_path / "weights"], attempt=1)
        executor.report_job_error(SimpleNamespace(job=job), msg=f"SLURM status is: '{status}'.")
        return job.attempt == 0

    assert not is_refunded(None)
    assert not is_refunded(5, status="CANCELLED")
    assert not is_refunded(5, rule_name="draw_outputs")
    refunds = [is_refunded(step_count) for step_count in (5, 5, 9, 5, 12, 15)]
    assert refunds == [True, False, True, False, True, False]
    assert len(reported_messages) == 9


def test_scheduler_without_the_private_attributes_is_tolerated():
    remove_default_rate_limit(object())
    resubmission.resubmit_after_time_limit(object())


@pytest.mark.parametrize("name", PIN_FILES)
def test_conda_environment_is_current_and_self_contained(name):
    text = (ENVS / name).read_text()
    assert text == render_environment(WORKFLOW_ROOT, name), (
        "run python -I workflow/src/zcast/workflow/environments.py"
    )
    pins = yaml.safe_load(text)["dependencies"][-1]["pip"]
    assert all(re.fullmatch(r"[\w-]+==[\w.]+", pin) for pin in pins)


def test_pins_satisfy_the_bounds_on_snakemake_and_cudnn():
    project = tomllib.loads((WORKFLOW_ROOT / "pyproject.toml").read_text())["project"]
    declared = [*project["dependencies"], *project["optional-dependencies"]["cuda"]]
    specifiers = {item.name: item.specifier for item in map(Requirement, declared)}
    versions = dict(re.findall(r"([\w-]+)==(\S+)", (ENVS / "gpu.yaml").read_text()))
    for name in ("snakemake", "snakemake-executor-plugin-slurm", "nvidia-cudnn-cu12"):
        assert "<" in str(specifiers[name])
        assert versions[name] in specifiers[name]


def test_container_uses_the_pins_and_python_of_the_project():
    definition = (ENVS / "zcast.def").read_text()
    assert f"From: python:{(WORKFLOW_ROOT / '.python-version').read_text().strip()}\n" in definition
    assert re.findall(r"^ +envs/(\S+) ", definition, re.M) == PIN_FILES["gpu.yaml"]
