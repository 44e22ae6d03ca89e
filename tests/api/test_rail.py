"""The informer and the estimator in RAIL itself."""

import h5py
import numpy as np
import pytest

import zcast
from manual import get_code_blocks
from sample_data import QUICK_RECIPE, make_catalog

stages = pytest.importorskip("zcast.rail")
qp = pytest.importorskip("qp")
pytestmark = pytest.mark.slow


def write_rail_table(path, table):
    """Write RAIL's six LSST bands, and return them under zcast's names."""
    table = table.assign(mag_y=table["mag_z"], mag_err_y=table["mag_err_z"])
    table.loc[::7, "mag_u"] = 99.0
    table.loc[::7, "mag_err_u"] = 27.0
    with h5py.File(path, "w") as file:
        for name, column in table.items():
            file[f"photometry/{name}{'_lsst' * name.startswith('mag')}"] = column.to_numpy()
    return table


def test_manual_recipe_gives_the_predictions_of_zcast(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rail_table("training.hdf5", make_catalog(400))
    objects = write_rail_table("objects.hdf5", make_catalog(50, seed=1))
    (script,) = get_code_blocks("py", "docs/surveys.md")
    namespace = {}
    exec(script.replace('name="inform"', f'name="inform", recipe={QUICK_RECIPE}'), namespace)
    expected = zcast.load_model("zcast_model.zip").predict(objects)

    # A second stage reads the model from its file, and the table in chunks.
    options = namespace["options"] | {"chunk_size": 20, "calculated_point_estimates": ["zbest"]}
    estimator = stages.ZcastEstimator.make_stage(name="again", model="zcast_model.zip", **options)
    handle = estimator.estimate(namespace["TableHandle"]("chunked", path="objects.hdf5"))
    for pdfs in (namespace["pdfs"], qp.read(handle.path)):
        np.testing.assert_allclose(pdfs.objdata["yvals"], expected.pdfs.density, atol=1e-4)
        for name, column in {"id": "id", "zmedian": "z_median", "zbest": "z_best"}.items():
            np.testing.assert_allclose(pdfs.ancil[name].ravel(), expected.catalog[column])
        np.testing.assert_array_equal(pdfs.ancil["flags"], expected.flags)
    rail_best = estimator._calculate_best_point_estimate(pdfs, expected.pdfs.grid)
    assert np.median(np.abs(rail_best - expected.catalog["z_best"])) < 0.002


def test_bands_are_named_by_their_distinct_words():
    assert stages._name_bands(["mag_u_lsst", "mag_g_lsst"]) == ["u", "g"]
    assert stages._name_bands(["g_gaap1p0Mag", "r_gaap1p0Mag"]) == ["g", "r"]
    with pytest.raises(zcast.InputError, match="distinct"):
        stages._name_bands(["mag_u", "mag_u"])
