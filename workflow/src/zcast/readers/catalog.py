"""A user's table of objects, read one chunk at a time."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from zcast.config.column_map import ColumnMap, FallbackRedshift, Role
from zcast.config.survey_layouts import load_built_in_layouts
from zcast.core.errors import InputError, prefix_input_errors
from zcast.core.records import Records
from zcast.core.types import Array, Columns
from zcast.data.kept_columns import KeptColumns
from zcast.data.observations import UNDECLARED_UNIT, Photometry
from zcast.readers.absent_bands import find_possible_band_columns
from zcast.readers.band_layout import find_bands
from zcast.readers.bands import Band, convert_band, validate_magnitudes
from zcast.readers.column_names import (
    ROLE_SPELLINGS,
    find_band_matches,
    find_columns,
    find_role_column,
    get_band_stem,
    is_recognized_name,
    make_ambiguity_error,
    parse_band_column,
)
from zcast.readers.expressions import evaluate_cut, find_column_names
from zcast.readers.extinction import ReddeningColumn, find_reddening_column
from zcast.readers.hints import format_columns, format_map, suggest_band_map
from zcast.readers.id_columns import IdSummary, find_id_column, summarize_ids
from zcast.readers.measurements import mask_sentinels
from zcast.readers.raw_tables import NamePredicate, is_sexagesimal
from zcast.readers.survey_matching import TrainingPhotometry, match_survey
from zcast.readers.tables import TableReader, TableSource, open_raw_table

logger = logging.getLogger(__name__)

NO_REDSHIFT_CODES = (9.9, 9.99, 9.999, 9.9999)  # besides the usual codes and negative values


@dataclass(frozen=True, eq=False, kw_only=True)
class CatalogChunk(Records):
    """Consecutive rows of a catalogue. A role that has no column is None.

    `join_keys` finds each row's stamp or light curve. `redshift` and `ebv` are NaN, and
    `class_name` is empty, where unknown. `fallback_weight` is the weight of a redshift from the
    map's `redshift_fallback`, and NaN for any other row.
    """

    ids: Array
    join_keys: Array
    ra: Array | None = None
    dec: Array | None = None
    redshift: Array | None = None
    fallback_weight: Array | None = None
    class_name: Array | None = None
    weight: Array | None = None
    split: Array | None = None
    ebv: Array | None = None
    passes_cuts: Array | None = None
    photometry: Photometry | None = None
    kept: KeptColumns | None = None


def open_mapped_table(source: TableSource, column_map: ColumnMap) -> TableReader:
    """Open a user's table, whose header has names that are recognised or are in `column_map`."""
    table, origin = open_raw_table(source, make_name_predicate(column_map), column_map.names)
    layout = column_map.survey_layout
    vector_bands = column_map.vector_bands or (layout.vector_bands if layout else ())
    return TableReader(table, origin, vector_bands)


def make_name_predicate(column_map: ColumnMap) -> NamePredicate:
    """Return a test for the names that are usual, are a survey's, or are in `column_map`."""
    layouts = filter(None, [column_map.survey_layout, *load_built_in_layouts().values()])
    names = column_map.column_names.union(*(layout.column_names for layout in layouts))
    return lambda name: name in names or is_recognized_name(name)


class CatalogReader:
    """Finds the columns of a table with one row per object, and converts their values.

    Parameters
    ----------
    roles
        The roles to look for besides the id. `redshift` and `class` are required if listed, and
        then the map's cuts are evaluated too.
    partner_names
        The columns of a file that will be joined to this one.
    trained
        The training data of the model that will read the photometry, if there is one.
    """

    def __init__(
        self,
        table: TableReader,
        column_map: ColumnMap,
        roles: Collection[Role],
        partner_names: Collection[str] = (),
        trained: TrainingPhotometry | None = None,
    ) -> None:
        self.table = table
        self.column_map = column_map
        self.bands: dict[str, Band] = {}
        self.band_names: tuple[str, ...] = ()  # with a model's bands that the table lacks
        self.kept_names: tuple[str, ...] = ()  # the columns to copy into each chunk
        self._reddening: ReddeningColumn | None = None
        self._fallback = column_map.redshift_fallback if "redshift" in roles else None
        label_roles = [role for role in roles if role in ("redshift", "class")]
        self._cuts = column_map.cuts if label_roles else ()
        with prefix_input_errors(table.origin):
            self.survey = match_survey(table.units, column_map, trained or TrainingPhotometry())
            self._missing = column_map.missing
            if self.survey:
                self._missing += self.survey.layout.missing
                verb = "read" if self.survey.is_named else "recognised"
                logger.info("%s: %s as a table of %s", table.origin, verb, self.survey.layout.name)
            self.roles = self._find_roles(roles, partner_names)
            description = ", ".join(f"{role} = {name}" for role, name in self.roles.items())
            numbering = "" if self.has_ids else "; there is no id, so rows are numbered from 0"
            logger.info("%s: %s%s", table.origin, description, numbering)
            for role in label_roles:
                self.require_role(role)
        self._join_column = self.roles.get("id")

    @property
    def has_ids(self) -> bool:
        return "id" in self.roles

    @property
    def flux_unit(self) -> str:
        return "uJy" if all(band.unit for band in self.bands.values()) else UNDECLARED_UNIT

    @property
    def measurement(self) -> str | None:
        """The survey and the kind of its photometry that `bands` hold, if those are known."""
        value_columns = [band.value for band in self.bands.values()]
        return self.survey.get_measurement(value_columns) if self.survey else None

    def require_role(self, role: Role) -> None:
        """Refuse a table that has no column for `role`."""
        if role not in self.roles:
            raise InputError(
                f"{self.table.origin}: has no column '{role}'; add one, or name it in `columns=`"
                f"{self._describe_unrecognized_columns()}"
            )

    def _describe_unrecognized_columns(self) -> str:
        names = [name for name in self.table.units if not is_recognized_name(name)]
        if names:
            return f" (unrecognised columns: {format_columns(names)})"
        return f" (the columns are {format_columns(self.table.units)})"

    def _find_roles(
        self, roles: Collection[Role], partner_names: Collection[str]
    ) -> dict[Role, str]:
        mapped = self.column_map.role_columns
        mapped_names = self.column_map.column_names
        # A column that the map names for the light curves may have the same role here.
        mapped_names -= set(self.column_map.light_curves.role_columns.values())
        mapped_names |= {name for name in mapped.values() if name}
        if self.survey:
            mapped_names |= self.survey.value_columns
        free_names = [name for name in self.table.units if name not in mapped_names]
        columns: dict[Role, str | None] = {}
        for role in ("id", *roles):
            if role in mapped:
                columns[role] = mapped[role]
            elif name := self._find_survey_column(role, free_names):
                columns[role] = name
            elif role == "id":
                columns[role] = find_id_column(self.table, free_names, partner_names)
            elif role == "redshift":
                columns[role] = self._find_redshift_column(free_names)
            else:
                columns[role] = find_role_column(free_names, role, ROLE_SPELLINGS[role])
        if "ebv" in roles and "ebv" not in mapped and not columns["ebv"] and self.survey:
            self._reddening = find_reddening_column(self.survey.layout, free_names)
            columns["ebv"] = self._reddening.name if self._reddening else None
        return {role: name for role, name in columns.items() if name}

    def _find_survey_column(self, role: Role, free_names: Collection[str]) -> str | None:
        """Return the survey's column for `role`, unless a column has the role's own name."""
        names = self.survey.layout.columns.get(role, ()) if self.survey else ()
        matches = [name for name in names if name in free_names]
        return matches[0] if matches and role not in free_names else None

    def _find_redshift_column(self, free_names: Collection[str]) -> str | None:
        """Accept `z` only where it cannot be a band: another column is, or there are no bands."""
        spellings = ROLE_SPELLINGS["redshift"]
        name = find_role_column(free_names, "redshift", spellings)
        if "z" not in free_names or find_columns(free_names, spellings[:-1]):
            return name
        parsed = (parse_band_column(other) for other in self.table.units if other != "z")
        bands = {band for _, band in filter(None, parsed)} | set(self.column_map.listed_bands)
        if self.survey and self.survey.photometry:
            bands.add("z")  # the survey's z band has another name
        could_be_band = bands and "z" not in map(get_band_stem, bands)
        if name and not could_be_band:
            raise make_ambiguity_error("redshift", [name, "z"])
        if not name and could_be_band:
            raise InputError(
                "column 'z' could be a band or the redshift. If it holds redshifts, put "
                "'redshift: z' in `columns=`; if it holds magnitudes, name the redshift's column "
                f"there instead{self._describe_unrecognized_columns()}"
            )
        return name or "z"

    def select_bands(self, model_bands: Sequence[str] | None, *, are_optional: bool) -> None:
        """Read `model_bands`, or if that is None every band, into each chunk's photometry."""
        with prefix_input_errors(self.table.origin):
            self.bands = find_bands(
                self.table.units,
                self.column_map,
                self.roles.values(),
                model_bands,
                self.survey,
                are_optional=are_optional,
            )
            self.band_names = tuple(model_bands or self.bands)
            min_band_count = 1 if are_optional else 2
            if len(self.bands) < len(self.band_names):
                self._validate_absent_bands(min_band_count)
            if not are_optional and len(self.bands) < min_band_count:
                raise InputError(
                    "needs at least two bands, as mag_<band> with mag_err_<band> or flux_<band> "
                    "with flux_err_<band>; name other columns in `columns=` (the columns are "
                    f"{format_columns(self.table.units)}){suggest_band_map(self.table.units, None)}"
                )
            if len({bool(band.unit) for band in self.bands.values()}) > 1:
                raise InputError(
                    "has fluxes of no declared unit beside others; give 'unit' in `columns=`"
                )
        for name, band in self.bands.items():
            logger.info("band %s = %s", name, band.describe_columns())

    def _validate_absent_bands(self, min_band_count: int) -> None:
        """Announce the model's bands that are masked, or refuse if a column may hold one."""
        absent = [band for band in self.band_names if band not in self.bands]
        fault = f"lacks the model's band {', '.join(absent)}"
        if len(self.bands) < min_band_count:
            raise InputError(
                f"{fault}; name the columns in `columns=`, or train a model for these bands (the "
                f"columns are {format_columns(self.table.units)})"
                f"{suggest_band_map(self.table.units, self.band_names)}"
            )
        declared = find_band_matches(absent, [b.lower() for b in self.column_map.absent_bands])
        if undeclared := [band for band in absent if not declared[band]]:
            used = {name for band in self.bands.values() for name in band.column_names}
            names = find_possible_band_columns(
                self.table,
                used | set(self.roles.values()),
                self.bands,
                undeclared,
                self.survey,
            )
            if names:
                raise InputError(
                    f"{fault}, but has the unused columns {format_columns(names)}. If they hold "
                    "it, list every band under 'bands' in `columns=`, with its 'value' and "
                    "'error'. If it was not observed, use the map "
                    f"{format_map(absent_bands=absent)}"
                )
        message = "%s: %s, which is masked; every row is flagged missing_band"
        logger.warning(message, self.table.origin, fault)

    def select_join_column(self, partner_id_column: str | None) -> str:
        """Choose and return the column to match with another file's id column.

        A column of the same name is preferred to the table's own id, since two different ids can
        coincide in value. The name `id` is too generic to show that the columns are the same.
        """
        self.require_role("id")
        self._join_column = self.roles["id"]
        is_shared = partner_id_column in self.table.units
        if is_shared and partner_id_column not in ("id", self._join_column):
            self._join_column = partner_id_column
        return str(self._join_column)

    def summarize_ids(self) -> IdSummary:
        """Count the rows and find the dtype of their ids, refusing a repeated id."""
        if self.has_ids:
            with prefix_input_errors(self.table.origin):
                return summarize_ids(self.table, self.roles["id"])
        name = self._get_any_column()
        lengths = self.table.iter_converted_chunks({name: lambda column: len(column.values)})
        row_count = sum(chunk[name] for chunk in lengths)
        return IdSummary(row_count, np.dtype(int))

    def _get_any_column(self) -> str:
        """Return a column whose length gives the row count; one in use, if there is one."""
        value_columns = (band.value for band in self.bands.values())
        return next(iter([*self.roles.values(), *value_columns, *self.table.units]))

    def iter_chunks(self) -> Iterator[CatalogChunk]:
        """Yield every row in order, in at least one chunk."""
        identifiers = {name for name in (self.roles.get("id"), self._join_column) if name}
        text = {name for role, name in self.roles.items() if self._is_text(role)}
        numeric = {name for band in self.bands.values() for name in band.column_names}
        if self._fallback:
            numeric |= {self._fallback.value, self._fallback.error}
        numeric |= find_column_names(self._cuts) | set(self.roles.values()) - identifiers - text
        if not (identifiers or text or numeric):
            text = {self._get_any_column()}
        kept_chunks = self.table.iter_arrow_chunks(self.kept_names) if self.kept_names else None
        start = 0
        for columns in self.table.iter_chunks(numeric=numeric, identifiers=identifiers, text=text):
            rows = start + np.arange(len(next(iter(columns.values()))))
            start += len(rows)
            with prefix_input_errors(self.table.origin):
                chunk = self._convert_chunk(columns, rows)
            yield replace(chunk, kept=KeptColumns(next(kept_chunks))) if kept_chunks else chunk

    def _is_text(self, role: Role) -> bool:
        """Return whether `role` is read as text, as sexagesimal positions are."""
        if role not in ("ra", "dec"):
            return role in ("class", "split")
        name = self.roles[role]
        return next(self.table.iter_converted_chunks({name: is_sexagesimal}))[name]

    def _convert_chunk(self, columns: Columns, rows: Array) -> CatalogChunk:
        values = {role: columns[name] for role, name in self.roles.items()}
        cut_masks = [evaluate_cut(cut, columns) for cut in self._cuts]
        redshift = self._mask_invalid(values.get("redshift"), NO_REDSHIFT_CODES)
        fallback_weight = None
        if self._fallback and redshift is not None:
            redshift, fallback_weight = self._apply_fallback(self._fallback, redshift, columns)
        ebv = self._mask_invalid(values.get("ebv"))
        if self._reddening and ebv is not None:
            ebv = self._reddening.compute_ebv(ebv)
        return CatalogChunk(
            ids=values.get("id", rows),
            join_keys=columns[self._join_column] if self._join_column else rows,
            ra=values.get("ra"),
            dec=values.get("dec"),
            redshift=redshift,
            fallback_weight=fallback_weight,
            class_name=values.get("class"),
            weight=values.get("weight"),
            split=values.get("split"),
            ebv=ebv,
            passes_cuts=np.all([np.ones(len(rows), bool), *cut_masks], axis=0),
            photometry=self._convert_photometry(columns) if self.bands else None,
        )

    def _apply_fallback(
        self, fallback: FallbackRedshift, redshift: Array, columns: Columns
    ) -> tuple[Array, Array]:
        """Return `redshift` with its gaps filled, and the weights of the values that fill them.

        The weight is the inverse variance of the label's error and `fallback.scatter` combined,
        relative to that of an exact label.
        """
        value = self._mask_invalid(columns[fallback.value], NO_REDSHIFT_CODES)
        error = self._mask_invalid(columns[fallback.error])
        assert value is not None and error is not None
        weight = 1 / (1 + (error / (fallback.scatter * (1 + value))) ** 2)
        is_filled = np.isnan(redshift) & np.isfinite(weight)
        return np.where(is_filled, value, redshift), np.where(is_filled, weight, np.nan)

    def _mask_invalid(self, values: Array | None, codes: Sequence[float] = ()) -> Array | None:
        """Replace codes for no value, and negative or infinite values, with NaN."""
        if values is None:
            return None
        values = mask_sentinels(values, [*self._missing, *codes])
        return np.where((values >= 0) & (values < np.inf), values, np.nan)

    def _convert_photometry(self, columns: Columns) -> Photometry:
        measurements = {}
        for name, band in self.bands.items():
            measurements[name] = convert_band(band, columns, self._missing)
            validate_magnitudes(band, columns, self._missing)
        masked = np.full_like(next(iter(measurements.values())), np.nan)
        flux, flux_err = np.stack([measurements.get(b, masked) for b in self.band_names], axis=-1)
        return Photometry(flux, flux_err, self.band_names, self.flux_unit)
