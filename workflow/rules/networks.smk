# Training, calibration and PDFs, for every network and task.

from zcast.config.registry import list_networks
from zcast.workflow.gpu_requests import configure_gpu_requests


include: "functions/networks.smk"


NETWORK_PATTERN = "|".join(list_networks())
CALIBRATED_TASKS = rf"{VARIANT_PREFIX}(?:own|{MOCK_TASKS}|quasars/redshift/fold\d+)"
ALLOW_CPU = CONFIG.training.allow_cpu
GPU_ENV = str(ROOT / "envs/gpu.yaml")
NETWORK_ENV = CPU_ENV if ALLOW_CPU else GPU_ENV


rule check_device:
    """Fail unless a job can use a GPU. It has no output, so it runs whenever it is the target."""
    log:
        RUN / "logs/check_device.log",
    conda:
        GPU_ENV
    resources:
        mem_mb=scale_memory(4000),
        runtime=scale_runtime(10),
        allow_cpu=0,
    params:
        **bind_step("check_device", is_hashed=False),
    shell:
        NETWORK_SHELL


rule train:
    """One network's weights, at the epoch with the lowest validation loss."""
    input:
        dataset=locate_dataset,
        parents=list_parent_weights,
    output:
        directory(MODEL / "weights"),
    log:
        RUN / "logs/train/{task}/{model}.log",
    benchmark:
        RUN / "benchmarks/train/{task}/{model}.tsv"
    wildcard_constraints:
        model=NETWORK_PATTERN,
    priority: 1
    conda:
        NETWORK_ENV
    threads: count_network_threads
    resources:
        mem_mb=scale_memory(2500, 2500),
        runtime=estimate_training_runtime,
        allow_cpu=int(ALLOW_CPU),
    params:
        **bind_step(
            "train",
            hashed_networks=lambda w: [w.model],
            network=lambda w: w.model,
            recipe=select_recipe,
            seed=lambda w: parse_job_task(w).seed,
        ),
    shell:
        TRAINING_SHELL


rule draw_outputs:
    """The network's raw outputs for the held-out objects, under draws of its weights."""
    input:
        dataset=locate_dataset,
        weights=locate_weights,
    output:
        MODEL / "outputs.h5",
    log:
        RUN / "logs/draw_outputs/{task}/{model}.log",
    benchmark:
        RUN / "benchmarks/draw_outputs/{task}/{model}.tsv"
    wildcard_constraints:
        model=NETWORK_PATTERN,
    conda:
        NETWORK_ENV
    threads: count_network_threads
    resources:
        mem_mb=scale_memory(2000, 1500),
        runtime=scale_runtime(20, 10),
        allow_cpu=int(ALLOW_CPU),
    params:
        **bind_step(
            "draw_outputs",
            hashed_networks=lambda w: [w.model],
            draws=lambda w: get_job_config(w).prediction.draws,
            seed=SEED,
        ),
    shell:
        NETWORK_SHELL


configure_gpu_requests(workflow, "check_device")
configure_gpu_requests(workflow, "train")
configure_gpu_requests(workflow, "draw_outputs", uses_gpu=has_keras_runtime)


rule calibrate:
    """The finished model: the weights, with PDFs calibrated on the calibration split."""
    input:
        dataset=locate_dataset,
        weights=locate_weights,
        outputs=locate_outputs,
    output:
        directory(MODEL / "model"),
    log:
        RUN / "logs/calibrate/{task}/{model}.log",
    benchmark:
        RUN / "benchmarks/calibrate/{task}/{model}.tsv"
    wildcard_constraints:
        model=NETWORK_PATTERN,
        task=CALIBRATED_TASKS,
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1500, 500),
        runtime=scale_runtime(10),
    params:
        **bind_step(
            "calibrate",
            method=select_calibration_method,
            grid_step=lambda w: get_job_config(w).prediction.grid_step,
        ),
    shell:
        STEP_SHELL


rule make_pdfs:
    """The test objects' catalogue and PDFs."""
    input:
        dataset=locate_dataset,
        model=rules.calibrate.output,
        outputs=locate_outputs,
    output:
        directory(MODEL / "predictions"),
    log:
        RUN / "logs/make_pdfs/{task}/{model}.log",
    benchmark:
        RUN / "benchmarks/make_pdfs/{task}/{model}.tsv"
    wildcard_constraints:
        model=NETWORK_PATTERN,
        task=CALIBRATED_TASKS,
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1500, 1000),
        runtime=scale_runtime(10, 5),
    params:
        **bind_step("make_pdfs"),
    shell:
        STEP_SHELL
