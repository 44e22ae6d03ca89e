import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from file_server import serve_files

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Send the tests of a module, and all that use the demo, to one worker: they share fixtures."""
    for item in items:
        group = "demo" if "demo" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture
def rng():
    return np.random.default_rng(2022)


@pytest.fixture(scope="session")
def data_directory():
    """Real survey files, laid out as resources/downloads."""
    directory = Path(os.environ.get("ZCAST_DATA", Path(__file__).parents[2] / "shared/data"))
    if not directory.is_dir():
        pytest.skip("set ZCAST_DATA to a directory of real survey files")
    return directory.resolve()


@pytest.fixture
def file_server():
    """A `FileServer` on loopback that holds g.fil, with the content b"curve"."""
    with serve_files({"g.fil": b"curve"}) as server:
        yield server


@pytest.fixture
def server(file_server):
    """The URL of `file_server`."""
    return file_server.url
