"""The mock's dataset: the galaxies above the SNR cut, with fluxes and stamps of one size."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from zcast.core.errors import InputError
from zcast.core.provenance import Provenance
from zcast.core.rng import make_rng
from zcast.core.types import Array, DataKind
from zcast.data.dataset import Dataset, DatasetMetadata
from zcast.data.observations import Photometry, Stamps
from zcast.data.splits import count_splits
from zcast.imaging.flags import count_stamp_flags
from zcast.pdf.catalog_file import write_catalog
from zcast.readers.mock_catalog import MockCatalog
from zcast.surveys.csst.camera import Camera
from zcast.surveys.csst.observing import ObservedStamp
from zcast.surveys.csst.photometry import KronFluxes

logger = logging.getLogger(__name__)


def build_dataset(
    catalog: MockCatalog,
    splits: Array,
    fluxes: KronFluxes,
    stamps: Iterable[ObservedStamp],
    camera: Camera,
    *,
    stamp_size: int,
    min_snr: float,
    snr_bands: Sequence[str],
    paper_depth_count: int,
    data_kind: DataKind,
    seed: int,
) -> Dataset:
    """Select galaxies by measured SNR, and gather them in the catalogue's order.

    Parameters
    ----------
    splits
        The split of each row of `catalog`.
    fluxes, stamps
        Those of every observed galaxy, in any order.
    stamp_size
        Pixels per side that each stamp is cropped or padded to.
    min_snr, snr_bands
        A galaxy is kept if its SNR exceeds `min_snr` in any of `snr_bands`.
    paper_depth_count
        The number of galaxies, of highest SNR, that the annotation `paper_depth` marks.
    """
    observed_count = fluxes.row_count
    if not observed_count:
        raise InputError("no galaxy has both an SED and a stamp; the logs count each cut")
    fluxes = fluxes.select_rows(fluxes.row.argsort())
    band_indices = [camera.bands.index(band) for band in snr_bands]
    snr = (fluxes.flux / fluxes.flux_err)[:, band_indices].max(axis=1)
    fluxes = fluxes.select_rows(snr > min_snr)
    snr = snr[snr > min_snr]
    galaxies = catalog.select_rows(fluxes.row)
    splits = splits[fluxes.row]

    counts = {
        "observed": observed_count,
        "splits": count_splits(splits),
        "flags": count_stamp_flags(fluxes.flags),
    }
    logger.info("%d galaxies have SNR > %g: %s", galaxies.row_count, min_snr, counts)
    metadata = DatasetMetadata(
        **camera.to_json(),
        target="redshift",
        highest_redshift=float(galaxies.redshift.max()),
        data_kind=data_kind,
        counts=counts,
    )

    index_by_row = {row: index for index, row in enumerate(fluxes.row.tolist())}
    pixels = np.empty((galaxies.row_count, stamp_size, stamp_size, len(camera.bands)), np.float32)
    for stamp in stamps:
        if (index := index_by_row.get(stamp.row)) is not None:
            rng = make_rng(seed, "padding", galaxies.ids[index])
            pixels[index] = crop_or_pad(stamp.image, stamp_size, camera.background, rng)

    snr_rank = np.argsort(np.argsort(-snr, kind="stable"))
    return Dataset(
        ids=galaxies.ids,
        ra=galaxies.ra,
        dec=galaxies.dec,
        redshift=galaxies.redshift,
        split=splits,
        photometry=Photometry(fluxes.flux, fluxes.flux_err, camera.bands),
        stamps=Stamps(pixels, camera.bands, metadata.get_unit("stamps")),
        metadata=metadata,
        annotations={
            "snr": snr,
            "paper_depth": snr_rank < paper_depth_count,
            "aperture": fluxes.aperture,
            "donor": fluxes.donor,
            "flags": fluxes.flags,
        },
    )


def crop_or_pad(cube: Array, size: int, background: Array, rng: Generator) -> Array:
    """Return the centre of `cube`, shape (band_count, y, x), with shape (size, size, band_count).

    Pixels beyond `cube` get Gaussian noise with each band's standard deviation, `background`.
    """
    margin = (cube.shape[-1] - size) // 2
    if margin >= 0:
        return cube[:, margin : margin + size, margin : margin + size].transpose(1, 2, 0)
    padded = (background * rng.standard_normal((size, size, len(cube)))).astype(np.float32)
    padded[-margin:margin, -margin:margin] = cube.transpose(1, 2, 0)
    return padded


def get_photometry(dataset: Dataset) -> Photometry:
    """Return the Kron fluxes of a mock dataset."""
    if dataset.photometry is None:
        raise ValueError("the dataset was read without its photometry")
    return dataset.photometry


def export_photometry(path: Path, dataset: Dataset, provenance: Provenance) -> None:
    """Write the labels and each band's `flux_<band>` and `flux_err_<band>` as a Parquet table."""
    photometry = get_photometry(dataset)
    columns = dataset.to_columns()
    labels = {name: columns[name] for name in ("id", "redshift", "split", "paper_depth")}
    measurements = {}
    for band_index, band in enumerate(photometry.bands):
        measurements[f"flux_{band}"] = photometry.flux[:, band_index]
        measurements[f"flux_err_{band}"] = photometry.flux_err[:, band_index]
    units = dict.fromkeys(measurements, photometry.unit)
    write_catalog(path, labels | measurements, provenance, units)
