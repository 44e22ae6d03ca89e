"""The runs other than the demo."""

import hashlib
import inspect
import re
import shlex
import shutil
import subprocess
import sys
import tarfile

import numpy as np
import pytest
import yaml
from astropy.io import fits
from astropy.table import Table

from support import make_acs_cutout
from zcast.data.store import read_store
from zcast.surveys.synthetic.cosmos_images import ACS_NOISE
from zcast.workflow.runner import load_step, parse_arguments

pytestmark = pytest.mark.slow

PUBLIC = ("--configfile", "config/public.yaml")


def test_paper_run_plans_without_data(project):
    jobs = project.plan_jobs("--configfile", "config/paper.yaml")
    assert jobs["cut_stamps"] == 36
    assert jobs["train"] == 6 * (1 + 2 + 1) + 4 * 5  # with two training sizes and one SNR cut
    assert jobs["plot_study"] == 2
    assert jobs["search_features"] == 5 * 5
    assert jobs["download"] > 2 * 36
    assert not [rule for rule in jobs if rule.startswith("simulate")]


def test_paper_run_calibrates_every_quasar_model_but_the_cnn(project):
    plan = project.run_snakemake(
        "quasars", "--configfile", "config/paper.yaml", "--dry-run", "--printshellcmds"
    )
    commands = [line for line in plan.splitlines() if "zcast.workflow.runner" in line]
    uncalibrated = [line for line in commands if re.search(r"method\W+none", line)]
    assert len(uncalibrated) == 5
    assert all("lci_cnn/model" in line for line in uncalibrated)


def test_mirror_replaces_every_public_download(project, data_directory):
    for files in (["config/public.yaml"], ["config/public.yaml", "config/zcosmos.yaml"]):
        jobs = project.plan_jobs("--configfile", *files, "--config", f"mirror={data_directory}")
        assert "download" not in jobs
        assert {"borrow_stamps", "ingest_stripe82", "check_sources"} <= set(jobs)


def test_download_runs_once_and_retries_a_bad_checksum(project, server):
    table = project.directory / "resources/sources.tsv"
    arguments = ("resources/downloads/filters/csst/g.fil", *PUBLIC)
    text = re.sub(r"\t(https?|ftp)://\S+", f"\t{server}/g.fil", table.read_text())
    table.write_text(text)
    assert project.run_snakemake(*arguments, expect_success=False).count("Trying to restart") == 3
    assert not (project.directory / arguments[0]).exists()
    table.write_text(re.sub(r"[0-9a-f]{64}", hashlib.sha256(b"curve").hexdigest(), text))
    project.run_snakemake(*arguments)
    assert (project.directory / arguments[0]).read_text() == "curve"
    plan = project.run_snakemake("seds", *PUBLIC, "--dry-run", "--forceall")
    assert "output: resources/downloads/filters/csst/r.fil" in plan
    assert "output: resources/downloads/filters/csst/g.fil" not in plan


def test_stage_target_verifies_only_the_sources_that_it_reads(project, results):
    """The simulated files are a mirror with wrong checksums, and here without the mosaic."""
    mirror = project.directory / "mirror"
    shutil.copytree(results / "simulated", mirror, ignore=shutil.ignore_patterns("acs"))
    (project.directory / "run.yaml").write_text(yaml.safe_dump({"run": "a", "mirror": "mirror"}))
    project.run_snakemake("seds", "--configfile", "run.yaml", expect_success=False)
    log = (project.directory / "results/a/logs/ingest_library.log").read_text()
    assert re.fullmatch(r"error: mirror/lephare-data/\S+: its checksum differs .*\n", log)
    assert not (project.directory / "results/a/galaxies/library.h5").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ("results_page",),
        ("results_page", *PUBLIC),
        ("galaxies", *PUBLIC, "config/zcosmos.yaml"),
        ("results_page", "--configfile", "config/paper.yaml"),
        (
            "galaxies",
            "--configfile",
            "config/paper.yaml",
            "--config",
            "galaxies={morphology: galsim}",
        ),
        ("all", "predict", "--config", "own={table: Snakefile}", "predict={table: Snakefile}"),
    ],
    ids=["demo", "public", "zcosmos", "paper", "galsim", "own"],
)
def test_every_command_matches_its_step_signature(project, arguments):
    plan = project.run_snakemake(*arguments, "--dry-run", "--printshellcmds")
    commands = re.findall(r"-m zcast\.workflow\.runner (.*) (?:&>|2>&1) ", plan)
    assert len(commands) > 10
    for command in commands:
        step = load_step(parse_arguments(shlex.split(command)))
        inspect.signature(step).bind()


def test_unknown_key_fails_before_any_job(project):
    assert "unknown key sede; did you mean seed?" in project.run_snakemake(
        "--config", "sede=1", expect_success=False
    )
    assert not (project.directory / "results").exists()


def test_graph_building_imports_no_heavy_library(project):
    command = [sys.executable, "-X", "importtime", "-m", "snakemake", "results_page", "--dry-run"]
    process = subprocess.run(
        command, cwd=project.directory, capture_output=True, text=True, check=True
    )
    modules = set(re.findall(r"^import time:.*\| +(\S+)$", process.stderr, re.MULTILINE))
    assert "zcast.config.run" in modules
    assert not {"tensorflow", "keras", "astropy", "scipy"} & modules


def write_galsim_archive(directory, catalog, rng):
    """Stamps for every fourth galaxy, and one for a galaxy that is not in the catalogue."""
    ra, dec = (np.append(catalog[name][::4], 10.0) for name in ("ra", "dec"))
    (directory / "sample").mkdir()
    images = [fits.ImageHDU(make_acs_cutout(rng, (21, 0.2, 0), size=75)[5:]) for _ in ra]
    fits.HDUList([fits.PrimaryHDU(), *images]).writeto(directory / "sample/images.fits")
    index = {"RA": ra, "DEC": dec, "GAL_HDU": 1 + np.arange(len(ra))}
    constants = {"GAL_FILENAME": "images.fits", "PIXEL_SCALE": 0.03, "NOISE_VARIANCE": ACS_NOISE**2}
    Table(index | {name: [value] * len(ra) for name, value in constants.items()}).write(
        directory / "sample/index.fits"
    )
    with tarfile.open(directory / "my stamps.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(directory / "sample", "sample")
    shutil.rmtree(directory / "sample")
    return {"archive": "my stamps.tar.gz", "catalogs": ["sample/index.fits"]}


def build_dataset(project, results, run, **galaxies):
    paths = {path.name: str(path) for path in (results / "simulated").iterdir() if path.is_dir()}
    config = {"run": run, "paths": paths, "galaxies": galaxies}
    (project.directory / "own.yaml").write_text(yaml.safe_dump(config))
    project.run_snakemake(f"results/{run}/galaxies/dataset.h5", "--configfile", "own.yaml")
    return read_store(project.directory / f"results/{run}/galaxies/dataset.h5", "dataset")


def test_galsim_stamps_are_joined_or_borrowed_for_any_shard_count(project, results, rng):
    catalog = read_store(results / "galaxies/catalog.h5", "catalog")
    common = {
        "galsim": write_galsim_archive(project.directory, catalog, rng),
        "cuts": {"field": {"size": 0.058}},
    }
    own = build_dataset(project, results, "own", morphology="galsim", shards=2, **common)
    assert 150 < len(own["id"]) == np.isin(own["id"], catalog["id"][::4]).sum()

    one_shard, three_shards = (
        build_dataset(project, results, "borrowed", morphology="borrowed", shards=n, **common)
        for n in (1, 3)
    )
    np.testing.assert_equal(one_shard, three_shards)
    donors = {
        split: set(one_shard["donor"][one_shard["split"] == split])
        for split in set(one_shard["split"])
    }
    assert not donors["test"] & (donors["train"] | donors["validation"] | donors["calibration"])


def test_default_rate_limit_is_removed_and_a_stricter_one_stays(project):
    with (project.directory / "Snakefile").open("a") as snakefile:
        snakefile.write(
            "\nrule noop:\n    shell: 'true'\n"
            "\nonsuccess:\n    print('is limited:', bool(workflow.scheduler.job_rate_limiter))\n"
        )
    assert "is limited: False" in project.run_snakemake("noop")
    assert "is limited: True" in project.run_snakemake("noop", "--max-jobs-per-timespan", "1/1s")
