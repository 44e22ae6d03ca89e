from zcast.config.registry import get_network_spec
from zcast.workflow.resources import select_network_threads


def count_network_threads(wildcards):
    """Return the threads of a job that runs a network."""
    return select_network_threads(workflow.cores, is_main_process=workflow.is_main_process)


def has_keras_runtime(wildcards):
    """Return whether the job's network predicts in Keras. The others use NumPy, on a CPU."""
    return get_network_spec(wildcards.model).runtime == "keras"


def list_parent_weights(wildcards):
    """Return the weights of the networks whose layers the job's network starts from."""
    parents = get_network_spec(wildcards.model).parents
    return [locate_model_file("weights", parse_job_task(wildcards), parent) for parent in parents]


def select_recipe(wildcards):
    """Return the recipe for the job's network and its task's target."""
    target = VARIANT_PLAN.get_target(parse_job_task(wildcards))
    recipe_name = get_network_spec(wildcards.model).get_recipe_name(target)
    return get_job_config(wildcards).training.recipes[recipe_name]


def estimate_training_runtime(wildcards, input, attempt):
    """Return minutes in proportion to the passes over the dataset."""
    recipe = select_recipe(wildcards)
    minutes_per_pass = get_network_spec(wildcards.model).minutes_per_gigabyte
    estimate_runtime = scale_runtime(20, minutes_per_pass * recipe.epochs * recipe.repeats)
    return estimate_runtime(wildcards, input, attempt)
