import numpy as np

from zcast.core.provenance import make_provenance
from zcast.data.observations import LightCurve, LightCurves
from zcast.features.summary_features import (
    compute_summary_features,
    read_summary_features,
    write_summary_features,
)


def compute_sparse_features():
    """Features of one object with one point in u, nine in g and none in r, i or z."""
    nights = np.arange(9)
    curve = LightCurve(
        mjd=52000.0 + np.append(0, nights),
        band=np.append(0, np.ones(9, int)),
        mag=np.append(21.0, 20 + nights % 3),
        mag_err=np.full(10, 0.1),
    )
    return compute_summary_features(np.array([7]), LightCurves.from_curves([curve], "ugriz"))


def test_sparse_bands_give_nan_independently():
    features = compute_sparse_features()
    np.testing.assert_allclose(features.amplitude, [[0, 2, np.nan, np.nan, np.nan]])
    np.testing.assert_allclose(features.colour, [[0, np.nan, np.nan, np.nan]], atol=1e-6)
    is_band_complete = np.isfinite(features.variability).reshape(5, -1).all(axis=1)
    assert is_band_complete.tolist() == [False, True, False, False, False]


def test_features_file_round_trip(tmp_path):
    features = compute_sparse_features()
    write_summary_features(tmp_path / "features.h5", features, make_provenance("test", {}))
    restored = read_summary_features(tmp_path / "features.h5")
    np.testing.assert_equal(restored.to_columns(), features.to_columns())
