"""The commands of docs/own-data.md on the real files, with short trainings."""

import re

import pandas as pd
import pytest

from manual import get_code_blocks, run_script, write_yaml_examples
from sample_data import get_score


@pytest.mark.slow
def test_worked_examples_run_as_written(data_directory, tmp_path):
    write_yaml_examples(tmp_path)
    (tmp_path / "resources").mkdir()
    (tmp_path / "resources/downloads").symlink_to(data_directory)
    (script,) = (b for b in get_code_blocks("sh", "docs/own-data.md") if b.startswith("D="))
    run_script(re.sub(r"zcast train.*", r"\g<0> --recipe epochs=8", script), tmp_path)
    for name, row_count, max_nmad in (
        ("dc2", 20449, 0.03),
        ("zcosmos", 17358, 0.03),
        ("quasars", 8113, 0.06),
    ):
        assert get_score(pd.read_csv(tmp_path / name / "metrics.csv"), "nmad") < max_nmad
        assert len(pd.read_parquet(tmp_path / f"{name}_z/catalog.parquet")) == row_count
