"""The mock survey: figures 1 to 4 of Zhou et al. 2022."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from zcast.core.ids import find_row_indices
from zcast.core.types import Array
from zcast.core.units import convert_to_magnitude
from zcast.data.dataset import Dataset
from zcast.data.observations import Photometry, Stamps
from zcast.report.style import (
    apply_style,
    create_panels,
    escape_mathtext,
    make_band_colours,
    sign_figures,
)
from zcast.sed.curves import Curve
from zcast.sed.library import SedLibrary
from zcast.surveys.csst.camera import Camera
from zcast.surveys.csst.seds import SedFits

HISTOGRAM_EDGE_COUNT = 41


def plot_mock_figures(
    galaxies: Dataset,
    examples: Dataset,
    fits: SedFits,
    library: SedLibrary,
    passbands: Sequence[Curve],
    magnitude_bands: Sequence[str],
) -> dict[str, Figure]:
    """Return figures 1 to 4 by file name.

    Parameters
    ----------
    galaxies
        The whole mock dataset; its measurements are not used.
    examples
        An even number of its galaxies, with their photometry and stamps.
    fits, library
        The fitted SEDs of at least `galaxies`, and the models that they index.
    passbands
        The throughput of each of the dataset's bands.
    magnitude_bands
        The bands whose true magnitudes figure 2 shows.
    """
    if examples.photometry is None or examples.stamps is None:
        raise ValueError("examples must have photometry and stamps")
    camera = Camera.from_dataset(galaxies.metadata)
    true_flux = fits.flux[find_row_indices(fits.ids, galaxies.ids)]
    magnitudes = {
        band: convert_to_magnitude(true_flux[:, camera.bands.index(band)])
        for band in magnitude_bands
    }
    example_fits = fits.select_rows(find_row_indices(fits.ids, examples.ids))
    figures = {
        "population": plot_population(
            galaxies.labels, galaxies.annotations["paper_depth"], magnitudes
        ),
        "stamps": plot_stamps(examples.stamps.load_pixels(), examples.labels, camera.background),
        "fluxes": plot_fluxes(examples.photometry, example_fits, library, passbands),
    }
    data_kind = galaxies.metadata.data_kind
    curve_origin = "simulated stand-ins" if data_kind == "simulated" else "the survey's real curves"
    curve_figures = {"throughputs": plot_throughputs(camera.bands, passbands)}
    return sign_figures(figures, f"{data_kind} data") | sign_figures(curve_figures, curve_origin)


def _compute_mean_wavelength(passband: Curve) -> float:
    return float(np.average(passband.wavelength, weights=passband.values))


@apply_style
def plot_throughputs(bands: Sequence[str], passbands: Sequence[Curve]) -> Figure:
    """Figure 1: each band's total throughput."""
    figure, (axes,) = create_panels(size=(7, 3.6))
    for band, passband, colour in zip(bands, passbands, make_band_colours(len(bands)), strict=True):
        axes.plot(passband.wavelength, passband.values, color=colour)
        label_position = (_compute_mean_wavelength(passband), passband.values.max() + 0.015)
        axes.text(*label_position, escape_mathtext(band), ha="center")
    axes.set(xlabel="wavelength (Å)", ylabel="total throughput")
    axes.set_ylim(0, 1.12 * max(passband.values.max() for passband in passbands))
    return figure


@apply_style
def plot_population(
    redshift: Array, is_at_paper_depth: Array, magnitudes: Mapping[str, Array]
) -> Figure:
    """Figure 2: histograms of true redshift, and of true AB magnitude by band."""
    figure, (redshift_axes, magnitude_axes) = create_panels(1, 2, size=(4.6, 3.4))
    edges = np.linspace(0, redshift.max(), HISTOGRAM_EDGE_COUNT).tolist()
    redshift_axes.hist(redshift, edges, histtype="step", label="all selected")
    redshift_axes.hist(
        redshift[is_at_paper_depth], edges, histtype="step", label="at the paper's depth"
    )
    redshift_axes.set(xlabel="true redshift", ylabel="galaxies")
    redshift_axes.legend()

    brightest, faintest = np.nanpercentile(list(magnitudes.values()), [0, 99.9])
    edges = np.linspace(brightest, faintest, HISTOGRAM_EDGE_COUNT).tolist()
    for band, magnitude in magnitudes.items():
        magnitude_axes.hist(magnitude, edges, histtype="step", label=escape_mathtext(band))
    magnitude_axes.set(xlabel="true AB magnitude", ylabel="galaxies")
    magnitude_axes.legend(loc="upper left")
    return figure


@apply_style
def plot_stamps(stamps: Stamps, redshift: Array, background: Array) -> Figure:
    """Figure 3: a row per galaxy, on an asinh scale of each band's `background` noise."""
    band_count = len(stamps.bands)
    figure, panels = create_panels(stamps.row_count, band_count, size=(1.25, 1.25))
    scaled_pixels = np.arcsinh(stamps.pixels / background / 2)
    for index, axes in enumerate(panels):
        row, band_index = divmod(index, band_count)
        cube = scaled_pixels[row]
        axes.imshow(cube[..., band_index], cmap="gray", vmin=-1, vmax=cube.max(), origin="lower")
        axes.set(xticks=[], yticks=[])
        if band_index == 0:
            axes.set_ylabel(f"z = {redshift[row]:.2f}")
        if row == 0:
            axes.set_title(escape_mathtext(stamps.bands[band_index]))
    return figure


@apply_style
def plot_fluxes(
    photometry: Photometry, fits: SedFits, library: SedLibrary, passbands: Sequence[Curve]
) -> Figure:
    """Figure 4: each galaxy's measured fluxes, and its true SED scaled to the aperture."""
    band_wavelengths = [_compute_mean_wavelength(passband) for passband in passbands]
    min_wavelength = passbands[0].wavelength[0]
    max_wavelength = passbands[-1].wavelength[-1]
    figure, panels = create_panels(2, fits.row_count // 2, size=(4.6, 2.9), sharex=True)
    for row, axes in enumerate(panels):
        flux = photometry.flux[row]
        flux_err = photometry.flux_err[row]
        true_flux = fits.flux[row]
        # The least-squares fraction of the total flux that lies in the aperture.
        fraction = np.sum(flux * true_flux / flux_err**2) / np.sum(true_flux**2 / flux_err**2)
        wavelength, spectrum = library.compute_observed_spectrum(
            fits.model[row], fits.redshift[row]
        )
        spectrum = fraction * fits.scale[row] * spectrum
        is_visible = (wavelength > min_wavelength) & (wavelength < max_wavelength)
        axes.plot(wavelength[is_visible], spectrum[is_visible], color="0.65", lw=0.8, label="SED")
        band_flux = fraction * true_flux
        axes.plot(
            band_wavelengths, band_flux, "s", mfc="none", color="0.3", label="SED in the bands"
        )
        axes.errorbar(band_wavelengths, flux, flux_err, fmt="o", markersize=4, label="measured")
        top = 1.3 * (flux + flux_err).max()
        axes.set_ylim(min((flux - flux_err).min(), 0) - 0.05 * top, top)
        axes.set_title(f"z = {fits.redshift[row]:.2f}")
    panels[0].legend(fontsize="small")
    figure.supxlabel("observed wavelength (Å)", fontsize="medium")
    figure.supylabel("aperture flux (µJy)", fontsize="medium")
    return figure
