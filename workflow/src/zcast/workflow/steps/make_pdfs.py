"""Turn a network's raw outputs for the test objects into calibrated PDFs and a catalogue."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.data.store import read_store
from zcast.models.runner import NetworkOutputs
from zcast.models.storage import read_model
from zcast.pdf.predictions import write_predictions
from zcast.pipeline.training import iter_test_predictions


def main(
    dataset: Path, model: Path, outputs: Path, output: Path, *, provenance: Provenance
) -> None:
    arrays = read_store(outputs, "outputs", ["test", "flags", "delta_mag"])
    raw = NetworkOutputs(arrays["test"], arrays["flags"], arrays["delta_mag"])
    blocks = iter_test_predictions(read_model(model), read_dataset(dataset, parts=()), raw)
    write_predictions(output, blocks, provenance)
