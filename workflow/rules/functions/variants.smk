# How a job of a variant or a repeat finds its settings, and the inputs that it shares.

from zcast.config.quasars import get_members
from zcast.config.variants import BASELINE
from zcast.workflow.variants import TASK_LABELS, Task


def parse_job_task(wildcards):
    """Return the job's task. A job without the wildcard `task` is one of the baseline."""
    return VARIANT_PLAN.parse_task(wildcards.get("task", ""))


def get_job_config(wildcards):
    """Return the run's settings, with the changes of the job's variant if it has one."""
    return VARIANT_PLAN.get_config(wildcards.get("variant_name", parse_job_task(wildcards).variant))


def locate_dataset(wildcards):
    """Return the dataset of the job's network."""
    task = parse_job_task(wildcards)
    return RUN / VARIANT_PLAN.locate_stage("dataset", task, wildcards.model) / "dataset.h5"


def locate_model_file(stage, task, model):
    """Return the `weights`, `outputs` or `predictions` of `model`, whichever task computes them."""
    name = "outputs.h5" if stage == "outputs" else stage
    return RUN / VARIANT_PLAN.locate_stage(stage, task, model) / model / name


def locate_weights(wildcards):
    return locate_model_file("weights", parse_job_task(wildcards), wildcards.model)


def locate_outputs(wildcards):
    return locate_model_file("outputs", parse_job_task(wildcards), wildcards.model)


def locate_fold_file(wildcards, stage, target, fold, model):
    """Return `locate_model_file` on one quasar fold, for the job's variant and seed."""
    directory = f"quasars/{target}/fold{fold}"
    task = Task(wildcards.variant_name, int(wildcards.training_seed), directory)
    return locate_model_file(stage, task, model)


def list_variant_fluxes(wildcards):
    """Return the fluxes of the job's variant, which are the baseline's for the same aperture."""
    is_shared = get_job_config(wildcards).galaxies.aperture == GALAXIES.aperture
    directory = RUN if is_shared else RUN / "variants" / wildcards.variant_name
    return expand(directory / "galaxies/fluxes/{shard}.h5", shard=SHARDS)


def list_compared_files(wildcards):
    """Return the true values, and each side's predictions for each training seed."""
    part = VARIANT_PLAN.parse_task(wildcards.compared_task).part
    files = {"dataset": RUN / part / "dataset.h5"}
    for side, name in (("baseline", BASELINE), ("variant", wildcards.variant_name)):
        tasks = VARIANT_PLAN.list_repeats(name, wildcards.compared_task, wildcards.model)
        files[side] = [RUN / task / wildcards.model / "predictions" for task in tasks]
    return files


def list_comparisons(wildcards):
    """Return the comparisons of the report's parts, in the manner of `list_part_files`."""
    sections = list_part_files("section.html", include_studies=False)
    requested_parts = {path.parent.name for path in sections if not path.is_absolute()}
    paths = []
    for task, model in VARIANT_PLAN.list_comparisons():
        path = RUN / "variants" / task.variant / task.directory / model / "comparison.csv"
        if task.part in requested_parts:
            paths.append(path)
        elif path.exists():
            paths.append(path.resolve())
    return paths


def list_variant_sections(wildcards):
    """Return the variants' section of the report, if it has any comparison."""
    return [RUN / "variants/section.html"] if list_comparisons(wildcards) else []
