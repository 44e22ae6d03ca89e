"""From a finished model's raw outputs to `Predictions`."""

from zcast.data.observations import Observations
from zcast.models.runner import NetworkOutputs, make_distribution
from zcast.models.storage import ModelMetadata
from zcast.pdf.predictions import Predictions


def make_predictions(
    metadata: ModelMetadata, objects: Observations, raw: NetworkOutputs
) -> Predictions:
    """Return calibrated PDFs with their catalogue, or a classifier's mean probabilities."""
    if metadata.classes is not None:
        return Predictions.from_probabilities(
            objects,
            raw.outputs.mean(axis=1),
            metadata.classes,
            flags=raw.flags,
            delta_mag=raw.delta_mag,
            network=metadata.network,
        )
    if metadata.grid is None:
        raise ValueError(f"the {metadata.network} model has not been calibrated")
    return Predictions.from_distribution(
        objects,
        make_distribution(metadata, raw.outputs),
        metadata.grid.make_grid(),
        metadata.calibration,
        flags=raw.flags,
        delta_mag=raw.delta_mag,
        network=metadata.network,
    )
