"""Run a trained network on the calibration and test objects, under draws of its weights."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.data.store import write_store
from zcast.models.storage import PosteriorSampling, read_model
from zcast.pipeline.training import compute_held_out_outputs


def main(
    dataset: Path,
    weights: Path,
    output: Path,
    *,
    draws: int,
    seed: int,
    gpu: int,
    allow_cpu: bool,
    provenance: Provenance,
) -> None:
    model = read_model(weights)
    if model.metadata.spec.runtime == "keras":
        from zcast.models.keras.device import check_device

        check_device(gpu, allow_cpu)
    held_out = read_dataset(dataset, parts=model.metadata.parts, splits=("calibration", "test"))
    sampling = PosteriorSampling(draws=draws, seed=seed)
    calibration, test = compute_held_out_outputs(model, held_out, sampling)
    arrays = {
        "calibration": calibration.outputs,
        "test": test.outputs,
        "flags": test.flags,
        "delta_mag": test.delta_mag,
    }
    write_store(output, "outputs", arrays, provenance, sampling)
