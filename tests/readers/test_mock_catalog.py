"""The mock's source catalogue."""

import logging

import numpy as np
import pytest

from zcast.config.base import validate_settings
from zcast.config.column_map import CatalogMap
from zcast.core.errors import InputError
from zcast.readers.mock_catalog import read_mock_catalog


def read_rows(tmp_path, rows, unit="uJy", band=None, **keys):
    (tmp_path / "t.csv").write_text("id,z,a,ea,b,eb,x\n" + "\n".join(rows))
    bands = {name: {"value": name, "error": f"e{name}", "curve": "-"} for name in "ab"}
    bands["a"] |= band or {}
    keys |= {"files": ["-"], "area": 1, "id": "id", "redshift": "z", "unit": unit, "bands": bands}
    return read_mock_catalog([tmp_path / "t.csv"], validate_settings(CatalogMap, keys, "map"))


@pytest.mark.parametrize("unit", ["AB", "uJy"])
@pytest.mark.parametrize("code", ["99", "-99", "-99.9", "-99.90000153", "nan", "", "inf"])
def test_missing_value_codes_never_become_fluxes(tmp_path, caplog, unit, code):
    with caplog.at_level(logging.INFO):
        catalog = read_rows(tmp_path, [f"1,1,{code},0.1,22,0.1,0"], unit)
    assert np.isnan(catalog.flux).tolist() == [[True, False]]
    assert "band a is missing in 1 rows" in caplog.text


def test_flux_may_be_negative_but_error_must_be_positive(tmp_path):
    catalog = read_rows(tmp_path, ["1,1,-0.3,0.2,5,0,0"])
    np.testing.assert_array_equal(catalog.flux, [[-0.3, np.nan]])
    np.testing.assert_array_equal(catalog.flux_err, [[0.2, np.nan]])


@pytest.mark.parametrize(
    ("unit", "value", "error"),
    [("AB", 21.4, 0.10857), ("mJy", 0.01, 0.001), ("erg/(s cm2 Hz)", 1e-28, 1e-29)],
)
def test_units_convert_to_microjansky(tmp_path, unit, value, error):
    catalog = read_rows(tmp_path, [f"1,1,{value},{error},{value},{error},0"], unit)
    np.testing.assert_allclose([catalog.flux[0, 0], catalog.flux_err[0, 0]], [10, 1], 1e-4)


def test_total_magnitude_adds_offset_and_shift_and_removes_extinction(tmp_path):
    band = {"extinction": 4.0, "shift": -0.1}
    rows = ["1,1,22,0.1,22,0.1,0.05", "2,1,22,0.1,22,0.1,-99"]
    catalog = read_rows(tmp_path, rows, "AB", band, offset="-10 * X", ebv="x", map_version=2)
    assert catalog.ids.tolist() == [1]
    np.testing.assert_allclose(23.9 - 2.5 * np.log10(catalog.flux), [[21.2, 21.5]])


def test_shift_without_map_version_is_refused_with_the_upgrade_step(tmp_path):
    with pytest.raises(InputError, match=r"negate each shift \(a: -0.1\) and add 'map_version: 2'"):
        read_rows(tmp_path, [], band={"shift": 0.1})


def test_cuts_select_rows_and_blanks_fail_them(tmp_path):
    rows = [f"{n},1,1,1,1,1,{x}" for n, x in enumerate(["2", "3.5", "5", ""])]
    assert read_rows(tmp_path, rows, cuts=["3 <= abs(x) < 5"]).ids.tolist() == [1]
    assert read_rows(tmp_path, rows, cuts=["x != 2"]).ids.tolist() == [1, 2]


def test_cut_must_be_a_condition(tmp_path):
    with pytest.raises(InputError, match="not a condition"):
        read_rows(tmp_path, ["1,1,1,1,1,1,0"], cuts=["x + 1"])


def test_repeated_ids_and_unknown_units_are_refused(tmp_path):
    with pytest.raises(InputError, match="id 1 occurs more than once"):
        read_rows(tmp_path, ["1,1,1,1,1,1,0"] * 2)
    with pytest.raises(InputError, match="neither 'AB' nor a flux density"):
        read_rows(tmp_path, ["1,1,1,1,1,1,0"], "km")
