"""The default galaxy settings, stand-in curves and simulated ACS cut-outs that tests share."""

from pathlib import Path

import numpy as np

from zcast.config.galaxies import GalaxiesConfig
from zcast.sed.library import build_library
from zcast.surveys.csst.camera import Camera
from zcast.surveys.csst.morphology import StampExtractor
from zcast.surveys.synthetic.cosmos_curves import (
    make_dust_law,
    make_igm_transmission,
    make_passband,
    make_template,
)
from zcast.surveys.synthetic.cosmos_images import (
    ACS_NOISE,
    ACS_PIXEL_SCALE,
    SersicSources,
    draw_drizzled_noise,
    render_sources,
)

ROOT = Path(__file__).parents[1]
GALAXIES = GalaxiesConfig()
EXTRACTOR = StampExtractor(GALAXIES.stamps, pixel_scale=0.075)
PASSBANDS = [make_passband(name) for name in GALAXIES.survey.passband_files]
CAMERA = Camera.from_survey(GALAXIES.survey, PASSBANDS)
LIBRARY = build_library(
    [make_template(type_index) for type_index in np.linspace(0, 1, 6)],
    [make_dust_law(0)],
    [make_igm_transmission(redshift) for redshift in np.arange(0, 5, 0.1)],
    dust_template_ranges=[(4, 6)],
    ebv=[0.1, 0.3],
    igm_step=0.1,
    lyman_alpha_escape=0.05,
)


def make_acs_cutout(rng, *discs, size=120):
    """Render `discs` in ACS noise. Each is (magnitude, half-light radius, offset), in arcsec."""
    magnitude, half_light, offset = np.array(discs, float).reshape(-1, 3).T
    sources = SersicSources(
        west=offset,
        north=np.zeros(len(discs)),
        magnitude=magnitude,
        half_light=half_light,
        sersic_index=np.ones(len(discs)),
        axis_ratio=np.full(len(discs), 0.7),
        angle=np.full(len(discs), 0.5),
    )
    image = render_sources(sources, ((1 - size) / 2,) * 2, size, GALAXIES.stamps.psf_fwhm)
    noise = draw_drizzled_noise(image.shape, GALAXIES.stamps.noise_correlation, rng)
    return image + ACS_NOISE * noise


def make_morphology(rng, magnitude=22.5, half_light=0.3):
    """Return a disc's morphology, 48 survey pixels wide."""
    cutout = make_acs_cutout(rng, (magnitude, half_light, 0))
    return EXTRACTOR.extract_morphology(cutout, ACS_NOISE, 48, ACS_PIXEL_SCALE, rng)


def convert_to_counts(magnitude):
    """Convert an F814W magnitude to ACS counts per second."""
    return 10 ** (0.4 * (25.936 - magnitude))


def write_eazy_run(stem, wavelength, f_lambda, coefficients, redshift):
    """Write the .coeff, .temp_sed and .zbin files of an EAZY run, and return their paths.

    `f_lambda` has one row per template, and `coefficients` one row per object.
    """
    object_count, template_count = np.shape(coefficients)
    contents = {
        ".coeff": ([9, template_count, 9, object_count], [coefficients, [0.0]]),
        ".temp_sed": ([template_count, len(wavelength), 9], [wavelength, f_lambda]),
        ".zbin": ([object_count], [np.zeros(4 * object_count), redshift]),
    }
    paths = [Path(f"{stem}{suffix}") for suffix in contents]
    for path, (header, arrays) in zip(paths, contents.values(), strict=True):
        values = np.concatenate(arrays, axis=None).astype("<f8")
        path.write_bytes(np.array(header, "<i4").tobytes() + values.tobytes())
    return paths
