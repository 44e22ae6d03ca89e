import re
from contextlib import contextmanager

import pytest

pytestmark = pytest.mark.slow

PACKAGE = "workflow/src/zcast"
REPORT = {"report_galaxies", "write_report"}
SCORES = {"score_galaxies", "gather_scores", "gather_metrics", "plot_redshifts", *REPORT}
NETWORK_RULES = {"train", "draw_outputs", "calibrate", "make_pdfs"}


@contextmanager
def edit_file(project, name, old, new):
    path = project.directory / name
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
    try:
        yield
    finally:
        path.write_text(text)


def test_second_run_has_nothing_to_do(demo):
    assert "Nothing to be done" in demo.run_snakemake()


def test_touching_every_source_file_reruns_nothing(demo):
    for name in ("Snakefile", "config", "envs", "resources", "workflow"):
        for path in (demo.directory / name, *(demo.directory / name).rglob("*")):
            path.touch()
    assert demo.plan_jobs() == {}


def test_comments_docstrings_and_memory_rerun_nothing(demo):
    with (
        edit_file(demo, f"{PACKAGE}/core/ids.py", '"""', '# A comment.\n"""Edited. '),
        edit_file(demo, "workflow/rules/networks.smk", "scale_memory(2500", "scale_memory(9000"),
    ):
        assert demo.plan_jobs() == {}


def test_progress_bar_and_error_messages_rerun_nothing(demo):
    with (
        edit_file(demo, f"{PACKAGE}/core/progress.py", "transient=True", "transient=False"),
        edit_file(demo, f"{PACKAGE}/models/keras/trainer.py", "KL term {", "KL {"),
        edit_file(demo, f"{PACKAGE}/models/keras/device.py", "but sees none", "but has none"),
        edit_file(demo, f"{PACKAGE}/data/store.py", "is not a zcast", "is no zcast"),
    ):
        assert demo.plan_jobs() == {}


def test_new_network_and_config_key_retrain_nothing(demo):
    spec = (
        'NetworkSpec(name="new", module="zcast.models.keras.mlp", class_name="Mlp", '
        'input_kind="photometry", catalog_fluxes="required", output_kind="gaussian", '
        'recipe_kind="variational", minutes_per_gigabyte=1.0),'
    )
    with (
        edit_file(demo, f"{PACKAGE}/config/registry.py", ")\nNETWORKS =", f"{spec})\nNETWORKS ="),
        edit_file(demo, f"{PACKAGE}/config/run.py", "    seed: ", "    new: int = 0\n    seed: "),
    ):
        assert demo.plan_jobs() == {}


@pytest.mark.parametrize(
    ("name", "old", "new", "expected_networks"),
    [
        (
            "models/ensembles/flux_net.py",
            "(features, scaling, xp)",
            "(features, scaling, xp) / 2",
            {"flux_net"},
        ),
        ("features/flux_features.py", "= 0.2", "= 0.3", {"flux_net", "stamp_net", "epoch_net"}),
    ],
)
def test_feature_edit_retrains_only_networks_that_use_it(demo, name, old, new, expected_networks):
    with edit_file(demo, f"{PACKAGE}/{name}", old, new):
        plan = demo.run_snakemake("--dry-run")
    assert set(re.findall(r"output: \S+/(\w+)/weights$", plan, re.MULTILINE)) == expected_networks


def test_plot_edit_reruns_only_that_plot_and_the_report(demo):
    with edit_file(demo, f"{PACKAGE}/report/mock_figures.py", '"total throughput"', '"throughput"'):
        assert set(demo.plan_jobs()) == {"plot_mock", *REPORT}


def test_layer_edit_retrains_only_networks_that_use_it(demo):
    with edit_file(demo, f"{PACKAGE}/models/keras/cnn.py", "LeakyReLU()", "ReLU()"):
        jobs = demo.plan_jobs()
    assert jobs["train"] == 3
    assert set(jobs) == {*NETWORK_RULES, "list_layers", *SCORES}


def test_calibration_setting_does_not_retrain(demo):
    jobs = demo.plan_jobs("--config", "calibration={method: none}")
    assert jobs["calibrate"] == 9
    assert not {"train", "draw_outputs"} & set(jobs)


def test_noise_setting_does_not_rerun_ingestion(demo):
    with edit_file(demo, "resources/surveys/csst.yaml", "read_noise: 5.0", "read_noise: 6.0"):
        jobs = demo.plan_jobs("galaxy_dataset")
    assert set(jobs) == {"observe_stamps", "measure_fluxes", "build_dataset", "galaxy_dataset"}


def test_added_model_does_not_rerun_the_others(demo):
    directory = demo.directory / "results/demo/galaxies"
    demo.run_snakemake(
        "galaxy_scores",
        "--config",
        "galaxies={networks: [mlp, cnn, transfer, flux_net, stamp_net]}",
    )
    (directory / "hybrid").rename(directory / "hybrid_backup")
    try:
        jobs = demo.plan_jobs("galaxy_scores")
    finally:
        (directory / "hybrid_backup").rename(directory / "hybrid")
        demo.run_snakemake()
    expected_rules = (*NETWORK_RULES, "score_galaxies", "gather_scores", "galaxy_scores")
    assert jobs == dict.fromkeys(expected_rules, 1)


def test_quasar_edit_reruns_no_galaxy_job(demo):
    with edit_file(demo, f"{PACKAGE}/readers/light_curves.py", "50_000", "50_001"):
        plan = demo.run_snakemake("--dry-run")
    outputs = " ".join(line for line in plan.splitlines() if line.strip().startswith("output:"))
    assert "quasars/dataset.h5" in outputs
    assert "galaxies" not in outputs


@pytest.mark.parametrize(
    ("target", "name", "old", "new"),
    [
        ("galaxies", f"{PACKAGE}/features/summary_features.py", "(1.0)", "(2.0)"),
        ("quasars", "resources/surveys/csst.yaml", "read_noise: 5.0", "read_noise: 6.0"),
    ],
)
def test_one_target_does_not_update_the_other(demo, target, name, old, new):
    with edit_file(demo, name, old, new):
        assert set(demo.plan_jobs(target)) <= {target, "gather_metrics", "write_report"}
        assert len(demo.plan_jobs()) > 5
