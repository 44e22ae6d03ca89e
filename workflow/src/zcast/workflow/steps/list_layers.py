"""List a trained network's layers, as the papers' tables of their architectures do."""

import json
from pathlib import Path

import pandas as pd

from zcast.core.provenance import Provenance
from zcast.evaluation.metric_records import write_summary
from zcast.models.storage import read_model
from zcast.pipeline.training import LAYERS_NAME


def main(weights: Path, output: Path, *, provenance: Provenance) -> None:
    """The step `train` lists the layers while it has Keras loaded; that of 0.3.0 did not."""
    if (weights / LAYERS_NAME).exists():
        layers = json.loads((weights / LAYERS_NAME).read_bytes())
    else:
        from zcast.models.keras.layer_table import list_layers

        layers = list_layers(read_model(weights))
    write_summary(output, pd.DataFrame(layers), provenance)
