"""Each object's redshift prediction compared with its true redshift, and residuals.h5."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from zcast.core.provenance import Provenance
from zcast.core.records import Records
from zcast.core.types import Array, Columns, DataKind
from zcast.data import store
from zcast.pdf.grid import CREDIBLE_LEVELS, GriddedPdfs

OUTLIER_THRESHOLD = 0.15  # on |error| / (1 + z)


@dataclass(frozen=True, eq=False)
class PdfResiduals(Records):
    """What only a PDF can give, per object.

    `sigma` is the PDF's standard deviation and `pit` its CDF at the true redshift. The means of
    `cde` and `crps` are the conditional density estimation loss and the continuous ranked
    probability score. `draw_accuracy` is the probability that a random draw from the PDF is not an
    outlier; its mean is the expected value of the accuracy of Zhou et al. 2022, section 3.3.
    """

    sigma: Array
    pit: Array
    cde: Array
    crps: Array
    draw_accuracy: Array

    def is_covered(self, interval: str) -> Array:
        """Return the mask of true redshifts in the central `interval`, "68" or "95"."""
        return np.abs(2 * self.pit - 1) <= CREDIBLE_LEVELS[interval]


@dataclass(frozen=True, eq=False, kw_only=True)
class Residuals(Records):
    """One row per scored object.

    Attributes
    ----------
    redshift
        The true redshift.
    error, mean_error
        The point estimate, and the PDF's mean, minus `redshift`.
    pdf_residuals
        None for predictions without PDFs. `pdf` returns it where they are required.
    ids, fold, flags, delta_mag, odds, sigma_model
        Copied from the predictions, where they have them.
    annotations
        Copied from the truth, such as the mask `paper_depth`.
    """

    redshift: Array
    error: Array
    mean_error: Array
    pdf_residuals: PdfResiduals | None = None
    ids: Array | None = None
    fold: Array | None = None
    flags: Array | None = None
    delta_mag: Array | None = None
    odds: Array | None = None
    sigma_model: Array | None = None
    annotations: Columns = field(default_factory=dict)

    @classmethod
    def from_pdfs(cls, pdfs: GriddedPdfs, redshift: Array, estimate: str) -> Self:
        """Compare `pdfs` with the true `redshift`. `estimate` is `mean`, `median` or `mode`."""
        summary = pdfs.compute_summary()
        # CRPS = E|Z - z| - E|Z - Z'| / 2, which also holds for a true redshift beyond the grid.
        mean_distance = pdfs.compute_expectation(np.abs(pdfs.grid - redshift[:, None]))
        half_mean_difference = np.trapezoid(pdfs.cumulative * (1 - pdfs.cumulative), pdfs.grid)
        tolerance = OUTLIER_THRESHOLD * (1 + redshift)
        return cls(
            redshift=redshift,
            error=summary[f"z_{estimate}"] - redshift,
            mean_error=summary["z_mean"] - redshift,
            pdf_residuals=PdfResiduals(
                sigma=summary["z_std"],
                pit=pdfs.cdf(redshift),
                cde=pdfs.compute_expectation(pdfs.density) - 2 * pdfs.pdf(redshift),
                crps=mean_distance - half_mean_difference,
                draw_accuracy=pdfs.cdf(redshift + tolerance) - pdfs.cdf(redshift - tolerance),
            ),
        )

    @property
    def has_pdfs(self) -> bool:
        return self.pdf_residuals is not None

    @property
    def pdf(self) -> PdfResiduals:
        if self.pdf_residuals is None:
            raise ValueError("the residuals are those of point estimates, without PDFs")
        return self.pdf_residuals

    @property
    def predicted_redshift(self) -> Array:
        return self.redshift + self.error

    @property
    def scaled_error(self) -> Array:
        return self.error / (1 + self.redshift)

    @property
    def is_outlier(self) -> Array:
        return np.abs(self.scaled_error) > OUTLIER_THRESHOLD

    def drop_copied_columns(self) -> Self:
        """Return only what the redshift metrics use, which is quicker to resample."""
        return type(self)(
            redshift=self.redshift,
            error=self.error,
            mean_error=self.mean_error,
            pdf_residuals=self.pdf_residuals,
        )


class ResidualsMetadata(BaseModel):
    """The `meta` of residuals.h5: the labels of the model's rows in metrics.csv."""

    model_config = ConfigDict(frozen=True)

    task: str
    model: str
    data_kind: DataKind


def write_residuals(
    path: Path, residuals: Residuals, provenance: Provenance, metadata: ResidualsMetadata
) -> None:
    """Write the residuals of PDFs, with their ids, atomically to the HDF5 file `path`."""
    columns = residuals.to_columns() | residuals.pdf.to_columns() | residuals.annotations
    columns["id"] = columns.pop("ids")
    store.write_store(path, "residuals", columns, provenance, metadata)


def read_residuals(path: Path) -> Residuals:
    """Read a file that `write_residuals` wrote."""
    columns = store.read_store(path, "residuals")
    columns["ids"] = columns.pop("id")
    field_names = {f.name for f in (*fields(Residuals), *fields(PdfResiduals))}
    return replace(
        Residuals.from_columns(columns),
        pdf_residuals=PdfResiduals.from_columns(columns),
        annotations={name: values for name, values in columns.items() if name not in field_names},
    )


def read_residuals_metadata(path: Path) -> ResidualsMetadata:
    return ResidualsMetadata.model_validate(store.read_metadata(path, "residuals"))
