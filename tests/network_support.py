"""Tiny in-memory datasets and recipes for the tests of features and networks."""

import numpy as np

from zcast.config.recipes import load_recipes
from zcast.config.registry import get_network_spec
from zcast.data.dataset import Dataset, DatasetMetadata
from zcast.data.observations import LightCurve, LightCurves, Photometry, Stamps
from zcast.models.architecture import Batch, import_architecture
from zcast.models.training import train_network

RECIPES = load_recipes()
BANDS = tuple("abcdefg")


def make_recipe(name, **changes):
    """Return the default recipe of `name`, with `changes` under their documented keys."""
    return type(RECIPES[name]).model_validate(RECIPES[name].model_dump() | changes)


def make_photometry(flux, flux_err):
    bands = tuple(f"b{index}" for index in range(flux.shape[1]))
    return Photometry(flux, np.broadcast_to(flux_err, flux.shape), bands)


def make_batch(features, labels=None):
    labels = np.zeros(features.row_count, "f4") if labels is None else labels
    return Batch(features, labels, np.ones(features.row_count, "f4"))


def make_galaxies(train=512, validation=200, calibration=10, *, seed=0, stamp_size=8):
    """Return a dataset with these split sizes, of spectra whose slope is the redshift."""
    rng = np.random.default_rng(seed)
    split = np.repeat(["train", "validation", "calibration"], [train, validation, calibration])
    count = len(split)
    redshift = rng.uniform(0.2, 2.0, count)
    flux = rng.lognormal(1, 0.3, (count, 1)) * np.exp(redshift[:, None] * np.linspace(-1, 1, 7))
    pixels = rng.normal(flux[:, None, None], 1, (count, stamp_size, stamp_size, 7)).astype("f4")
    metadata = DatasetMetadata(
        bands=BANDS,
        data_kind="simulated",
        target="redshift",
        highest_redshift=2.0,
        flux_limit=(0.1,) * 7,
        background=(1.0,) * 7,
    )
    return Dataset(
        ids=10**6 * seed + np.arange(count),
        photometry=Photometry(rng.normal(flux, 0.1), np.full(flux.shape, 0.1), BANDS),
        stamps=Stamps(pixels, BANDS),
        metadata=metadata,
        split=split,
        redshift=redshift,
    )


def make_light_curves(object_count, rng, visit_count=30):
    """Return curves in ugriz, observed between MJD 51075 and 54400."""
    band = np.tile(np.arange(5, dtype=np.int8), visit_count)
    curves = []
    for _ in range(object_count):
        mjd = np.sort(rng.uniform(51075, 54400, visit_count)).repeat(5)
        mag = rng.normal(20 - 0.2 * band, 0.2).astype("f4")
        curves.append(LightCurve(mjd, band, mag, np.full(len(band), 0.03, "f4")))
    return LightCurves.from_curves(curves, "ugriz")


def make_architecture(name, dataset, **recipe_changes):
    """Return the architecture `name`, with its preprocessing fitted to all of `dataset`."""
    architecture_type = import_architecture(get_network_spec(name))
    batch = make_batch(architecture_type.extract_features(dataset), dataset.labels.astype("f4"))
    preprocessing = architecture_type.fit_preprocessing(batch, dataset.metadata)
    return architecture_type(make_recipe(name, **recipe_changes), preprocessing)


def train_briefly(name, dataset=None, *, parents=(), checkpoint=None, **recipe_changes):
    """Train for one epoch in batches of 64, unless `recipe_changes` say otherwise."""
    recipe = make_recipe(name, **{"epochs": 1, "repeats": 1, "batch_size": 64} | recipe_changes)
    dataset = make_galaxies() if dataset is None else dataset
    spec = get_network_spec(name)
    return train_network(dataset, spec, recipe, seed=0, parents=parents, checkpoint=checkpoint)
