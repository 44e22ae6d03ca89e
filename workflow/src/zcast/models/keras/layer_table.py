"""A network's layers as a table, like the papers' tables of their architectures."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import keras

from zcast.models.keras.fused_layers import LayerGroup
from zcast.models.keras.weights import seed_layers
from zcast.models.storage import StoredModel


@dataclass(frozen=True)
class LayerRecord:
    """A row of layers.csv. `kernel` and `output` are shapes, such as "3 x 3 x 7 x 32"."""

    layer: str
    kind: str
    kernel: str
    output: str
    parameters: int


def list_layers(model: StoredModel) -> list[LayerRecord]:
    """Return the layers of the model's network as it was trained, from input to output."""
    architecture = model.load_architecture()
    # Keras numbers unnamed layers per thread, so a new thread always gives the same names.
    with seed_layers(0), ThreadPoolExecutor(1) as executor:
        network = executor.submit(architecture.build_network).result()
    records = []
    for layer in network.layers:
        if isinstance(layer, LayerGroup):
            shapes = zip(layer.members, layer.get_member_shapes(), strict=True)
            records += [_describe_layer(member, shape) for member, shape in shapes]
        else:
            records.append(_describe_layer(layer, layer.output.shape))
    return records


def _describe_layer(layer: keras.Layer, output_shape: tuple[int, ...]) -> LayerRecord:
    kernels = [weight for weight in layer.weights if weight.name in ("kernel", "loc")]
    return LayerRecord(
        layer=layer.name,
        kind=type(layer).__name__,
        kernel=_format_shape(kernels[0].shape) if kernels else "",
        output=_format_shape(output_shape[1:]),
        parameters=layer.count_params(),
    )


def _format_shape(shape: tuple[int, ...]) -> str:
    return " x ".join(map(str, shape))
