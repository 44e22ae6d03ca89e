from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data import BANDS, compute_true_fluxes
from zcast.config.base import validate_settings
from zcast.config.run import load_run_config
from zcast.config.studies import MagnitudeLimit, Reselection, StudiesConfig, Subsampling
from zcast.core.errors import InputError
from zcast.data.dataset import Dataset, DatasetMetadata
from zcast.data.observations import Photometry
from zcast.evaluation.intervals import compute_interval
from zcast.evaluation.residuals import Residuals
from zcast.evaluation.studies import compute_detection_metrics, compute_roc_auc, make_study_samples
from zcast.pipeline.studies import (
    compute_measured_magnitudes,
    compute_neighbour_weights,
    draw_labelled_galaxies,
    subsample_dataset,
)

GALAXY_COUNT = 8000
LIMIT = MagnitudeLimit(quantile=0.3, width=0.5)


@pytest.fixture
def galaxies(rng):
    redshift = rng.uniform(0.1, 2, GALAXY_COUNT)
    magnitude = rng.uniform(20, 24, GALAXY_COUNT)
    flux = compute_true_fluxes(redshift, magnitude)
    flux += 0.02 * rng.standard_normal(flux.shape)
    return Dataset(
        ids=np.arange(GALAXY_COUNT),
        redshift=redshift,
        photometry=Photometry(flux, np.full(flux.shape, 0.02), tuple(BANDS)),
        split=rng.choice(["train", "validation", "calibration", "test"], GALAXY_COUNT),
        annotations={"magnitude": magnitude},
        metadata=DatasetMetadata(bands=tuple(BANDS), data_kind="simulated"),
    )


@pytest.fixture
def magnitude(galaxies):
    return galaxies.annotations["magnitude"]


def draw_labelled(magnitude, **options):
    return draw_labelled_galaxies(magnitude, Subsampling(**options), np.random.default_rng(0))


def test_smaller_sample_is_subset_of_larger(magnitude):
    smaller = draw_labelled(magnitude, percent=33)
    larger = draw_labelled(magnitude, percent=67)
    assert (smaller.mean(), larger.mean()) == pytest.approx((0.33, 0.67), abs=0.02)
    assert larger[smaller].all()


def test_bright_sample_is_half_complete_at_limit(magnitude):
    is_bright = draw_labelled(magnitude, limit=LIMIT)
    assert is_bright[np.abs(magnitude - 21.2) < 0.2].mean() == pytest.approx(0.5, abs=0.05)


def test_shuffled_control_has_same_size_and_unbiased_magnitudes(magnitude):
    is_bright = draw_labelled(magnitude, limit=LIMIT)
    is_control = draw_labelled(magnitude, limit=LIMIT, shuffled=True)
    assert is_control.mean() == pytest.approx(is_bright.mean(), abs=0.02)
    assert magnitude[is_control].mean() == pytest.approx(22, abs=0.08)


def test_weights_restore_mean_magnitude(galaxies, magnitude):
    is_bright = draw_labelled(magnitude, limit=LIMIT)
    weights = compute_neighbour_weights(galaxies.photometry, is_bright)
    assert weights.sum() == pytest.approx(GALAXY_COUNT)
    assert weights.min() > 0
    assert magnitude[is_bright].mean() < 21.1
    assert np.average(magnitude[is_bright], weights=weights) == pytest.approx(22, abs=0.15)


def test_nonpositive_flux_gets_faintest_magnitude():
    flux = np.array([[100.0], [1.0], [-1.0]])
    magnitude = compute_measured_magnitudes(Photometry(flux, np.ones((3, 1)), ("i",)), "i")
    assert magnitude == pytest.approx([18.9, 23.9, 23.9])


def test_subsampling_keeps_test_split_and_ignores_it_and_redshifts(galaxies):
    subsampling = Subsampling(limit=LIMIT, reweighted=True)
    is_test = galaxies.split == "test"
    expected = subsample_dataset(galaxies, subsampling, band="z", seed=0)
    assert np.isin(galaxies.ids[is_test], expected.ids).all()
    assert expected.row_count < 5000
    assert sum(expected.metadata.counts["splits"].values()) == expected.row_count

    flux = np.where(is_test[:, None], 50, 1) * galaxies.photometry.flux
    changed = replace(
        galaxies,
        photometry=replace(galaxies.photometry, flux=flux),
        redshift=galaxies.redshift[::-1],
    )
    actual = subsample_dataset(changed, subsampling, band="z", seed=0)
    np.testing.assert_array_equal(actual.ids, expected.ids)
    np.testing.assert_array_equal(actual.sample_weight, expected.sample_weight)


@settings(deadline=None)  # the first example imports scikit-learn
@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1))
def test_auc_is_fraction_of_ordered_pairs(pairs):
    score, is_positive = map(np.array, zip(*pairs, strict=True))
    differences = np.subtract.outer(score[is_positive], score[~is_positive])
    expected = np.heaviside(differences, 0.5).mean() if differences.size else np.nan
    assert compute_roc_auc(score, is_positive) == pytest.approx(expected, nan_ok=True)


def test_perfect_auc_has_nonzero_interval():
    auc = compute_roc_auc(np.arange(20), np.arange(20) > 15)
    low, high = compute_interval(auc, np.ones(100))
    assert 0.5 < low < 0.9
    assert high == auc == 1


def test_flag_and_rankings_are_scored_against_outliers():
    error = np.array([0.4, -0.4, 0.2, 0, 0])
    residuals = Residuals(
        redshift=np.ones(5),
        error=error,
        mean_error=error,
        flags=np.array([8, 4, 12, 8, 0]),
        sigma_model=np.array([5, 4, 3, 2, 1]),
        odds=np.array([0.1, 0.9, 0.5, 0.5, 0.5]),
    )
    expected = {"flagged": 0.6, "flag_recall": 0.5, "flag_precision": 1 / 3}
    expected |= {"auc_sigma_model": 1, "auc_odds": 0.5}
    assert compute_detection_metrics(residuals) == pytest.approx(expected)


def test_snr_bins_partition_galaxies_and_omit_small_bin(magnitude):
    snr = np.append(np.geomspace(4, 99, GALAXY_COUNT - 3), [1.5, 2, 2.5])
    samples = make_study_samples("snr", is_at_paper_depth=snr > 30, snr=snr, magnitude=magnitude)
    bins = [mask for name, mask in samples.items() if name.startswith("snr")]
    np.testing.assert_array_equal(np.sum(bins, axis=0), snr > 3)


def test_each_study_includes_own_dataset_once():
    config = load_run_config({"run": "a"})
    variants = config.studies.list_variants(min_snr=1, stamp_size=48)
    assert list(variants["stamp_size"]) == ["16", "32", "48", "64"]
    assert variants["stamp_size"]["16"] == Reselection(min_snr=1, stamp_size=16)
    own_names = {
        study: [name for name, variant in study_variants.items() if variant is None]
        for study, study_variants in variants.items()
    }
    expected = {"training_size": ["100"], "snr": ["1"], "stamp_size": ["48"], "bright": ["all"]}
    assert own_names == expected


def test_empty_networks_default_to_galaxy_networks():
    studies = load_run_config({"run": "a", "galaxies": {"networks": ["hybrid"]}}).studies
    assert studies.snr.networks == studies.training_size.networks == ("hybrid",)
    assert studies.stamp_size.networks == ("cnn", "stamp_net")


@pytest.mark.parametrize(
    ("study", "key", "value"),
    [
        ("snr", "networks", ["epoch_net"]),
        ("snr", "networks", ["flux_nett"]),
        ("snr", "networks", ["mlp", "mlp"]),
        ("snr", "min_snr", -1),
        ("training_size", "percents", []),
        ("training_size", "percents", [0]),
        ("training_size", "percents", [101]),
        ("training_size", "percents", [50, 50]),
        ("stamp_size", "sizes", [6]),
        ("stamp_size", "sizes", [33]),
        ("stamp_size", "sizes", [130]),
        ("bright", "quantile", 0),
        ("bright", "quantile", 1.1),
        ("bright", "width", 0),
    ],
)
def test_invalid_setting_is_refused(study, key, value):
    with pytest.raises(InputError, match=f"{study}.{key}"):
        validate_settings(StudiesConfig, {study: {key: value}}, "config")
