"""Measurements in their units, and expressions on columns."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zcast.core.errors import InputError
from zcast.readers.expressions import evaluate_cut, evaluate_expression, find_column_names
from zcast.readers.measurements import convert_measurements, mask_sentinels

FLUX_PER_MAGNITUDE = 0.4 * np.log(10)  # at 1 microjansky


def test_non_detection_differs_from_missing_band():
    value = np.array([99, 99, -99, 23.9])
    error = np.array([26.4, 99, 26.4, -1])
    expected = [[0, np.nan, np.nan, np.nan], [0.1, np.nan, np.nan, np.nan]]
    np.testing.assert_allclose(convert_measurements(value, error, "AB"), expected)


@pytest.mark.parametrize(
    ("value", "error", "unit", "error_unit", "error_kind", "expected"),
    [
        (-3, 2, "mJy", "", "sigma", [-3000, 2000]),
        (3, 2, "mJy", "uJy", "sigma", [3000, 2]),
        (3, 2, "nanomaggies", "microJy", "sigma", [10.893, 2]),
        (3, 99, "", "", "sigma", [3, 99]),
        (23.9, 99, "mag(AB)", "mag", "sigma", [np.nan, np.nan]),
        (23.9, 20, "AB", "mmag", "sigma", [1, 0.02 * FLUX_PER_MAGNITUDE]),
        (23.9, 99, "AB", "mmag", "sigma", [1, 0.099 * FLUX_PER_MAGNITUDE]),
        (3, 4, "mJy", "", "variance", [3000, 2000]),
        (3, 4, "mJy", "uJy2", "variance", [3000, 2]),
        (3, -4, "mJy", "", "variance", [np.nan, np.nan]),
        (1, 4, "nanomaggy", "", "inverse_variance", [3.631, 1.8155]),
        (1, 4, "nanomaggy", "1/nanomaggy^2", "inverse_variance", [3.631, 1.8155]),
        (1, 4, "nanomaggies", "nanomaggies^(-2)", "inverse_variance", [3.631, 1.8155]),
        (1, 4, "uJy", "mJy-2", "inverse_variance", [1, 500]),
        (0, 0, "nanomaggy", "", "inverse_variance", [np.nan, np.nan]),
        (23.9, 100, "AB", "", "inverse_variance", [1, 0.1 * FLUX_PER_MAGNITUDE]),
    ],
)
def test_error_unit_and_kind_apply(value, error, unit, error_unit, error_kind, expected):
    measurements = convert_measurements(
        np.array([value], float), np.array([error], float), unit, error_unit, error_kind=error_kind
    )
    np.testing.assert_allclose(measurements[:, 0], expected)


@pytest.mark.parametrize(
    ("unit", "error_unit", "cause"),
    [
        ("km", "", "neither 'AB' nor a flux density"),
        ("uJy", "mag", "error unit 'mag'"),
        ("AB", "uJy", "error unit 'uJy'"),
        ("nanomaggy", "1/nanomaggy^2", "error unit '1/nanomaggy"),
    ],
)
def test_incompatible_units_are_refused(unit, error_unit, cause):
    with pytest.raises(InputError, match=cause):
        convert_measurements(np.ones(1), np.ones(1), unit, error_unit)


@given(
    st.floats(),
    st.floats(),
    st.sampled_from(["AB", "nJy", ""]),
    st.sampled_from(["sigma", "variance", "inverse_variance"]),
)
def test_measurements_are_finite_or_missing(value, error, unit, error_kind):
    with np.errstate(all="ignore"):
        measurements = convert_measurements(
            np.array([value]), np.array([error]), unit, error_kind=error_kind
        )
    flux, sigma = measurements[:, 0]
    assert (np.isfinite(flux) and 0 < sigma < np.inf) or (np.isnan(flux) and np.isnan(sigma))


def test_single_precision_sentinels_are_masked():
    values = np.array([-99.9, 7, 1], "f4").astype(float)
    np.testing.assert_array_equal(mask_sentinels(values, [7]), [np.nan, np.nan, 1])


def test_expression_uses_columns_and_functions():
    assert find_column_names(["log10(a) + b", "3 <= c < 5"]) == {"a", "b", "c"}
    columns = {"a": np.array([100]), "b": np.array([0.5])}
    assert evaluate_expression("log10(a) + b", columns).tolist() == [2.5]


@pytest.mark.parametrize("cut", ["a != 1", "not a == 1", "1 < a <= 2"])
def test_nan_fails_every_cut(cut):
    assert evaluate_cut(cut, {"a": np.array([1, 2, np.nan])}).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("cut", "cause"),
    [("a = 1", "not an expression"), ("a + 1", "not a condition"), ("f(a)", "cannot be evaluated")],
)
def test_invalid_cut_is_refused(cut, cause):
    with pytest.raises(InputError, match=cause):
        evaluate_cut(cut, {"a": np.ones(2)})
