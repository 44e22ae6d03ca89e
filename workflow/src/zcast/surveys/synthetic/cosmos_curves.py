"""Smooth stand-ins for passbands, SED templates, dust laws and IGM tables."""

from pathlib import PurePosixPath

import numpy as np
from scipy.special import expit

from zcast.core.errors import InputError
from zcast.core.types import Array
from zcast.sed.curves import Curve

# By file name: mean wavelength in angstrom, peak throughput, and width in ln(wavelength).
PASSBANDS = {
    "NUV.fil": (2882, 0.198, 0.230),
    "u.fil": (3599, 0.303, 0.227),
    "g.fil": (4804, 0.632, 0.294),
    "r.fil": (6190, 0.635, 0.235),
    "i.fil": (7647, 0.634, 0.203),
    "z.fil": (9033, 0.568, 0.123),
    "y.fil": (9633, 0.312, 0.064),
    "u_cfht.lowres": (3820, 1.0, 0.18),
    "B_subaru.lowres": (4460, 1.0, 0.21),
    "V_subaru.lowres": (5480, 1.0, 0.17),
    "r_subaru.lowres": (6290, 1.0, 0.22),
    "i_subaru.lowres": (7680, 1.0, 0.19),
    "suprime_FDCCD_z.res": (9110, 1.0, 0.15),
    "Y.lowres": (10210, 1.0, 0.10),
    "J.lowres": (12530, 1.0, 0.14),
    "H.lowres": (16450, 1.0, 0.18),
    "K.lowres": (21540, 1.0, 0.14),
    "irac_ch1.lowres": (35600, 1.0, 0.21),
    "irac_ch2.lowres": (45100, 1.0, 0.22),
    "galex2500.lowres": (2310, 1.0, 0.319),
    "IB427.lowres": (4260, 1.0, 0.046),
    "IB464.lowres": (4640, 1.0, 0.046),
    "IB484.lowres": (4850, 1.0, 0.046),
    "IB505.lowres": (5060, 1.0, 0.045),
    "IB527.lowres": (5260, 1.0, 0.047),
    "IB574.lowres": (5760, 1.0, 0.046),
    "IB624.lowres": (6230, 1.0, 0.048),
    "IB679.lowres": (6780, 1.0, 0.049),
    "IB709.lowres": (7070, 1.0, 0.044),
    "NB711.lowres": (7120, 1.0, 0.011),
    "IB738.lowres": (7360, 1.0, 0.043),
    "IB767.lowres": (7680, 1.0, 0.044),
    "NB816.lowres": (8150, 1.0, 0.015),
    "IB827.lowres": (8240, 1.0, 0.041),
    "yHSC.pb": (9790, 1.0, 0.082),
    "H_wircam.lowres": (16310, 1.0, 0.177),
    "K_wircam.lowres": (21500, 1.0, 0.150),
    "irac_ch3.lowres": (57590, 1.0, 0.217),
    "irac_ch4.lowres": (79590, 1.0, 0.326),
    "F814W": (8060, 1.0, 0.30),
}
REST_WAVELENGTH = np.geomspace(300.0, 1e5, 1500)


def make_passband(name: str) -> Curve:
    """Return a top hat with soft edges, in place of the passband file `name`."""
    file_name = PurePosixPath(name).name
    if file_name not in PASSBANDS:
        raise InputError(f"{name} has no simulated stand-in; set simulate to null for real files")
    centre, peak, width = PASSBANDS[file_name]
    offset = np.linspace(-0.7, 0.7, 141)
    return Curve(centre * np.exp(width * offset), peak * expit((0.5 - np.abs(offset)) / 0.02))


def make_template(type_index: float) -> Curve:
    """Return f_lambda of a mix between an old population (`type_index` 0) and a starburst (1)."""
    wavelength = REST_WAVELENGTH
    cool_continuum = (wavelength / 5500) ** -2.5 / np.expm1(30000 / wavelength)
    old = cool_continuum * _make_break(4000, 0.45) * _make_break(2700, 0.3)
    young = (wavelength / 5500) ** 0.15 * _make_break(3700, 0.65) * _make_break(1150, 0.6)
    young_fraction = 10 ** (-2.5 * (1 - type_index))
    f_nu = (1 - young_fraction) * old / np.interp(5500, wavelength, old) + young_fraction * young
    return Curve(wavelength, f_nu * (wavelength > 912) * (5500 / wavelength) ** 2)


def make_dust_law(index: int) -> Curve:
    """Return a steep law for `index` 0, and then greyer ones with a growing 2175 A bump."""
    wavelength = REST_WAVELENGTH
    bump = max(index - 1, 0) * np.exp(-(((wavelength - 2175) / 250) ** 2))
    normalization, exponent = (4.0, 0.8) if index else (2.7, 1.2)
    return Curve(wavelength, normalization * (5500 / wavelength) ** exponent + bump)


def make_igm_transmission(redshift: float) -> Curve:
    """Return the Lyman-alpha forest's transmission against rest wavelength."""
    wavelength = np.arange(100.0, 1216.0, 5.0)
    optical_depth = 0.0036 * (wavelength * (1 + redshift) / 1216) ** 3.46
    return Curve(wavelength, np.exp(-optical_depth * np.where(wavelength < 1026, 1.5, 1.0)))


def _make_break(wavelength: float, blue_level: float) -> Array:
    """Return a smooth step from `blue_level` to 1 at `wavelength`."""
    return blue_level + (1 - blue_level) * expit((REST_WAVELENGTH / wavelength - 1) / 0.01)
