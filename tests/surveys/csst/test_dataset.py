import numpy as np
import pytest

from support import CAMERA, GALAXIES, make_morphology
from zcast.core.errors import InputError
from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset, write_dataset
from zcast.data.splits import SPLITS
from zcast.readers.mock_catalog import MockCatalog
from zcast.surveys.csst.camera import Camera
from zcast.surveys.csst.dataset import build_dataset
from zcast.surveys.csst.observing import ObservedStamp, observe_galaxy
from zcast.surveys.csst.photometry import (
    KronFluxes,
    measure_kron_fluxes,
    read_fluxes,
    write_fluxes,
)

PROVENANCE = Provenance(step="test")
GALAXY_COUNT = 48


def build_from_shards(directory, shards):
    """Measure, store and gather `shards`, each a list of stamps."""
    paths = [directory / f"{index}.h5" for index in range(len(shards))]
    for path, stamps in zip(paths, shards, strict=True):
        write_fluxes(path, measure_kron_fluxes(stamps, CAMERA, GALAXIES.aperture), PROVENANCE)
    flux = np.ones((GALAXY_COUNT, 2))
    catalog = MockCatalog(
        ids=100 + np.arange(GALAXY_COUNT),
        redshift=np.linspace(0.1, 2, GALAXY_COUNT),
        flux=flux,
        flux_err=flux,
    )
    return build_dataset(
        catalog,
        np.resize(SPLITS, GALAXY_COUNT),
        read_fluxes(paths, KronFluxes),
        [stamp for stamps in shards for stamp in stamps],
        CAMERA,
        stamp_size=16,
        min_snr=10,
        snr_bands=["g", "i"],
        paper_depth_count=5,
        data_kind="mock",
        seed=0,
    )


def test_shards_are_gathered_in_catalog_order_above_the_snr_cut(tmp_path, rng):
    morphology = make_morphology(rng, 20)
    stamps = []
    for row, flux in enumerate(np.r_[np.full(4, 0.01), np.geomspace(2, 200, GALAXY_COUNT - 4)]):
        cube, flags = observe_galaxy(morphology, np.full(7, flux), CAMERA, rng)
        stamps.append(ObservedStamp(cube, row, -1, flags))
    dataset = build_from_shards(tmp_path, [[], stamps[1::2], stamps[::2]])
    write_dataset(tmp_path / "dataset.h5", dataset, PROVENANCE)

    dataset = read_dataset(tmp_path / "dataset.h5")
    assert dataset.ids.tolist() == list(range(104, 148))
    assert dataset.ids[dataset.annotations["paper_depth"]].tolist() == list(range(143, 148))
    assert dataset.metadata.counts["observed"] == GALAXY_COUNT
    expected_pixels = [stamp.image[:, 16:32, 16:32].transpose(1, 2, 0) for stamp in stamps[4:]]
    np.testing.assert_array_equal(dataset.stamps.pixels, expected_pixels)
    assert Camera.from_dataset(dataset.metadata).to_json() == CAMERA.to_json()


def test_empty_shards_are_refused(tmp_path):
    with pytest.raises(InputError, match="no galaxy has both an SED and a stamp"):
        build_from_shards(tmp_path, [[], []])
