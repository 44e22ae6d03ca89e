import itertools

import pandas as pd
import pytest

import zcast
from sample_data import make_catalog


@pytest.fixture(scope="session")
def model_directory(tmp_path_factory):
    """A `flux_net` with the default recipe, trained on `make_catalog(2500)`."""
    directory = tmp_path_factory.mktemp("api") / "model"
    zcast.train(make_catalog(2500), directory)
    return directory


@pytest.fixture
def table():
    return make_catalog(60, seed=1)


@pytest.fixture
def predict_catalog(model_directory, tmp_path):
    """From a table to its catalogue, through the directories out0, out1 and so on."""
    directories = (tmp_path / f"out{index}" for index in itertools.count())

    def predict_catalog(table=None, model=model_directory, **options):
        return pd.read_parquet(zcast.predict(model, table, next(directories), **options))

    return predict_catalog


@pytest.fixture
def assert_refused(model_directory, tmp_path):
    """Asserts that predicting fails with a message, and writes nothing."""

    def assert_refused(message, table=None, model=model_directory, **options):
        with pytest.raises(zcast.InputError, match=message):
            zcast.predict(model, table, tmp_path / "refused", **options)
        assert not (tmp_path / "refused").exists()

    return assert_refused
