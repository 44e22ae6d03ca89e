import numpy as np
import pytest

from support import LIBRARY
from zcast.core.errors import InputError
from zcast.sed.curves import Curve, read_curve
from zcast.sed.library import LIGHT_SPEED, LOG_STEP, WAVELENGTH, add_emission_lines, regrid_curve


def test_regridding_conserves_a_line_narrower_than_a_cell():
    line = Curve(np.array([5000.0, 5000.1, 5000.2]), np.array([0.0, 1.0, 0.0]))
    assert regrid_curve(line).sum() * LOG_STEP == pytest.approx(0.1 / 5000.1, rel=1e-4)


def test_h_alpha_scales_with_the_ultraviolet():
    continuum = np.ones(len(WAVELENGTH))
    lines = add_emission_lines(continuum, lyman_alpha_escape=0.0) - continuum
    line_flux = lines * LIGHT_SPEED / WAVELENGTH * LOG_STEP
    assert line_flux[np.abs(WAVELENGTH - 6563) < 20].sum() == pytest.approx(1.77e13, rel=0.01)


def test_red_templates_get_no_lines():
    red = (WAVELENGTH / 5000) ** 5
    np.testing.assert_array_equal(add_emission_lines(red, lyman_alpha_escape=1.0), red)


def test_dust_applies_only_to_its_templates():
    assert set(LIBRARY.template[LIBRARY.ebv > 0]) == {4, 5, 6}
    dust_free = LIBRARY.spectra[(LIBRARY.template == 5) & (LIBRARY.ebv == 0)][0]
    dusty = LIBRARY.spectra[(LIBRARY.template == 5) & (LIBRARY.ebv == 0.3)][0]
    attenuation = np.interp(5500, WAVELENGTH, dusty) / np.interp(5500, WAVELENGTH, dust_free)
    assert attenuation == pytest.approx(10 ** (-0.4 * 2.7 * 0.3), 1e-3)


def test_igm_absorbs_only_below_lyman_alpha():
    transmission = LIBRARY.interpolate_transmission(np.array([3.05]))[0]
    assert np.interp(1150, WAVELENGTH, transmission) < 0.75
    np.testing.assert_allclose(transmission[WAVELENGTH > 1217], 1, 1e-6)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("400 0.1\n550 0.2\n", "convert it to angstrom"),
        ("4000 0.1\n", "at least two rows"),
        ("4000 0.1\n5500 nan\n", "finite numbers"),
        ("4000\n5500\n", "cannot be read"),
    ],
)
def test_invalid_curve_is_refused(tmp_path, content, message):
    (tmp_path / "g.fil").write_text(content)
    with pytest.raises(InputError, match=rf"g\.fil: .*{message}"):
        read_curve(tmp_path / "g.fil")
