"""A user's table, stamps and light curves, checked against a model and joined by id."""

import logging
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from zcast.config.column_map import ColumnMap, ColumnMapSource, Role, load_column_map
from zcast.core.errors import InputError
from zcast.core.ids import IdIndex
from zcast.core.partitions import PartitionedTable, find_partitions
from zcast.core.types import PathLike
from zcast.data.dataset import Part
from zcast.data.observations import UNDECLARED_UNIT, Observations
from zcast.readers.catalog import CatalogChunk, CatalogReader, open_mapped_table
from zcast.readers.extinction import (
    find_extinction_coefficients,
    remove_extinction,
    validate_coefficients,
)
from zcast.readers.id_columns import IdSummary
from zcast.readers.light_curve_reader import LightCurveReader
from zcast.readers.stamps import StampReader
from zcast.readers.survey_matching import TrainingPhotometry
from zcast.readers.tables import MEMORY_ORIGIN, TableSource

logger = logging.getLogger(__name__)

type TableInput = TableSource | Sequence[PathLike]  # also a directory, a glob or a HATS catalogue

MAX_BLOCK_SIZE = 3072  # objects
MAX_JOINED_BLOCK_SIZE = 1024  # objects with stamps or light curves
MAX_BLOCK_PIXELS = 2**22


@dataclass(frozen=True)
class InputSources:
    """What a user supplies: a table, with or without stamps or light curves, or either alone.

    `light_curves` is a `PartitionedTable` only if it is `table`, which then has nested curves.
    Stamps and light curves are readers where the partitions of a table share them.
    `keep_columns` are the table's columns to copy to the predictions.
    """

    table: TableSource | PartitionedTable | None
    stamps: Path | StampReader | None
    light_curves: TableSource | PartitionedTable | LightCurveReader | None
    column_map: ColumnMap
    keep_columns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.table is None and self.stamps is None and self.light_curves is None:
            raise InputError("give a table, stamps or light curves")
        if self.keep_columns and self.table is None:
            raise InputError("`keep_columns=` needs a table")

    @classmethod
    def from_arguments(
        cls,
        table: TableInput | None = None,
        stamps: PathLike | None = None,
        light_curves: TableSource | None = None,
        columns: ColumnMapSource = None,
        survey: PathLike | None = None,
        keep_columns: Sequence[str] = (),
    ) -> Self:
        """Build the sources from the API's keywords of the same names."""
        resolved_table = None if table is None else resolve_table(table)
        curves: TableSource | PartitionedTable | None = light_curves
        if isinstance(light_curves, str | os.PathLike):
            is_nested = isinstance(table, str | os.PathLike) and Path(table) == Path(light_curves)
            curves = resolved_table if is_nested else Path(light_curves)
        names = [keep_columns] if isinstance(keep_columns, str) else keep_columns
        return cls(
            resolved_table,
            None if stamps is None else Path(stamps),
            curves,
            load_column_map(columns, survey),
            tuple(dict.fromkeys(names)),
        )

    @property
    def table_origin(self) -> str:
        """What a message calls the table."""
        if isinstance(self.table, PartitionedTable):
            return self.table.origin
        return str(self.table) if isinstance(self.table, Path) else MEMORY_ORIGIN


def resolve_table(table: TableInput) -> TableSource | PartitionedTable:
    """List the partitions of `table` if it has any, and convert a file's name to a `Path`."""
    if partitioned := find_partitions(table):
        return partitioned
    return Path(table) if isinstance(table, str | os.PathLike) else table


@dataclass(frozen=True)
class InputRequirements:
    """What a model needs of its inputs.

    `bands` are those of its stamps or light curves if it takes any, and then `catalog_bands` are
    those of its photometry, if they differ. `units` has the keys of model.json's. `extinction`
    holds the coefficients with which its training data were corrected, if they were. `network`
    names the model in messages. `measurement` is that of `DatasetMetadata`.
    """

    bands: Sequence[str]
    catalog_bands: Sequence[str]
    parts: Collection[Part]
    units: Mapping[str, str]
    stamp_size: int | None = None
    extinction: Mapping[str, float] | None = None
    network: str = ""
    measurement: str | None = None


class InputReader:
    """Reads the table's objects in order, or without a table those of the stamps or light curves.

    Every check that needs no measurement is made on construction. Use it as a context manager,
    which closes the stamp file.

    Parameters
    ----------
    requirements
        What a model needs. None reads all that the sources hold, for training.
    label_roles
        Further columns of the table for `iter_blocks` to read.
    """

    def __init__(
        self,
        sources: InputSources,
        requirements: InputRequirements | None,
        label_roles: Collection[Role] = (),
    ) -> None:
        _validate_parts(sources, requirements)
        assert not isinstance(sources.light_curves, PartitionedTable)
        self._column_map = sources.column_map
        self.catalog: CatalogReader | None = None
        self.stamps: StampReader | None = None
        self.light_curves: LightCurveReader | None = None
        with ExitStack() as open_files:
            if sources.stamps:
                stamps = sources.stamps
                if isinstance(stamps, Path):
                    stamps = StampReader(stamps, self._column_map, open_files)
                self.stamps = stamps
                if requirements:
                    unit = requirements.units.get("stamps", "")
                    self.stamps.match_model(requirements.bands, requirements.stamp_size, unit)
            if sources.table is not None:
                self.catalog = self._open_catalog(sources, requirements, label_roles)
            self.has_ids = self.catalog.has_ids if self.catalog else True
            self._ids = np.array([], int)  # of the stamps or light curves
            if sources.light_curves is not None:
                self._join_light_curves(sources.light_curves, requirements)
            summary = self.catalog.summarize_ids() if self.catalog else None
            if self.stamps:
                self._join_stamps(self.stamps, summary)
            summary = summary or IdSummary(len(self._ids), self._ids.dtype)
            self.object_count = summary.row_count
            self._id_dtype = summary.dtype
            self.extinction = self._find_extinction(requirements)
            self._open_files = open_files.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._open_files.close()

    @property
    def catalog_bands(self) -> tuple[str, ...]:
        return self.catalog.band_names if self.catalog else ()

    @property
    def bands(self) -> tuple[str, ...]:
        """The bands of the stamps or light curves if there are any, else of the table."""
        reader = self.stamps or self.light_curves
        return reader.bands if reader else self.catalog_bands

    def _open_catalog(
        self,
        sources: InputSources,
        requirements: InputRequirements | None,
        label_roles: Collection[Role],
    ) -> CatalogReader:
        assert not isinstance(sources.table, PartitionedTable | None)  # see `iter_readers`
        trained = None
        if requirements and "photometry" in requirements.parts:
            bands = requirements.catalog_bands or requirements.bands
            trained = TrainingPhotometry(
                bands, requirements.measurement, bool(requirements.extinction)
            )
        catalog = CatalogReader(
            open_mapped_table(sources.table, self._column_map),
            self._column_map,
            [*label_roles, "ra", "dec", "ebv"],
            self.stamps.column_names if self.stamps else (),
            trained,
        )
        catalog.kept_names = sources.keep_columns
        are_optional = sources.stamps is not None or sources.light_curves is not None
        if requirements is None:
            catalog.select_bands(None, are_optional=are_optional)
        elif trained:
            catalog.select_bands(trained.bands, are_optional=are_optional)
            _validate_flux_unit(catalog, requirements.units.get("flux"))
        return catalog

    def _get_id_column(self) -> str | None:
        """Return the name under which another file is most likely to hold the same ids."""
        if self.catalog:
            return self.catalog.roles.get("id")
        return self._column_map.role_columns.get("id")

    def _join_light_curves(
        self, source: TableSource | LightCurveReader, requirements: InputRequirements | None
    ) -> None:
        if self.catalog:
            self.catalog.require_role("id")
        bands = requirements.bands if requirements else None
        if isinstance(source, LightCurveReader):
            curves = source
        else:
            curves = LightCurveReader(source, self._column_map, bands, self._get_id_column())
        self.light_curves = curves
        self._ids = curves.ids
        if self.catalog:
            name = self.catalog.select_join_column(curves.id_column)
            logger.info("light curves are joined to the table's column %s", name)

    def _join_stamps(self, stamps: StampReader, summary: IdSummary | None) -> None:
        """Index the stamps by id, or by row if neither they nor the table have ids."""
        id_column = None
        if self._column_map.role_columns.get("id", "") is not None:
            table_columns = self.catalog.table.units if self.catalog else ()
            id_column = stamps.find_id_column(self._get_id_column(), table_columns)
        self._ids = stamps.read_ids(id_column) if id_column else np.arange(stamps.stamp_count)
        self._stamp_index = IdIndex(self._ids)
        if not (self.catalog and summary):
            self.has_ids = id_column is not None
            if not id_column:
                logger.info("%s: there is no id, so stamps are numbered from 0", stamps.path)
        elif id_column and self.has_ids:
            name = self.catalog.select_join_column(id_column)
            logger.info("stamps are joined by their %s and the table's %s", id_column, name)
        elif id_column or self.has_ids:
            origins = [self.catalog.table.origin, stamps.path]
            origin_with_ids, origin_without_ids = origins if self.has_ids else origins[::-1]
            name = id_column or self.catalog.roles["id"]
            raise InputError(
                f"{origin_without_ids}: has no ids, but {origin_with_ids} has them in column "
                f"'{name}'; add the same ids under that name, or if both files are in the same "
                "order, put 'id: null' in `columns=` to join them by row"
            )
        elif stamps.stamp_count != summary.row_count:
            raise InputError(
                f"{stamps.path}: has {stamps.stamp_count} stamps for {summary.row_count} rows; "
                "give one per row, or ids in both files"
            )
        else:
            logger.warning(
                "%s and %s are joined by row, without ids; they must be in the same order",
                self.catalog.table.origin,
                stamps.path,
            )

    @property
    def _dereddened_bands(self) -> set[str]:
        """The table's bands that need no correction: those already corrected, or masked."""
        bands = self.catalog.bands if self.catalog else {}
        return {b for b in self.catalog_bands if b not in bands or bands[b].is_dereddened}

    def _find_extinction(self, requirements: InputRequirements | None) -> dict[str, float] | None:
        """Return each band's magnitudes per E(B-V), or None if the data stay uncorrected."""
        column = self.catalog.roles.get("ebv") if self.catalog else None
        is_mapped = "ebv" in self._column_map.role_columns
        model_coefficients = (requirements.extinction if requirements else None) or {}
        survey = self.catalog.survey if self.catalog else None
        layout = survey.layout if survey else self._column_map.survey_layout
        bands = dict.fromkeys([*self.bands, *self.catalog_bands])
        reddened_bands = [band for band in self.catalog_bands if band not in self._dereddened_bands]
        reddened_bands += self.bands if self.stamps or self.light_curves else ()
        if not reddened_bands:
            logger.info("the bands are already corrected for Galactic extinction")
            if requirements and requirements.measurement and not model_coefficients:
                logger.warning("these bands are dereddened, and those of the training set were not")
        elif model_coefficients and not column and not (is_mapped and not self._column_map.ebv):
            raise InputError(
                "the model was trained with Galactic extinction removed, so it needs a table with "
                "a column 'ebv'; if these data are corrected already, put 'ebv: null' in `columns=`"
            )
        elif not column:
            logger.info("Galactic extinction is not removed")
            return None
        elif requirements and not model_coefficients and not is_mapped:
            logger.warning(
                "column %s is not used, because the model was trained without removing Galactic "
                "extinction. If its training data were corrected already, name a column of E(B-V) "
                "as 'ebv' in `columns=`; if not, put 'ebv: null' there",
                column,
            )
            return None
        coefficients = find_extinction_coefficients(
            bands, self._column_map, model_coefficients, layout
        )
        validate_coefficients(reddened_bands, coefficients)
        if reddened_bands:
            applied = {band: coefficients[band] for band in reddened_bands}
            logger.info("Galactic extinction is removed: E(B-V) times %s", applied)
        return coefficients

    def iter_observations(self, rows: range | None = None) -> Iterator[Observations]:
        """Yield the objects in `rows`, or all of them, in order and in at least one block.

        An object that lacks a stamp, a light curve or a needed E(B-V) has NaN or no points.
        """
        return (observations for _, observations in self.iter_blocks(rows))

    def iter_blocks(self, rows: range | None = None) -> Iterator[tuple[CatalogChunk, Observations]]:
        """Yield each block of `iter_observations` after the table's rows for the same objects."""
        rows = range(self.object_count) if rows is None else rows
        pixel_count = self.stamps.size**2 * len(self.bands) if self.stamps else 1
        block_size = min(MAX_BLOCK_SIZE, MAX_BLOCK_PIXELS // pixel_count + 1)
        if self.stamps or self.light_curves:
            block_size = min(block_size, MAX_JOINED_BLOCK_SIZE)
        whole = CatalogChunk(ids=self._ids, join_keys=self._ids)
        end = 0
        for chunk in self.catalog.iter_chunks() if self.catalog else [whole]:
            selection = slice(max(rows.start - end, 0), max(rows.stop - end, 0))
            end += chunk.row_count
            selected = replace(chunk, ids=chunk.ids.astype(self._id_dtype)).select_rows(selection)
            if selected.row_count or (not rows and end >= rows.stop):
                for block in selected.iter_blocks(block_size):
                    yield block, self._join_block(block)
            if end >= rows.stop:
                return

    def _join_block(self, block: CatalogChunk) -> Observations:
        stamps = curves = None
        if self.stamps:
            stamps = self.stamps.read_stamps(self._stamp_index.find_rows(block.join_keys))
        if self.light_curves:
            curves = self.light_curves.get_curves(block.join_keys)
        observations = Observations(
            ids=block.ids,
            has_ids=self.has_ids,
            ra=block.ra,
            dec=block.dec,
            photometry=block.photometry,
            stamps=stamps,
            light_curves=curves,
        )
        if self.extinction is None or block.ebv is None:
            return observations
        return remove_extinction(observations, block.ebv, self.extinction, self._dereddened_bands)


def _validate_parts(sources: InputSources, requirements: InputRequirements | None) -> None:
    if requirements:
        model = f"this {requirements.network} model" if requirements.network else "this model"
        supplied: dict[Part, object] = {
            "stamps": sources.stamps,
            "light_curves": sources.light_curves,
        }
        for part, source in supplied.items():
            if (part in requirements.parts) != (source is not None):
                verb = "needs" if source is None else "does not take"
                raise InputError(f"{model} {verb} `{part}=`")
        if "photometry" in requirements.parts and sources.table is None:
            raise InputError(f"{model} needs a table of fluxes or magnitudes")
    if sources.stamps is not None and sources.light_curves is not None:
        raise InputError("give stamps or light curves, not both: no network takes the two")


def _validate_flux_unit(catalog: CatalogReader, model_unit: str | None) -> None:
    if not model_unit or model_unit == catalog.flux_unit:
        return
    if model_unit == UNDECLARED_UNIT:
        raise InputError(
            f"{catalog.table.origin}: the model's fluxes had no declared unit, and these cannot "
            "be converted to it; train again with 'unit' in `columns=`"
        )
    raise InputError(
        f"{catalog.table.origin}: the model's fluxes had a declared unit, and these have none; "
        "give it in `columns=`, as in 'unit: nJy'"
    )
