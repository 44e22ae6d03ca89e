"""Reading users' inputs in tests, with the requirements of a model but without the model."""

import re
from dataclasses import replace

import h5py
import numpy as np
import pytest
import yaml

from sample_data import BANDS
from zcast.core.errors import InputError
from zcast.data.observations import Observations
from zcast.readers.inputs import InputReader, InputRequirements, InputSources
from zcast.readers.labels import read_labelled_objects

FLUX_MODEL = InputRequirements(tuple(BANDS), (), {"photometry"}, {"flux": "uJy"})
STAMP_MODEL = replace(FLUX_MODEL, parts={"stamps"}, units={"stamps": ""}, stamp_size=16)
CURVE_MODEL = replace(FLUX_MODEL, parts={"light_curves"}, units={"mag": "AB"})


def read_observations(table=None, model=FLUX_MODEL, **arguments):
    with InputReader(InputSources.from_arguments(table, **arguments), model) as reader:
        observations = Observations.concatenate_rows(list(reader.iter_observations()))
    assert observations.row_count == reader.object_count
    return observations


def read_labelled(table, target="redshift", **arguments):
    return read_labelled_objects(InputSources.from_arguments(table, **arguments), target, "real")


def write_stamps(path, pixels, bands=BANDS, **columns):
    with h5py.File(path, "w") as file:
        file["stamps"] = pixels
        file.attrs["bands"] = list(bands)
        file.update(columns)
    return path


def assert_same_photometry(actual, expected, rtol=1e-6):
    np.testing.assert_array_equal(actual.ids, expected.ids)
    assert actual.photometry.bands == expected.photometry.bands
    assert actual.photometry.unit == expected.photometry.unit
    np.testing.assert_allclose(actual.photometry.flux, expected.photometry.flux, rtol)
    np.testing.assert_allclose(actual.photometry.flux_err, expected.photometry.flux_err, rtol)


def assert_same_curves(actual, expected):
    np.testing.assert_array_equal(actual.ids, expected.ids)
    assert actual.light_curves.bands == expected.light_curves.bands
    expected_points = expected.light_curves.flatten_points().to_columns()
    for name, values in actual.light_curves.flatten_points().to_columns().items():
        np.testing.assert_allclose(values, expected_points[name], rtol=0, atol=4e-6, err_msg=name)


def get_suggested_map(read, *arguments, match=None, **keywords):
    """Call `read`, which must refuse its input, and return the map in its message."""
    with pytest.raises(InputError, match=match) as refusal:
        read(*arguments, **keywords)
    return yaml.safe_load(re.search(r"the map (\{.*\})", str(refusal.value))[1])


def rename_bands(table, value, error):
    """Give the magnitudes or fluxes of `sample_data` the names of the two patterns."""
    names = {}
    for band in BANDS:
        for quantity in ("mag", "flux"):
            names[f"{quantity}_{band}"] = value.format(band)
            names[f"{quantity}_err_{band}"] = error.format(band)
    return table.rename(columns=names)
