# The run's settings, and the names that several rule files use.

import sys
from pathlib import Path

ROOT = Path(workflow.basedir)
sys.path.insert(0, str(ROOT / "workflow/src"))

from zcast.config.registry import get_calibration_method
from zcast.config.run import load_run_config
from zcast.config.studies import STUDY_NAMES
from zcast.core.errors import InputError
from zcast.workflow.commands import (
    NETWORK_SHELL,
    STEP_SHELL,
    TRAINING_SHELL,
    StepBinder,
    configure_environment,
)
from zcast.workflow.preflight import check_gpu_before_downloads
from zcast.workflow.resources import remove_default_rate_limit, scale_memory, scale_runtime
from zcast.workflow.resubmission import resubmit_after_time_limit
from zcast.workflow.sources import DOWNLOAD_DIRECTORY, Sources, read_source_table
from zcast.workflow.targets import PARTS, select_report_parts
from zcast.workflow.variants import VariantPlan

try:
    CONFIG = load_run_config(config)
    VARIANT_PLAN = VariantPlan(CONFIG)
    RUN = Path("results") / CONFIG.run
    SIMULATED = CONFIG.simulate is not None
    SOURCE_DIRECTORY = RUN / "simulated" if SIMULATED else Path(CONFIG.mirror or DOWNLOAD_DIRECTORY)
    SOURCE_TABLE = read_source_table(ROOT / "resources/sources.tsv")
    SOURCES = {
        part: Sources(SOURCE_TABLE, SOURCE_DIRECTORY, CONFIG.paths, is_simulated=SIMULATED)
        for part in PARTS
    }
except InputError as error:
    raise WorkflowError(str(error)) from None

SEED = CONFIG.seed
GALAXIES = CONFIG.galaxies
QUASARS = CONFIG.quasars
STUDIES = CONFIG.studies
OWN = CONFIG.own
CPU_ENV = str(ROOT / "envs/cpu.yaml")
STAMP_SOURCE = "mosaic" if GALAXIES.morphology == "mosaic" else "galsim"

# A task is a directory that holds a dataset, and one directory per model.
MOCK_TASKS = r"galaxies|studies/\w+/[\w.]+"
VARIANT_PREFIX = rf"(?:variants/(?:{VARIANT_PLAN.name_pattern})/seed\d+/)?"
DATASET = RUN / "{task}/dataset.h5"
MODEL = RUN / "{task}/{model}"
FOLD = RUN / "quasars/{target}/fold{fold}"
MORPHOLOGIES = RUN / "galaxies/morphologies/{shard}.h5"
GALAXY_MODELS = [RUN / "galaxies" / model for model in GALAXIES.networks]

configure_environment()
bind_step = StepBinder(SEED, SOURCES).bind_step


container: CONFIG.container


wildcard_constraints:
    shard=r"\d+",
    model=r"\w+",
    part="|".join([*PARTS, "own"]),
    study="|".join(STUDY_NAMES),
    variant=r"[\w.]+",
    target="class|redshift",
    fold=r"\d+",
    task=rf"{VARIANT_PREFIX}(?:own|{MOCK_TASKS}|quasars/\w+/fold\d+)",


include: "functions/variants.smk"


def select_settings(section, *keys):
    """Return only the settings that a step uses, so that the others do not rerun it."""
    return {key: getattr(section, key) for key in keys}


def select_calibration_method(wildcards):
    """Return the calibration method of the job's model."""
    if parse_job_task(wildcards).part != "own" and not QUASARS.is_calibrated(wildcards.model):
        return "none"
    return get_calibration_method(wildcards.model, get_job_config(wildcards).calibration.method)


def list_part_files(name, include_studies=True):
    """Return the file `name` of each part of the report. Only local rules know the targets.

    No rule matches an absolute path, so `snakemake quasars` never brings galaxies up to date.
    """
    finished_parts = [part for part in ("own", *PARTS) if (RUN / part / "section.html").exists()]
    parts = select_report_parts(
        workflow.dag_settings.targets,
        finished_parts,
        has_own_data=OWN.table is not None,
        included_studies=STUDIES.include,
    )
    paths = []
    for part, is_requested in parts.items():
        path = RUN / part / name
        if part.startswith("studies/") and not include_studies:
            continue
        if is_requested:
            paths.append(path)
        elif path.exists():
            paths.append(path.resolve())
    return paths
