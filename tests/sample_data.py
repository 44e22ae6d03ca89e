"""Small simulated surveys, in the layouts that users bring."""

import h5py
import numpy as np
import pandas as pd

BANDS = "ugriz"
QUICK_RECIPE = {"epochs": 12, "members": 3, "units": 32}
MAGNITUDES_PER_NEPER = 1.0857362


def compute_true_fluxes(redshift, magnitude):
    """Return microjansky, shape (object_count, 5), of a break that moves through the bands."""
    band_offset = np.arange(len(BANDS)) - 2 * redshift[:, None]
    shape = 0.15 + 1 / (1 + np.exp(-1.5 * band_offset))
    return shape / shape[:, -1:] * 10 ** (-0.4 * (magnitude[:, None] - 23.9))


def make_catalog(object_count, seed=0, magnitude_offset=0.0):
    """Return ids, redshifts, positions and magnitudes. Each seed has its own range of ids."""
    rng = np.random.default_rng(seed)
    redshift = rng.uniform(0.05, 2, object_count)
    flux = compute_true_fluxes(redshift, rng.uniform(20, 22.5, object_count) + magnitude_offset)
    flux_err = np.hypot(0.03, 0.01 * flux)
    flux = np.abs(flux + flux_err * rng.standard_normal(flux.shape))
    columns = {
        "id": 10**6 * seed + np.arange(object_count),
        "redshift": redshift,
        "ra": rng.uniform(0, 360, object_count),
        "dec": rng.uniform(-5, 5, object_count),
    }
    for index, band in enumerate(BANDS):
        columns[f"mag_{band}"] = 23.9 - 2.5 * np.log10(flux[:, index])
        columns[f"mag_err_{band}"] = MAGNITUDES_PER_NEPER * flux_err[:, index] / flux[:, index]
    return pd.DataFrame(columns)


def convert_to_fluxes(table, per_microjansky=1.0):
    """Replace the magnitudes of `make_catalog` with fluxes, in a unit that is not declared."""
    fluxes = table[[name for name in table if not name.startswith("mag")]].copy()
    for band in BANDS:
        flux = per_microjansky * 10 ** (-0.4 * (table[f"mag_{band}"] - 23.9))
        fluxes[f"flux_{band}"] = flux
        fluxes[f"flux_err_{band}"] = flux * table[f"mag_err_{band}"] / MAGNITUDES_PER_NEPER
    return fluxes


def make_disc_stamps(flux, rng, size=16, sigma=2.0, noise=0.01):
    """Return round Gaussian galaxies, shape (object_count, size, size, band_count)."""
    y, x = np.indices((size, size)) - (size - 1) / 2
    profile = np.exp(-(x * x + y * y) / (2 * sigma**2)) / (2 * np.pi * sigma**2)
    pixels = profile[..., None] * flux[:, None, None]
    return (pixels + noise * rng.standard_normal(pixels.shape)).astype("f4")


def make_light_curve_table(table, rng, visit_count=12):
    """Return one row per point, about the magnitudes of `table` and varying more in the blue."""
    shape = (len(table), visit_count, len(BANDS))
    mean = table[[f"mag_{band}" for band in BANDS]].to_numpy()[:, None]
    variation = rng.normal(0, 0.1, (*shape[:2], 1))
    columns = {
        "id": table["id"].to_numpy()[:, None, None],
        "mjd": rng.uniform(55000, 56000, (*shape[:2], 1)).round(3),
        "band": np.array(list(BANDS)),
        "mag": mean + variation * np.linspace(1.2, 0.8, len(BANDS)) + rng.normal(0, 0.02, shape),
        "mag_err": 0.02,
    }
    return pd.DataFrame({name: np.broadcast_to(x, shape).ravel() for name, x in columns.items()})


def write_stamp_file(path, table, rng, edit_pixels=lambda pixels: pixels):
    """Write a disc for each row of `make_catalog`, with its id, and return `path`."""
    flux = compute_true_fluxes(table["redshift"].to_numpy(), table["mag_z"].to_numpy())
    with h5py.File(path, "w") as file:
        file["stamps"] = edit_pixels(make_disc_stamps(flux, rng))
        file["id"] = table["id"].to_numpy()
        file.attrs["bands"] = list(BANDS)
    return path


def get_score(scores, metric, sample="test", column="value"):
    """Return one cell of a DataFrame with the columns of metrics.csv."""
    return scores.set_index(["sample", "metric"]).loc[(sample, metric), column]


def write_hats_catalog(directory, table, ra="ra", dec="dec"):
    """Write `table` in the layout of HATS. Pixels get their rows regardless of position."""
    pixels = [(0, 4), (1, 20), (6, 30_000)]
    for index, (order, pixel) in enumerate(pixels):
        path = (
            directory / f"dataset/Norder={order}/Dir={pixel - pixel % 10_000}/Npix={pixel}.parquet"
        )
        path.parent.mkdir(parents=True)
        rows = table[index :: len(pixels)]
        rows.assign(_healpix_29=pixel * 4 ** (29 - order)).to_parquet(path, index=False)
    pd.DataFrame(pixels, columns=["Norder", "Npix"]).to_csv(
        directory / "partition_info.csv", index=False
    )
    (directory / "hats.properties").write_text(
        f"obs_collection=objects\ndataproduct_type=object\nhats_nrows={len(table)}\n"
        f"hats_col_ra={ra}\nhats_col_dec={dec}\n"
    )
