import json
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

import zcast
from sample_data import make_catalog

STORED_MODEL = Path(__file__).parents[1] / "stored/format1/models/flux_net"
ZCAST = [sys.executable, "-m", "zcast"]


def run_zcast(*arguments, cwd=None):
    return subprocess.run([*ZCAST, *map(str, arguments)], cwd=cwd, capture_output=True, text=True)


def test_version_is_the_packages():
    assert run_zcast("--version").stdout == f"zcast {metadata.version('zcast')}\n"


@pytest.mark.slow
def test_training_is_quiet_and_its_model_loads_elsewhere(table, tmp_path):
    make_catalog(300).to_csv(tmp_path / "train.csv", index=False)
    process = run_zcast("train", "train.csv", "--out", "m", "--recipe", "epochs=2", cwd=tmp_path)
    assert process.returncode == 0 and "nmad" in process.stdout and "epoch 1/2" in process.stderr
    assert not [
        word for word in ("WARNING", "oneDNN", "cuda", "\x1b", "\r") if word in process.stderr
    ]
    assert {path.suffix for path in (tmp_path / "m").iterdir()} == {".json", ".h5", ".csv"}
    assert json.loads((tmp_path / "m/model.json").read_text())["format_version"] == 1
    assert zcast.load_model(tmp_path / "m").predict(table).catalog["z_median"].notna().all()


@pytest.mark.slow
def test_interrupted_training_resumes_and_blocks_a_second_command(tmp_path):
    make_catalog(300).to_csv(tmp_path / "train.csv", index=False)
    arguments = ["train", "train.csv", "--recipe", "epochs=60", "members=2", "--out"]
    command = [*ZCAST, *arguments, "resumed"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("epoch 1/60"))
        process.send_signal(signal.SIGSTOP)
        second = run_zcast(*arguments, "resumed", cwd=tmp_path)
        process.send_signal(signal.SIGTERM)
        process.send_signal(signal.SIGCONT)
        assert "a rerun resumes" in process.stderr.read()
    assert process.returncode and "another zcast command" in second.stderr
    assert "resuming after" in run_zcast(*arguments, "resumed", cwd=tmp_path).stderr
    run_zcast(*arguments, "uninterrupted", cwd=tmp_path)
    models = [zcast.load_model(tmp_path / name) for name in ("resumed", "uninterrupted")]
    np.testing.assert_equal(*(model.stored.weights for model in models))
    assert not list((tmp_path / "resumed").glob("*/"))


@pytest.mark.slow
def test_bad_input_gives_one_message_with_options_and_no_output(table, tmp_path):
    table.assign(ebv=0).drop(columns="mag_err_u").to_csv(tmp_path / "t.csv", index=False)
    process = run_zcast("predict", STORED_MODEL, "t.csv", "--out", "out", cwd=tmp_path)
    assert process.returncode == 1 and "Traceback" not in process.stderr
    message = process.stderr.splitlines()[-1]
    assert message.startswith("error: t.csv: column 'mag_u' has no errors")
    assert "--columns" in message and "`" not in message
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]
