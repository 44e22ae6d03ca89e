"""A trained network applied to any objects: from observations to raw outputs and flags."""

from dataclasses import dataclass, replace

import numpy as np

from zcast.core.records import Records
from zcast.core.types import Array
from zcast.data.observations import LightCurve, LightCurves, Observations, Photometry
from zcast.features.training_support import compare_with_support
from zcast.models.architecture import select_parts
from zcast.models.seen_objects import SeenIndex, SeenObjects
from zcast.models.storage import ModelMetadata, PosteriorSampling, StoredModel
from zcast.pdf.distributions import HistogramDistribution, LogisticMixture, RedshiftDistribution
from zcast.pdf.flags import PredictionFlag
from zcast.pdf.gaussian import PosteriorPredictive

UNCALIBRATED_SAMPLING = PosteriorSampling(draws=2, seed=0)


@dataclass(frozen=True, eq=False)
class NetworkOutputs(Records):
    """A network's results, before calibration.

    `outputs` has shape (object_count, draw_count, value_count), and `flags` holds `PredictionFlag`
    bits. `delta_mag` is how many magnitudes fainter an object is than the training set's mean; it
    is NaN for a model without a training support.
    """

    outputs: Array
    flags: Array
    delta_mag: Array


class NetworkRunner:
    """Builds a model's network once, and runs it on blocks of objects.

    Parameters
    ----------
    model
        A trained model, calibrated or not.
    draw_count, seed
        Replace the model's own settings for the draws of variational weights.
    flag_seen
        Whether to set `PredictionFlag.SEEN`. Objects of a dataset have their split instead.
    """

    def __init__(
        self,
        model: StoredModel,
        *,
        draw_count: int | None = None,
        seed: int | None = None,
        flag_seen: bool = True,
    ) -> None:
        self.metadata = model.metadata
        sampling = self.metadata.posterior or UNCALIBRATED_SAMPLING
        self._architecture = model.load_architecture()
        self._predictor = self._architecture.build_predictor(
            model.weights,
            draw_count=sampling.draws if draw_count is None else draw_count,
            seed=sampling.seed if seed is None else seed,
        )
        self._seen_index = None
        support = self.metadata.training_range
        if flag_seen and model.seen is not None and support is not None:
            self._seen_index = SeenIndex(model.seen, support.softening)

    @property
    def is_thread_safe(self) -> bool:
        """False for a Keras network, which has its own threads and changes with each draw."""
        return self.metadata.spec.runtime == "numpy"

    def compute_outputs(self, observations: Observations) -> NetworkOutputs:
        """Return one row for each of `observations`, whose bands and units are the model's."""
        observations = select_parts(observations, self.metadata.parts, self.metadata.network)
        if not observations.row_count:
            # A network cannot run on no rows, so a placeholder supplies the shapes.
            return self.compute_outputs(_make_placeholder(observations)).select_rows(slice(0))

        features = self._architecture.extract_features(observations)
        photometry = self._architecture.measure_photometry(features)
        flags, delta_mag = self._flag_objects(observations, photometry)
        outputs = self._predictor(self._architecture.encode_inputs(features))
        return NetworkOutputs(outputs, flags, delta_mag)

    def make_distribution(self, outputs: Array) -> RedshiftDistribution:
        """Return the uncalibrated redshift distributions that raw `outputs` describe."""
        return make_distribution(self.metadata, outputs)

    def _flag_objects(
        self, observations: Observations, photometry: Photometry
    ) -> tuple[Array, Array]:
        """Return the objects' flags and `delta_mag`."""
        is_missing = np.isnan(photometry.flux)
        flags = PredictionFlag.MISSING_BAND.value * is_missing.any(axis=1)
        delta_mag: Array = np.full(len(flags), np.nan)
        if (support := self.metadata.training_range) is not None:
            delta_mag, is_outside = compare_with_support(photometry, support)
            flags |= PredictionFlag.OUT_OF_RANGE.value * is_outside
        if self._seen_index is not None:
            objects = SeenObjects(observations.ids, delta_mag, photometry.flux)
            flags |= PredictionFlag.SEEN.value * self._seen_index.match_objects(objects)

        if self.metadata.spec.catalog_fluxes == "required":
            has_no_data = is_missing.all(axis=1)
            if observations.stamps is not None:
                has_no_data |= np.isnan(observations.stamps.pixels).all(axis=(1, 2, 3))
        else:
            # A table's fluxes do not make up for a missing stamp or light curve.
            has_no_data = is_missing[:, : len(self.metadata.bands)].all(axis=1)
        flags[has_no_data] = PredictionFlag.NO_DATA.value
        return flags, delta_mag


def make_distribution(metadata: ModelMetadata, outputs: Array) -> RedshiftDistribution:
    """Interpret a redshift model's `NetworkOutputs.outputs`, without building its network."""
    match metadata.spec.output_kind:
        case "logistic_mixture":
            return LogisticMixture(*np.split(outputs, 3, axis=-1))
        case "histogram":
            return HistogramDistribution(outputs, metadata.scaling["bin_width"])
        case "gaussian":
            return PosteriorPredictive(outputs[..., 0], outputs[..., 1])


def _make_placeholder(empty: Observations) -> Observations:
    """Return one object without data, with the parts and bands of `empty`."""
    photometry = stamps = light_curves = None
    if empty.photometry is not None:
        missing = np.full((1, len(empty.photometry.bands)), np.nan)
        photometry = replace(empty.photometry, flux=missing, flux_err=missing)
    if empty.stamps is not None:
        pixels = np.full((1, *empty.stamps.pixels.shape[1:]), np.nan, np.float32)
        stamps = replace(empty.stamps.load_pixels(), pixels=pixels)
    if empty.light_curves is not None:
        curve = LightCurve(np.zeros(0), np.zeros(0, np.int8), np.zeros(0), np.zeros(0))
        light_curves = LightCurves.from_curves([curve], empty.light_curves.bands)
    return Observations(
        ids=np.zeros(1, int), photometry=photometry, stamps=stamps, light_curves=light_curves
    )
