"""The benchmarks take too long to run in CI, so these tests check their imports and outputs."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support import ROOT
from zcast.core.csv_files import write_csv

BENCHMARK_DIRECTORY = Path(__file__).parent
KERAS_SCRIPTS = {"gpu", "step_timer", "stock", "training", "training_baselines"}
SCRIPTS = [
    pytest.param(path.stem, marks=[pytest.mark.slow] * (path.stem in KERAS_SCRIPTS))
    for path in sorted(BENCHMARK_DIRECTORY.glob("*.py"))
    if not path.stem.startswith("test_")
]


@pytest.fixture(autouse=True)
def script_import_path(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARK_DIRECTORY)


@pytest.mark.parametrize("script", SCRIPTS)
def test_script_imports(script):
    assert Path(import_module(script).__file__).parent.samefile(BENCHMARK_DIRECTORY)


def test_speed_cases_name_existing_functions():
    for case in import_module("speed").CASES.values():
        assert callable(getattr(import_module(case.module), case.function))


def test_peer_rows_have_the_layout_of_the_committed_csv(tmp_path):
    peers = import_module("peers")
    baseline_values = np.array([-2.0, -1.0, -3.0])
    scores = {
        "FlexZBoost": dict.fromkeys(peers.PRINTED_METRICS, baseline_values),
        "flux_net": dict.fromkeys(peers.PRINTED_METRICS, baseline_values / 2),
    }
    blocks = [
        peers.make_csv_rows(sample, data_kind, 100, scores)
        for sample, (data_kind, _) in peers.SAMPLES.items()
    ]
    write_csv(tmp_path / "peers.csv", blocks)

    rows = pd.read_csv(tmp_path / "peers.csv")
    expected = pd.read_csv(ROOT / "docs/peers.csv")
    keys = ["sample", "data_kind", "model", "metric"]
    assert peers.CSV_PATH.samefile(ROOT / "docs/peers.csv")
    assert rows.dtypes.equals(expected.dtypes)
    assert rows[keys].equals(expected[keys])
    figures = set(rows[["model", "value", "half_interval"]].itertuples(index=False, name=None))
    assert figures == {
        ("FlexZBoost", -2.0, 0.68),
        ("flux_net", -1.0, 0.34),
        ("flux_net / FlexZBoost", 0.5, 0.0),
    }
