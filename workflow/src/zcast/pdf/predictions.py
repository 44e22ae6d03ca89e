"""`Predictions`, the result of applying a model, and the directory in which it is stored."""

import html
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Self, get_args

import numpy as np
import pandas as pd
import pyarrow as pa

from zcast.config.registry import NETWORKS
from zcast.core.errors import InputError
from zcast.core.files import write_atomically
from zcast.core.ids import IdIndex
from zcast.core.outputs import PARTITION_INDEX_NAME, write_output_directory
from zcast.core.provenance import Provenance, make_provenance
from zcast.core.records import Records
from zcast.core.types import Array, Columns, PathLike, Target
from zcast.data import store
from zcast.data.kept_columns import KeptColumns
from zcast.data.observations import Observations
from zcast.pdf import catalog_file, qp_file
from zcast.pdf.calibration import Calibration
from zcast.pdf.catalog_file import CATALOG_NAME, CatalogFormat, CatalogHeader, IdKind
from zcast.pdf.distributions import RedshiftDistribution
from zcast.pdf.flags import (
    PredictionFlag,
    count_flags,
    describe_flag_counts,
    has_flag,
    validate_flag_counts,
)
from zcast.pdf.gaussian import PosteriorPredictive
from zcast.pdf.grid import GriddedPdfs, Pdfs
from zcast.pdf.partitioned_files import read_partition_index
from zcast.pdf.plotting import draw_pdf
from zcast.pdf.qp_file import PDFS_NAME, PdfFormat
from zcast.pdf.tabulation import tabulate_distribution

if TYPE_CHECKING:
    import qp
    from matplotlib.axes import Axes
    from tensorflow_probability import distributions

BLOCK_SIZE = 2048  # rows that are tabulated, read or scored at once
PROBABILITY_PREFIX = "p_"
POINT_ESTIMATE_COLUMN = "z_point"
PREVIEW_ROW_COUNT = 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Predictions(Records):
    """A model's results, one row per object, in the order of its input.

    Attributes
    ----------
    ids, has_ids
        The input's ids; or, if `has_ids` is False, its row numbers from 0.
    columns
        The estimates: `z_mode` to `z_best`, or a classifier's `p_<class>`. See `catalog`.
    ra, dec
        As in the input, if it had them.
    flags
        The sum of each object's `PredictionFlag` values.
    fold
        The cross-validation fold, in predictions that are merged over folds.
    delta_mag
        How many magnitudes fainter each object is than the training set's mean.
    pdfs
        None for a classifier, and if they were not stored.
    predictive
        A Bayesian network's calibrated mixture, which `pdfs` tabulate. See `to_tfp`.
    kept
        The input's columns that `keep_columns` named. They are the last ones of `catalog`.
    network
        The network's name; None for a baseline.
    may_have_ids
        True if the file did not record whether its ids, 0 to n - 1, are row numbers.
    provenance
        How the predictions were made, which `save` records.
    """

    ids: Array
    columns: Columns
    has_ids: bool = True
    ra: Array | None = None
    dec: Array | None = None
    flags: Array | None = None
    fold: Array | None = None
    delta_mag: Array | None = None
    pdfs: Pdfs | None = None
    predictive: PosteriorPredictive | None = None
    kept: KeptColumns | None = None
    network: str | None = None
    may_have_ids: bool = False
    provenance: Provenance | None = None

    @classmethod
    def from_distribution(
        cls,
        objects: Observations,
        distribution: RedshiftDistribution,
        grid: Array,
        calibration: Calibration | None = None,
        *,
        flags: Array | None = None,
        delta_mag: Array | None = None,
        network: str | None = None,
    ) -> Self:
        """Calibrate and tabulate the redshift `distribution` of `objects` on `grid`.

        Only the ids and positions of `objects` are used. `flags` are those of the inputs: an
        object with `NO_DATA` gets NaN estimates and a flat PDF.
        """
        flags = np.zeros(objects.row_count, int) if flags is None else flags
        has_no_data = has_flag(flags, PredictionFlag.NO_DATA)
        pdfs, columns, pdf_flags = tabulate_distribution(distribution, grid, calibration)
        pdfs.density[has_no_data] = 1 / grid[-1]
        return replace(
            cls._from_columns(objects, columns, flags, delta_mag, network),
            flags=flags | np.where(has_no_data, PredictionFlag.FLAT.value, pdf_flags),
            pdfs=GriddedPdfs(grid, pdfs.density),  # without the cached CDF, which is now stale
            predictive=_calibrate_predictive(distribution, calibration, has_no_data),
        )

    @classmethod
    def from_probabilities(
        cls,
        objects: Observations,
        probability: Array,
        classes: Sequence[str],
        *,
        flags: Array | None = None,
        delta_mag: Array | None = None,
        network: str | None = None,
    ) -> Self:
        """Wrap a classifier's `probability`, shape (object_count, len(classes)).

        An object with `NO_DATA` in `flags` gets NaN probabilities.
        """
        names = [PROBABILITY_PREFIX + name for name in classes]
        columns = dict(zip(names, probability.T, strict=True))
        return cls._from_columns(objects, columns, flags, delta_mag, network)

    @classmethod
    def from_point_estimates(
        cls, objects: Observations, redshift: Array, name: str = "model"
    ) -> Self:
        """Wrap another tool's estimates for scoring. One that is not finite is `NO_DATA`."""
        flags = PredictionFlag.NO_DATA.value * ~np.isfinite(redshift)
        return cls._from_columns(objects, {POINT_ESTIMATE_COLUMN: redshift}, flags, None, name)

    @classmethod
    def _from_columns(
        cls,
        objects: Observations,
        columns: Columns,
        flags: Array | None,
        delta_mag: Array | None,
        network: str | None,
    ) -> Self:
        if flags is not None:
            has_no_data = has_flag(flags, PredictionFlag.NO_DATA)
            columns = {name: np.where(has_no_data, np.nan, x) for name, x in columns.items()}
        return cls(
            ids=objects.ids,
            has_ids=objects.has_ids,
            ra=objects.ra,
            dec=objects.dec,
            columns=columns,
            flags=flags,
            delta_mag=delta_mag,
            network=network,
        )

    @property
    def classes(self) -> tuple[str, ...]:
        """A classifier's classes; empty for redshifts."""
        names = (name for name in self.columns if name.startswith(PROBABILITY_PREFIX))
        return tuple(name.removeprefix(PROBABILITY_PREFIX) for name in names)

    @property
    def target(self) -> Target:
        return "class" if self.classes else "redshift"

    @property
    def is_external(self) -> bool:
        """Whether these are another tool's point estimates, from `from_point_estimates`."""
        return list(self.columns) == [POINT_ESTIMATE_COLUMN]

    @property
    def probability(self) -> Array:
        """A classifier's probabilities, shape (object_count, len(classes))."""
        return np.column_stack([self.columns[PROBABILITY_PREFIX + name] for name in self.classes])

    @property
    def id_kind(self) -> IdKind:
        if self.has_ids:
            return "identifier"
        return "ambiguous" if self.may_have_ids else "row_number"

    @property
    def catalog(self) -> pd.DataFrame:
        """A new DataFrame with the columns of catalog.parquet."""
        catalog = pd.DataFrame(self.to_columns())
        if self.kept is None:
            return catalog
        return catalog.join(self.kept.table.to_pandas(types_mapper=pd.ArrowDtype))

    def add_kept_columns(self, kept: KeptColumns | None) -> Self:
        """Return a copy with `kept`, refusing a name that the catalogue has already."""
        names = self.to_columns().keys()
        for name in kept.table.column_names if kept else ():
            if name.lower() in names:
                raise InputError(
                    f"the predictions have a column '{name.lower()}' of their own; remove "
                    f"'{name}' from `keep_columns=`"
                )
        return replace(self, kept=kept)

    def to_columns(self) -> Columns:
        """Return the arrays of catalog.parquet, by name and in order, without `kept`."""
        columns = {"id": self.ids, "ra": self.ra, "dec": self.dec, **self.columns}
        columns |= {"flags": self.flags, "fold": self.fold}
        return {name: values for name, values in columns.items() if values is not None}

    def get_pdfs(self) -> Pdfs:
        """Return `pdfs`, or raise an `InputError` that says why there are none."""
        if self.pdfs is not None:
            return self.pdfs
        if self.target == "class":
            raise InputError("a classifier's predictions have no redshift PDFs")
        raise InputError("these predictions have no PDFs; predict again with `pdfs=` set to grid")

    def to_qp(self) -> "qp.Ensemble":
        """Return the PDFs as the qp ensemble that `qp.read` would give for pdfs.hdf5."""
        try:
            import qp
        except ModuleNotFoundError as error:
            message = "to_qp() needs the package qp; install it with: pip install qp-prob"
            raise ModuleNotFoundError(message, name="qp") from error
        return qp.from_tables(qp_file.make_qp_tables(self.get_pdfs(), _get_ancillary_columns(self)))

    def to_tfp(self) -> "distributions.MixtureSameFamily":
        """Return a Bayesian network's calibrated distribution in TensorFlow Probability.

        It has one batch member per object, and one normal component per draw of the weights. The
        PDFs are this distribution, truncated to their grid and normalised. An object that is
        flagged `NO_DATA` has NaN parameters.
        """
        if self.predictive is None:
            raise InputError(_explain_missing_predictive(self.network))
        return self.predictive.to_tfp()

    def plot_pdf(self, object_id: int | str, ax: "Axes | None" = None) -> "Axes":
        """Plot one object's PDF, with its median and 68% interval, and return the axes.

        Parameters
        ----------
        object_id
            The object's id; or its row number, if the input had no ids.
        ax
            The Matplotlib axes to draw on; by default, those of a new pyplot figure.
        """
        rows = IdIndex(self.ids).find_rows(np.array([object_id]))
        if rows[0] < 0:
            raise InputError(f"no object has the id {object_id!r}")
        return draw_pdf(self.get_pdfs().select_rows(rows).to_grid(), str(object_id), ax)

    def save(
        self,
        directory: PathLike,
        *,
        pdfs: PdfFormat = "grid",
        format: CatalogFormat = "parquet",
        overwrite: bool = False,
    ) -> Path:
        """Write catalog.parquet and pdfs.hdf5 to `directory`, and return the catalogue's path.

        Parameters
        ----------
        pdfs
            Store each PDF on its `grid`, as 57 `quantiles`, or not at all (`none`).
        format
            With `fits` or `csv`, the catalogue is also written in that format.
        overwrite
            Replace the files of earlier predictions in `directory`.
        """
        provenance = self.provenance or make_provenance("predict", {})
        settings = provenance.settings | {"pdfs": pdfs, "format": format}
        provenance = provenance.model_copy(update={"settings": settings})
        with write_output_directory(Path(directory), "predictions", overwrite=overwrite) as path:
            blocks = self.iter_blocks(BLOCK_SIZE)
            write_prediction_files(path, blocks, provenance, pdfs=pdfs, format=format)
        return (Path(directory) / CATALOG_NAME).with_suffix(f".{format}")

    def __len__(self) -> int:
        return self.row_count

    def __repr__(self) -> str:
        return f"{self._format_summary()}\n{self._make_preview().to_string(index=False)}"

    def _repr_html_(self) -> str:
        table = self._make_preview().to_html(index=False)
        return f"<p>{html.escape(self._format_summary())}</p>\n{table}"

    def _make_preview(self) -> pd.DataFrame:
        return self.select_rows(slice(PREVIEW_ROW_COUNT)).catalog.round(4)

    def _format_summary(self) -> str:
        parts = [f"Predictions of {self.target} for {self.row_count:,} objects"]
        if self.network:
            parts[0] += f" by {self.network}"
        if self.pdfs is not None:
            parts.append(f"PDFs from z = 0 to {self.pdfs.grid[-1]:g}")
        if self.flags is not None:
            parts.append(f"flagged: {describe_flag_counts(count_flags(self.flags))}")
        if self.row_count > PREVIEW_ROW_COUNT:
            parts.append(f"first {PREVIEW_ROW_COUNT} rows shown")
        return "; ".join(parts)


def _calibrate_predictive(
    distribution: RedshiftDistribution, calibration: Calibration | None, has_no_data: Array
) -> PosteriorPredictive | None:
    """Return None unless the calibrated `distribution` is still a mixture over weight draws."""
    if not isinstance(distribution, PosteriorPredictive):
        return None
    if calibration is not None:
        if calibration.pit is not None:
            return None
        distribution = distribution.scale_widths(calibration.scale)
    return PosteriorPredictive(
        loc=np.where(has_no_data[:, None], np.nan, distribution.loc),
        scale=np.where(has_no_data[:, None], np.nan, distribution.scale),
    )


def _explain_missing_predictive(network: str | None) -> str:
    bayesian_networks = [name for name, spec in NETWORKS.items() if spec.output_kind == "gaussian"]
    if network not in bayesian_networks:
        return (
            f"to_tfp() needs the predictions of one of {', '.join(bayesian_networks)}; got those "
            f"of {network or 'a baseline'}. For other PDFs, use to_qp()"
        )
    return (
        f"these predictions of {network} hold no mixture. It is stored only with `pdfs=` set to "
        "grid, since zcast 0.4.0, and a model with the calibration method pit has none; predict "
        "again, or use to_qp()"
    )


def _get_ancillary_columns(predictions: Predictions) -> Columns:
    columns = {
        "object_id": predictions.ids,
        "zmode": predictions.columns["z_mode"],
        "zmedian": predictions.columns["z_median"],
        "zbest": predictions.columns.get("z_best"),  # zcast 0.3.0 did not compute it
        "flags": predictions.flags,
        "delta_mag": predictions.delta_mag,
    }
    return {name: values for name, values in columns.items() if values is not None}


def limit_block_size(blocks: Iterable[Predictions]) -> Iterator[Predictions]:
    """Split any of `blocks` beyond `BLOCK_SIZE` rows, to bound the memory that its CDFs take."""
    for block in blocks:
        yield from block.iter_blocks(BLOCK_SIZE)


def iter_validated_blocks(blocks: Iterable[Predictions]) -> Iterator[Predictions]:
    """Yield `blocks`, and after the last one apply `validate_flag_counts` to all their flags."""
    counts = Counter[str]()
    for block in blocks:
        if block.flags is not None:
            counts.update(count_flags(block.flags))
        yield block
    validate_flag_counts(counts)


def write_prediction_files(
    directory: Path,
    blocks: Iterable[Predictions],
    provenance: Provenance,
    *,
    pdfs: PdfFormat = "grid",
    format: CatalogFormat = "parquet",
) -> None:
    """Stream one or more `blocks` into files in `directory`, which the caller then publishes.

    `pdfs` and `format` are those of `Predictions.save`. The blocks' network is added to
    `provenance`.
    """
    for keyword, value, choices in (
        ("pdfs", pdfs, get_args(PdfFormat.__value__)),
        ("format", format, get_args(CatalogFormat.__value__)),
    ):
        if value not in choices:
            raise InputError(f"`{keyword}=` must be one of {', '.join(choices)}; got {value!r}")
    blocks = iter(blocks)
    first_block = next(blocks)
    if first_block.network is not None:
        provenance = provenance.model_copy(update={"network": first_block.network})

    def iter_catalogs(stack: ExitStack) -> Iterator[Columns]:
        """Yield each block's catalogue rows, after writing its PDFs."""
        writer = None
        for block in chain([first_block], blocks):
            if block.pdfs is not None and pdfs != "none":
                converted = block.pdfs.to_grid() if pdfs == "grid" else block.pdfs.to_quantiles()
                writer = writer or stack.enter_context(
                    qp_file.create_pdf_file(directory / PDFS_NAME, converted.grid, provenance)
                )
                writer.append_block(converted, _get_ancillary_columns(block))
                if block.predictive is not None and pdfs == "grid":
                    writer.append_predictive(block.predictive)
            kept = block.kept.table if block.kept else pa.table({})
            yield block.to_columns() | dict(zip(kept.column_names, kept.columns, strict=True))

    kept_names = tuple(first_block.kept.table.column_names) if first_block.kept else ()
    header = CatalogHeader(provenance, first_block.id_kind, kept_names)
    with ExitStack() as stack:
        catalog_file.write_catalog_blocks(directory / CATALOG_NAME, iter_catalogs(stack), header)
    catalog_file.export_catalog(directory / CATALOG_NAME, format)


def write_predictions(
    directory: Path,
    blocks: Iterable[Predictions],
    provenance: Provenance,
    *,
    pdfs: PdfFormat = "grid",
    format: CatalogFormat = "parquet",
) -> None:
    """Call `write_prediction_files` for a rule's output: `directory` is replaced atomically."""
    with write_atomically(directory) as temporary_path:
        write_prediction_files(temporary_path, blocks, provenance, pdfs=pdfs, format=format)


def iter_prediction_blocks(directory: Path, block_size: int = BLOCK_SIZE) -> Iterator[Predictions]:
    """Yield a directory's predictions in order, in at least one block, with PDFs as stored."""
    if not (directory / PARTITION_INDEX_NAME).exists():
        pdfs_path = directory / PDFS_NAME
        yield from _iter_file_blocks(
            directory / CATALOG_NAME, pdfs_path if pdfs_path.exists() else None, block_size
        )
        return
    first_row = 0
    for entry in read_partition_index(directory).partitions:
        paths = (directory / entry.catalog, directory / entry.pdfs if entry.pdfs else None)
        for block in _iter_file_blocks(*paths, block_size):
            # Each partition's files number their rows from 0.
            yield block if block.has_ids else replace(block, ids=block.ids + first_row)
        first_row += entry.row_count


def _iter_file_blocks(
    catalog_path: Path, pdfs_path: Path | None, block_size: int
) -> Iterator[Predictions]:
    header = catalog_file.read_catalog_header(catalog_path)
    with ExitStack() as stack:
        pdf_file = None
        if pdfs_path:
            pdf_file = stack.enter_context(store.open_store(pdfs_path, "pdfs"))
            pdf_count = qp_file.count_pdf_rows(pdf_file)
            if pdf_count != (row_count := catalog_file.count_catalog_rows(catalog_path)):
                raise InputError(
                    f"{catalog_path.parent}: {catalog_path.name} has {row_count} rows and "
                    f"{pdfs_path.name} has {pdf_count}; predict again"
                )
        rows = slice(0, 0)
        kept_names = list(header.kept_names)
        for table in catalog_file.iter_catalog_blocks(catalog_path, block_size):
            columns = catalog_file.convert_to_columns(table.drop_columns(kept_names))
            rows = slice(rows.stop, rows.stop + len(columns["id"]))
            yield Predictions(
                ids=columns.pop("id"),
                ra=columns.pop("ra", None),
                dec=columns.pop("dec", None),
                flags=columns.pop("flags", None),
                fold=columns.pop("fold", None),
                columns=columns,
                kept=KeptColumns(table.select(kept_names)) if kept_names else None,
                has_ids=header.id_kind == "identifier",
                may_have_ids=header.id_kind == "ambiguous",
                pdfs=None if pdf_file is None else qp_file.read_pdf_rows(pdf_file, rows),
                predictive=None if pdf_file is None else qp_file.read_predictive(pdf_file, rows),
                delta_mag=None if pdf_file is None else qp_file.read_delta_mag(pdf_file, rows),
                network=(header.provenance.model_extra or {}).get("network"),
                provenance=header.provenance,
            )


def read_predictions(directory: PathLike) -> Predictions:
    """Read a whole directory that `zcast predict`, `Predictions.save` or the workflow wrote."""
    return Predictions.concatenate_rows(list(iter_prediction_blocks(Path(directory))))
