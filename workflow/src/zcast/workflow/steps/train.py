"""Train one network on the training split; the validation split selects its epoch."""

import json
from dataclasses import asdict
from pathlib import Path

from zcast.config.recipes import RECIPE_TYPES
from zcast.config.registry import get_network_spec
from zcast.core.files import write_atomically
from zcast.core.provenance import Provenance
from zcast.core.types import JsonObject
from zcast.data.dataset import read_dataset, read_dataset_metadata
from zcast.models.keras.device import check_device
from zcast.models.keras.layer_table import list_layers
from zcast.models.storage import read_model, write_model
from zcast.pipeline.training import LAYERS_NAME, train_weights


def main(
    dataset: Path,
    parents: list[Path],
    output: Path,
    *,
    network: str,
    recipe: JsonObject,
    seed: int,
    gpu: int,
    allow_cpu: bool,
    provenance: Provenance,
) -> None:
    check_device(gpu, allow_cpu)
    spec = get_network_spec(network)
    parts = spec.get_parts(has_catalog_bands=bool(read_dataset_metadata(dataset).catalog_bands))
    model = train_weights(
        read_dataset(dataset, parts=parts, splits=("train", "validation", "calibration")),
        spec,
        RECIPE_TYPES[spec.recipe_kind].model_validate(recipe),
        seed=seed,
        parents=[read_model(path) for path in parents],
        checkpoint_path=output.with_name("checkpoint.h5"),
        code=provenance.code,
    )
    with write_atomically(output) as directory:
        directory.mkdir()
        write_model(directory, model.record_step(provenance))
        layers = [asdict(layer) for layer in list_layers(model)]
        (directory / LAYERS_NAME).write_text(json.dumps(layers), encoding="utf-8")
