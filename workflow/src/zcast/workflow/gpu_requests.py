"""Which jobs request a GPU from the executor, and how many.

A profile sets resources per rule, but whether a job uses a GPU depends on its network.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

type ResourceValues = dict[str, int | str | None]

GPU_RESOURCES = frozenset({"gpu", "gpu_model", "gpu_manufacturer", "cpus_per_gpu", "tasks_per_gpu"})
# These describe the job. All others, such as a partition or a constraint, select its node.
JOB_RESOURCES = frozenset(
    {"_cores", "_nodes", "allow_cpu", "gpu_count", "runtime", "tmpdir"}
    | {f"{name}{unit}" for name in ("mem", "disk") for unit in ("", "_mb", "_mib")}
)


def count_gres_gpus(gres: object) -> int:
    """Return the number of GPUs in a Slurm `gres`: `gpu`, `gpu:2`, `gpu:a100` or `gpu:a100:2`."""
    name, *fields = str(gres).split(":")
    if name != "gpu":
        return 0
    return int(fields[-1]) if fields and fields[-1].isdigit() else 1


def resolve_gpu_request(
    requested: ResourceValues, defaults: ResourceValues, *, uses_gpu: bool, gpu_limit: int | None
) -> ResourceValues:
    """Return the resources that select a job's node, with `gpu_count` for its device check.

    Parameters
    ----------
    requested
        The rule's resources, with the profile's `set-resources` applied. None means unset.
    defaults
        The profile's `default-resources`, which select the node of a job that uses no GPU.
    gpu_limit
        The value of `--resources gpu=N`. If the rule's request is unset, it implies one GPU.
    """
    gres_count = count_gres_gpus(requested.get("gres"))
    gpu = requested.get("gpu")
    if gpu is None:
        gpu = int(not gres_count and bool(requested.get("gpu_model") or gpu_limit))
    elif isinstance(gpu, str):  # "<TBD>" if the request depends on an input that is still missing
        gpu = int(gpu) if gpu.isdigit() else 1
    if gpu_limit is not None:
        gpu = min(gpu, gpu_limit)
    gpu_count = gpu or gres_count

    resolved = requested | {"gpu": gpu, "gpu_count": gpu_count}
    if not gpu:
        resolved["gpu_model"] = None  # the Slurm plugin would submit --gpus=<model>:0
    if gpu_count and not uses_gpu:
        resolved = {name: defaults.get(name) for name in resolved}
        resolved |= dict.fromkeys(GPU_RESOURCES & resolved.keys()) | {"gpu": 0, "gpu_count": 0}
        if count_gres_gpus(resolved.get("gres")):
            resolved["gres"] = None
    return resolved


def configure_gpu_requests(
    workflow: Any, rule_name: str, uses_gpu: Callable[[Any], bool] = lambda wildcards: True
) -> None:
    """Make each job of a rule take its resources from `resolve_gpu_request`.

    Snakemake applies `set-resources` over the rule's own, so they are replaced afterwards.
    """
    resources = workflow.get_rule(rule_name).resources
    requested = {name: resources[name] for name in resources.keys() - JOB_RESOURCES}
    defaults = workflow.resource_settings._parsed_default_resources
    gpu_limit = workflow.global_resources.get("gpu").value

    def evaluate_resources(source: Mapping[str, Any], wildcards: Any, **job: Any) -> ResourceValues:
        names = requested.keys() & source.keys()
        return {name: source[name].evaluate(wildcards, **job).value for name in names}

    def resolve_resource(name: str, wildcards: Any, **job: Any) -> int | str | None:
        return resolve_gpu_request(
            evaluate_resources(requested, wildcards, **job),
            evaluate_resources(defaults, wildcards, **job),
            uses_gpu=uses_gpu(wildcards),
            gpu_limit=gpu_limit,
        )[name]

    for name in {*requested, "gpu", "gpu_count"}:
        resources[name] = partial(resolve_resource, name)
