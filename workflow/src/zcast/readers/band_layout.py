"""Which columns of a user's table hold which band: from their names, and from a column map."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from zcast.config.column_map import ColumnMap, MappedBand
from zcast.config.survey_layouts import PhotometryColumns
from zcast.core.errors import InputError
from zcast.core.units import convert_to_flux
from zcast.readers.bands import Band, resolve_band
from zcast.readers.column_names import (
    BAND_EXTINCTION,
    BARE_SPELLING,
    MAX_BAND_COUNT,
    UNAMBIGUOUS_BARE_BANDS,
    BandSpelling,
    find_band_matches,
    find_error_column,
    get_band_stem,
    parse_band_column,
    sort_bands,
)
from zcast.readers.hints import format_columns, format_map, suggest_band_map
from zcast.readers.measurements import is_magnitude_unit
from zcast.readers.survey_matching import SurveyMatch

logger = logging.getLogger(__name__)

EXAMPLE_MAGNITUDE_ERROR = 0.05


@dataclass(frozen=True)
class _Candidate:
    """Columns that may hold a band.

    `spelling` is that of detected columns, and `survey_columns` the naming of a survey's.
    """

    columns: MappedBand
    spelling: BandSpelling | None = None
    survey_columns: PhotometryColumns | None = None

    @property
    def is_bare(self) -> bool:
        return self.spelling == BARE_SPELLING


def find_bands(
    units: Mapping[str, str],
    column_map: ColumnMap,
    role_columns: Collection[str],
    model_bands: Sequence[str] | None,
    survey: SurveyMatch | None,
    *,
    are_optional: bool,
) -> dict[str, Band]:
    """Return the table's bands by name, from blue to red or in the order of `model_bands`.

    Parameters
    ----------
    units
        The declared unit, or "", of each of the table's columns.
    role_columns
        Columns that have another role, and so are no band.
    model_bands
        The bands to find, under a model's names for them; None for all that the table has. One
        that the table lacks is left out.
    are_optional
        Whether to skip a column that has no errors, instead of refusing it.
    """
    candidates = _detect_candidates(units, role_columns)
    if survey and survey.photometry:
        candidates = _apply_survey_columns(candidates, survey, units, model_bands or ())
    if column_map.bands is None:
        candidates = _drop_unlikely_candidates(candidates, are_optional=are_optional)
    else:
        candidates = {
            band: _apply_listed_columns(columns, candidates.get(band, []), survey, band)
            for band, columns in column_map.listed_bands.items()
        }
    limits = _match_detection_limits(column_map, [*candidates], model_bands or ())
    for name in find_band_matches(column_map.absent_bands, candidates).values():
        candidates.pop(name, None)
    if model_bands is None and len(candidates) > MAX_BAND_COUNT:
        raise InputError(
            f"has {len(candidates)} bands, and the limit is {MAX_BAND_COUNT}; "
            "list some under 'bands' in `columns=`"
        )
    names = {name: name for name in sort_bands(candidates)}
    if model_bands is not None:
        names = {key: name for key, name in find_band_matches(model_bands, names).items() if name}
    bands = {}
    for output_name, name in names.items():
        if candidates[name][0].columns.value and not _has_errors(candidates[name], column_map):
            raise _make_missing_errors_error(name, candidates, units, role_columns, model_bands)
        band = _select_candidate(name, candidates[name], units, column_map)
        if name in limits and not band.unit:
            raise InputError(f"band {name} needs a 'unit' in `columns=` for its detection limit")
        bands[output_name] = replace(band, detection_limit=limits.get(name))
    return bands


def _detect_candidates(
    names: Collection[str], role_columns: Collection[str]
) -> dict[str, list[_Candidate]]:
    candidates = defaultdict(list)
    for name in names:
        if name not in role_columns and (parsed := parse_band_column(name)):
            spelling, band = parsed
            columns = MappedBand(value=name, error=find_error_column(names, spelling, band))
            candidates[band].append(_Candidate(columns, spelling))
    return candidates


def _apply_survey_columns(
    detected: Mapping[str, list[_Candidate]],
    survey: SurveyMatch,
    names: Collection[str],
    model_bands: Collection[str],
) -> dict[str, list[_Candidate]]:
    """Return the survey's bands, and those of `detected` that are the model's or are well known."""
    assert survey.photometry
    candidates = {}
    for band in survey.layout.bands:
        value, error = survey.photometry.get_names(band)
        if value in names:
            columns = MappedBand(value=value, error=error if error in names else None)
            candidates[band] = [_Candidate(columns, survey_columns=survey.photometry)]
    unused_names = []
    for band, options in detected.items():
        complete = [c for c in options if c.columns.error and not c.is_bare]
        if band in survey.layout.bands:
            continue
        if band in model_bands:
            candidates[band] = options
        elif complete and band in BAND_EXTINCTION:
            candidates[band] = complete
        elif get_band_stem(band) not in survey.layout.bands:
            unused_names += [str(candidate.columns.value) for candidate in complete]
    if unused_names := [name for name in unused_names if name not in survey.value_columns]:
        logger.info("columns %s are not used as bands", format_columns(unused_names))
    return candidates


def _match_detection_limits(
    column_map: ColumnMap, table_bands: Sequence[str], model_bands: Sequence[str]
) -> dict[str, float]:
    """Return the map's limits under the table's names for the bands."""
    matches = find_band_matches(column_map.detection_limits, table_bands)
    model_matches = find_band_matches(matches, [band.lower() for band in model_bands])
    if unknown := [band for band, name in matches.items() if not (name or model_matches[band])]:
        raise InputError(
            f"has no band {', '.join(unknown)}, which 'detection_limits' in `columns=` names; "
            f"its bands are {', '.join(table_bands) or 'none'}"
        )
    return {name: column_map.detection_limits[band] for band, name in matches.items() if name}


def _drop_unlikely_candidates(
    candidates: Mapping[str, list[_Candidate]], *, are_optional: bool
) -> dict[str, list[_Candidate]]:
    """Drop columns without errors that are optional, or are probably not a band."""
    # Beside `mag_u` and the like, a bare `b` or `y` is a coordinate.
    has_explicit_band = any(
        candidate.columns.error and not candidate.is_bare
        for band_candidates in candidates.values()
        for candidate in band_candidates
    )

    def is_likely(candidate: _Candidate) -> bool:
        if has_explicit_band and candidate.columns.error == f"e{candidate.columns.value}":
            return not candidate.is_bare  # such as a photometric redshift `z` with `ez`
        if candidate.columns.error or are_optional:
            return bool(candidate.columns.error)
        is_usual_band = candidate.columns.value in UNAMBIGUOUS_BARE_BANDS
        return not candidate.is_bare or (is_usual_band and not has_explicit_band)

    likely = {band: list(filter(is_likely, options)) for band, options in candidates.items()}
    return {band: options for band, options in likely.items() if options}


def _apply_listed_columns(
    listed: MappedBand, detected: list[_Candidate], survey: SurveyMatch | None, band: str
) -> list[_Candidate]:
    """Combine a band's entry in the column map with the columns detected for it."""
    if listed.value or not detected:
        namings = survey.layout.photometry if survey and survey.is_named else ()
        value = (listed.value or "").lower()
        naming = next((n for n in namings if n.get_names(band)[0] == value), None)
        return [_Candidate(listed, survey_columns=naming)]
    overrides = listed.model_dump(exclude_none=True)
    return [replace(c, columns=c.columns.model_copy(update=overrides)) for c in detected]


def _has_errors(candidates: Sequence[_Candidate], column_map: ColumnMap) -> bool:
    has_own_errors = any(c.columns.error or c.columns.constant_error for c in candidates)
    return has_own_errors or column_map.constant_error is not None


def _make_missing_errors_error(
    name: str,
    candidates: Mapping[str, list[_Candidate]],
    names: Collection[str],
    role_columns: Collection[str],
    model_bands: Sequence[str] | None,
) -> InputError:
    first = candidates[name][0]
    expected_name = (first.spelling or BARE_SPELLING).errors[0].format(name)
    if first.survey_columns:
        expected_name = first.survey_columns.get_names(name)[1]
    bands = set(candidates)
    if first.is_bare and "z" in names and "z" not in role_columns:
        bands.add("z")  # which is no candidate without its errors
    has_other_errors = any(options[0].columns.error for options in candidates.values())
    hint = "" if has_other_errors else suggest_band_map(names, model_bands)
    if not hint and "flux" not in (first.columns.value or ""):
        keys = format_map(bands=sort_bands(bands), constant_error=EXAMPLE_MAGNITUDE_ERROR)
        hint = f". If the errors are unknown, give a typical one, as in the map {keys}"
    return InputError(
        f"column '{first.columns.value}' has no errors beside it; add '{expected_name}', name a "
        "column of errors, variances or inverse variances as its 'error' in `columns=`, or list "
        f"there only the bands to use (the columns are {format_columns(names)}){hint}"
    )


def _select_candidate(
    name: str, candidates: list[_Candidate], units: Mapping[str, str], column_map: ColumnMap
) -> Band:
    if not candidates[0].columns.value:
        raise InputError(
            f"has no column for band {name}; name its 'value' and 'error' in `columns=` "
            f"(the columns are {format_columns(units)})"
        )
    complete = [candidate for candidate in candidates if candidate.columns.error]
    bands = [_resolve_candidate(c, units, column_map) for c in complete or candidates]
    # Fluxes keep the non-detections, so they are preferred if their unit is known.
    bands.sort(key=lambda band: (not band.unit, is_magnitude_unit(band.unit)))
    if len(bands) > 1 and is_magnitude_unit(bands[0].unit) == is_magnitude_unit(bands[1].unit):
        choice = {name: {"value": bands[0].value, "error": bands[0].error}}
        raise InputError(
            f"columns {bands[0].value} and {bands[1].value} could each be band {name}; list every "
            f"band under 'bands' in `columns=`, and this one as in {format_map(**choice)}"
        )
    return bands[0]


def _resolve_candidate(
    candidate: _Candidate, units: Mapping[str, str], column_map: ColumnMap
) -> Band:
    columns = candidate.columns
    value = (columns.value or "").lower()
    unit = _get_mapped_unit(candidate, column_map)
    is_dereddened = "dered" in value
    if candidate.survey_columns:
        unit = unit or units.get(value) or candidate.survey_columns.unit
        is_dereddened = candidate.survey_columns.dereddened
    constant_error = columns.constant_error
    if constant_error:
        columns = columns.model_copy(update={"error": None})
    elif not columns.error:
        constant_error = column_map.constant_error
    return replace(
        resolve_band(columns, units, unit),
        constant_error=constant_error,
        is_dereddened=is_dereddened if columns.dereddened is None else columns.dereddened,
    )


def _get_mapped_unit(candidate: _Candidate, column_map: ColumnMap) -> str | None:
    """Return the map's unit, unless it is meant for the table's other kind of column."""
    unit = column_map.unit
    if column_map.zero_point is not None:
        unit = f"{convert_to_flux(column_map.zero_point)} uJy"
    name = candidate.columns.value or ""
    if unit and candidate.survey_columns:
        is_same_kind = is_magnitude_unit(unit) == is_magnitude_unit(candidate.survey_columns.unit)
        return unit if is_same_kind else None
    if unit and candidate.spelling and ("flux" in name or "mag" in name):
        return unit if is_magnitude_unit(unit) != ("flux" in name) else None
    return unit
