"""Calibrate the PDFs on the calibration split, and write the finished model."""

from pathlib import Path

from zcast.config.registry import CalibrationMethod
from zcast.core.files import write_atomically
from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.data.store import read_metadata, read_store
from zcast.models.storage import PosteriorSampling, read_model, write_model
from zcast.pipeline.training import calibrate_model


def main(
    dataset: Path,
    weights: Path,
    outputs: Path,
    output: Path,
    *,
    method: CalibrationMethod,
    grid_step: float,
    provenance: Provenance,
) -> None:
    model = calibrate_model(
        read_model(weights),
        read_dataset(dataset, parts=()),
        read_store(outputs, "outputs", ["calibration"])["calibration"],
        sampling=PosteriorSampling.model_validate(read_metadata(outputs, "outputs")),
        method=method,
        grid_step=grid_step,
        provenance=provenance,
    )
    with write_atomically(output) as directory:
        directory.mkdir()
        write_model(directory, model)
