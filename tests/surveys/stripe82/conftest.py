import numpy as np
import pytest

from zcast.config.quasars import QuasarsConfig, Stripe82Files
from zcast.surveys.stripe82 import provider_files
from zcast.surveys.stripe82.sample import build_sample
from zcast.surveys.synthetic.stripe82 import draw_variables
from zcast.surveys.synthetic.stripe82_files import write_provider_files


@pytest.fixture(scope="session")
def true_objects():
    return draw_variables(200, np.random.default_rng(1))


@pytest.fixture(scope="session")
def paths(tmp_path_factory, true_objects):
    """The stand-in's files, by `quasars.files` key."""
    directory = tmp_path_factory.mktemp("stripe82")
    paths = {key: directory / name for key, name in Stripe82Files()}
    write_provider_files(paths, true_objects)
    return paths


@pytest.fixture(scope="session")
def sources(paths):
    """The variable-source catalogue, the RR Lyrae and the quasars."""
    return [
        provider_files.read_variables(paths["variables"], paths["variable_curves"]),
        provider_files.read_rr_lyrae(paths["rr_lyrae"], paths["rr_lyrae_curves"]),
        provider_files.read_quasars(paths["quasars"], paths["quasar_curves"]),
    ]


@pytest.fixture(scope="session")
def build_stand_in_sample(paths):
    """A function from `quasars` settings, and any replaced files, to the sample."""

    def build_from_settings(replaced_paths=None, **settings):
        all_paths = paths | (replaced_paths or {})
        selected = {key: all_paths[key] for key in QuasarsConfig(**settings).list_sample_files()}
        return build_sample(selected, data_kind="simulated", seed=0)

    return build_from_settings


@pytest.fixture(scope="session")
def sample(build_stand_in_sample):
    return build_stand_in_sample(others=["catalog", "simulated"])


@pytest.fixture(scope="session")
def blind_sample(build_stand_in_sample):
    return build_stand_in_sample(others=["catalog", "simulated"], blind_dr14=True)
