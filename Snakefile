# zcast: calibrated redshift PDFs from survey fluxes and images. See README.md.

from snakemake.utils import min_version

min_version("9.27")

# Snakemake merges --configfile over this file, so the demo's tiny settings would leak into real runs.
if not workflow.overwrite_configfiles and "extends" not in config:

    configfile: Path(workflow.basedir) / "config/demo.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/seds.smk"
include: f"workflow/rules/{STAMP_SOURCE}.smk"
include: "workflow/rules/mock.smk"
include: "workflow/rules/ideal.smk"
include: "workflow/rules/stripe82.smk"
include: "workflow/rules/baselines.smk"
include: "workflow/rules/candidates.smk"


if SIMULATED:

    include: "workflow/rules/simulate_cosmos.smk"
    include: "workflow/rules/simulate_stripe82.smk"


include: "workflow/rules/sources.smk"
include: "workflow/rules/networks.smk"
include: "workflow/rules/scores.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/studies.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/own.smk"
include: "workflow/rules/variants.smk"
include: "workflow/rules/stages.smk"


onstart:
    check_gpu_before_downloads(workflow)
    remove_default_rate_limit(workflow.scheduler)
    resubmit_after_time_limit(workflow.scheduler)


rule all:
    """Both papers, or your own data if the config names any, through to results/<run>/report.html."""
    default_target: True
    input:
        rules.write_report.output,


rule galaxies:
    """Zhou et al. 2022 alone."""
    input:
        rules.write_report.output,


rule quasars:
    """Pasquet-Itam & Pasquet 2018 alone."""
    input:
        rules.write_report.output,


for target in ["studies", *(f"study_{study}" for study in STUDY_NAMES)]:

    rule:
        """The galaxy networks on other datasets (docs/studies.md)."""
        name:
            target
        input:
            rules.write_report.output,


rule results_page:
    """Both papers and every study, through to results/<run>/results.md as well."""
    input:
        rules.write_report.output,
        rules.write_results.output,


rule predict:
    """A catalogue and PDFs for the objects that the config names under `predict`."""
    input:
        rules.merge_shards.output,
