import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from network_support import make_galaxies, make_light_curves, train_briefly
from zcast.config.registry import get_network_spec, list_networks
from zcast.core.errors import InputError
from zcast.data.observations import Observations, Photometry, Stamps
from zcast.models.architecture import select_parts
from zcast.models.runner import NetworkRunner
from zcast.models.storage import read_model, write_model
from zcast.pdf.flags import PredictionFlag, has_flag

MODELS = Path(__file__).parents[1] / "stored/format1/models"
BANDS = tuple("ugriz")
RUN_ENSEMBLES = """
import pathlib, pickle, sys
from zcast.models.runner import NetworkRunner
from zcast.models.storage import read_model
observations = pickle.loads(pathlib.Path(sys.argv[1]).read_bytes())
for directory in sys.argv[2:]:
    runner = NetworkRunner(read_model(pathlib.Path(directory)))
    runner.make_distribution(runner.compute_outputs(observations).outputs)
print(sorted({"keras", "tensorflow", "astropy"} & sys.modules.keys()))
"""


@pytest.fixture
def observations(rng):
    """Three objects with every part, in the stored models' bands."""
    return Observations(
        ids=np.arange(3) + 10**6,
        photometry=Photometry(rng.uniform(1, 2, (3, 5)), np.full((3, 5), 0.05), BANDS),
        stamps=Stamps(rng.normal(1, 0.1, (3, 8, 8, 5)).astype("f4"), BANDS),
        light_curves=make_light_curves(3, rng),
    )


@pytest.mark.parametrize("name", list_networks())
def test_networks_receive_only_measurements(name):
    galaxies = make_galaxies(3, 0, 0)
    curves = make_light_curves(3, np.random.default_rng(0))
    dataset = replace(galaxies, ra=np.zeros(3), dec=np.zeros(3), light_curves=curves)
    parts = get_network_spec(name).get_parts(has_catalog_bands=True)
    selected = select_parts(dataset, parts, name)
    assert type(selected) is Observations
    assert set(parts) <= {"photometry", "stamps", "light_curves"}
    present = {field for field, value in vars(selected).items() if value is not None}
    assert present == {"ids", "has_ids", *parts}


def test_missing_part_is_named(observations):
    runner = NetworkRunner(read_model(MODELS / "epoch_net"))
    with pytest.raises(InputError, match="epoch_net needs light curves, which these data lack"):
        runner.compute_outputs(replace(observations, light_curves=None))


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (get_network_spec(name).runtime == "keras"))
        for name in ("flux_net", "stamp_net", "epoch_net", "hybrid", "lci_cnn")
    ],
)
def test_no_rows_give_no_outputs(name, observations):
    runner = NetworkRunner(read_model(MODELS / name), draw_count=2)
    result = runner.compute_outputs(observations.select_rows(slice(0)))
    assert result.row_count == 0
    assert result.outputs.ndim == 3


def test_catalog_fluxes_do_not_replace_missing_stamp(observations):
    observations.stamps.pixels[0] = np.nan
    observations.stamps.pixels[1, ..., 2] = np.nan
    flags = NetworkRunner(read_model(MODELS / "stamp_net")).compute_outputs(observations).flags
    assert flags[0] == PredictionFlag.NO_DATA
    assert has_flag(flags, PredictionFlag.MISSING_BAND).tolist() == [False, True, False]


@pytest.mark.slow
def test_ensembles_predict_without_keras(observations, tmp_path):
    (tmp_path / "observations").write_bytes(pickle.dumps(observations))
    directories = [MODELS / name for name in ("flux_net", "stamp_net", "epoch_net")]
    command = [sys.executable, "-c", RUN_ENSEMBLES, tmp_path / "observations", *directories]
    assert subprocess.check_output(command, text=True) == "[]\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["flux_net", "stamp_net"])
def test_reordered_objects_without_ids_are_flagged_seen(name, rng, tmp_path):
    galaxies = make_galaxies(300, 50, 150)
    galaxies.split[400:] = "test"
    write_model(tmp_path, train_briefly(name, galaxies, members=2, units=8))
    model = read_model(tmp_path)
    reordered = replace(galaxies.select_rows(rng.permutation(500)), ids=np.arange(500))

    flags = NetworkRunner(model).compute_outputs(reordered).flags
    np.testing.assert_array_equal(has_flag(flags, PredictionFlag.SEEN), reordered.split != "test")
    flags = NetworkRunner(model, flag_seen=False).compute_outputs(reordered).flags
    assert not has_flag(flags, PredictionFlag.SEEN).any()
