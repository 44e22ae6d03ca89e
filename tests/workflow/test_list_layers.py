from pathlib import Path

import pandas as pd
import pytest

from zcast.core.provenance import Provenance
from zcast.models.storage import read_model
from zcast.workflow.steps import list_layers


@pytest.mark.slow
def test_layers_of_a_format_1_model_are_listed(tmp_path):
    weights = Path(__file__).parents[1] / "stored/format1/models/mlp"
    list_layers.main(weights, tmp_path / "layers.csv", provenance=Provenance(step="list_layers"))
    parameter_count = pd.read_csv(tmp_path / "layers.csv")["parameters"].sum()
    assert parameter_count == read_model(weights).metadata.parameters
