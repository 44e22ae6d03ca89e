"""Which survey a table comes from, and which of that survey's columns to read."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from zcast.config.column_map import ColumnMap
from zcast.config.survey_layouts import PhotometryColumns, SurveyLayout, load_built_in_layouts
from zcast.core.errors import InputError
from zcast.readers.column_names import (
    BAND_EXTINCTION,
    BARE_SPELLING,
    MAX_BAND_COUNT,
    UNAMBIGUOUS_BARE_BANDS,
    find_band_matches,
    find_error_column,
    parse_band_column,
)
from zcast.readers.hints import format_map

logger = logging.getLogger(__name__)

MIN_MATCHED_BANDS = 2


@dataclass(frozen=True)
class SurveyMatch:
    """A table's survey.

    `photometry` is None where the column map or the usual spellings name the bands' columns.
    `value_columns` are all of the table's columns that hold a band under the survey's names.
    `is_named` tells a survey that the user named from one that was recognised.
    """

    layout: SurveyLayout
    photometry: PhotometryColumns | None
    value_columns: frozenset[str]
    is_named: bool = False

    def get_measurement(self, value_columns: Collection[str]) -> str | None:
        """Return a label such as "lsst/gaap1p0" if the survey's own names are `value_columns`."""
        options = [self.photometry] if self.photometry else []
        for columns in (*options, *self.layout.photometry):
            names = {columns.get_names(band)[0] for band in self.layout.bands}
            if len(names & self.value_columns & set(value_columns)) >= MIN_MATCHED_BANDS:
                return _format_measurement(self.layout, columns)
        return None


@dataclass(frozen=True)
class TrainingPhotometry:
    """What a model was trained on. `measurement` is a result of `SurveyMatch.get_measurement`."""

    bands: Sequence[str] = ()
    measurement: str | None = None
    is_dereddened: bool = True


def match_survey(
    names: Collection[str], column_map: ColumnMap, trained: TrainingPhotometry
) -> SurveyMatch | None:
    """Return the map's survey, or else the one built-in survey whose columns are among `names`.

    Columns with the usual spellings take precedence over those of a survey that the map does not
    name, so a model reads the columns that it was trained on. `trained` has its default values
    where no model reads the photometry.
    """
    is_named = "survey" in column_map.model_fields_set
    layouts = [column_map.survey_layout] if is_named else load_built_in_layouts().values()
    matches = []
    for layout in filter(None, layouts):
        is_confirmed = is_named or (trained.measurement or "").startswith(f"{layout.name}/")
        options = _find_photometry(layout, names, is_confirmed=is_confirmed)
        if options or is_named:
            match = _select_photometry(layout, options, names, trained)
            matches.append(replace(match, is_named=is_named))

    if mapped_columns := {b.value.lower() for b in column_map.listed_bands.values() if b.value}:
        matches = [match for match in matches if is_named or match.value_columns & mapped_columns]
        return replace(matches[0], photometry=None) if len(matches) == 1 else None

    for match in matches:
        measurement = match.photometry and _format_measurement(match.layout, match.photometry)
        if trained.measurement and measurement == trained.measurement:
            return match
    if matches and not is_named:
        usual_columns = _find_usual_columns(names)
        if _prefers_usual_columns(usual_columns, matches, trained):
            return _match_usual_columns(usual_columns, matches)
    if len(matches) > 1:
        surveys = [match.layout.name for match in matches]
        raise InputError(
            f"has the columns of {' and of '.join(surveys)}; choose one with `survey=`, or name "
            f"every band's 'value' and 'error' in `columns=`. For {surveys[0]}, use the map "
            f"{format_map(survey=surveys[0])}"
        )
    if matches:
        _validate_measurement(matches[0], names, trained)
    return matches[0] if matches else None


def _format_measurement(layout: SurveyLayout, columns: PhotometryColumns) -> str:
    return f"{layout.name}/{columns.kind}"


def _find_photometry(
    layout: SurveyLayout, names: Collection[str], *, is_confirmed: bool
) -> list[PhotometryColumns]:
    """Return the survey's namings that the table has, those with the most bands first."""

    def count_bands(columns: PhotometryColumns) -> int:
        return sum(all(n in names for n in columns.get_names(band)) for band in layout.bands)

    options = [
        columns
        for columns in layout.photometry
        if count_bands(columns) >= MIN_MATCHED_BANDS
        and (is_confirmed or not columns.signature or any(n in names for n in columns.signature))
    ]
    return sorted(options, key=count_bands, reverse=True)


def _select_photometry(
    layout: SurveyLayout,
    options: Sequence[PhotometryColumns],
    names: Collection[str],
    trained: TrainingPhotometry,
) -> SurveyMatch:
    value_columns = {columns.get_names(band)[0] for columns in options for band in layout.bands}

    def rank_columns(columns: PhotometryColumns) -> tuple[bool, bool]:
        is_other_kind = _format_measurement(layout, columns) != trained.measurement
        return is_other_kind, columns.dereddened and not trained.is_dereddened

    photometry = min(options, key=rank_columns, default=None)
    return SurveyMatch(layout, photometry, frozenset(value_columns.intersection(names)))


def _find_usual_columns(names: Collection[str]) -> dict[str, set[str]]:
    """Return the value columns of each band that has a usual spelling and errors."""
    columns: dict[str, set[str]] = {}
    for name in names:
        if (parsed := parse_band_column(name)) and find_error_column(names, *parsed):
            columns.setdefault(parsed[1], set()).add(name)
    # Alone, a bare `y` or `z` with an error is a coordinate or a redshift.
    if not any(band in columns.get(band, ()) for band in UNAMBIGUOUS_BARE_BANDS):
        columns = {band: values for band, values in columns.items() if values != {band}}
    has_errorless_column = any(
        parsed[0] != BARE_SPELLING and parsed[1] not in columns
        for parsed in filter(None, map(parse_band_column, names))
    )
    if has_errorless_column or len(columns) > MAX_BAND_COUNT:
        # A survey's full table has many columns that only look like bands.
        return {band: values for band, values in columns.items() if band in BAND_EXTINCTION}
    return columns


def _prefers_usual_columns(
    usual_columns: Mapping[str, set[str]],
    matches: Sequence[SurveyMatch],
    trained: TrainingPhotometry,
) -> bool:
    survey_columns = {name for match in matches for name in match.value_columns}
    other_bands = [b for b, values in usual_columns.items() if values.isdisjoint(survey_columns)]
    if not trained.bands:
        return len(other_bands) >= MIN_MATCHED_BANDS
    if not trained.measurement and all(find_band_matches(trained.bands, usual_columns).values()):
        return True
    matched_bands = [*filter(None, find_band_matches(trained.bands, other_bands).values())]
    return len(matched_bands) >= MIN_MATCHED_BANDS


def _match_usual_columns(
    usual_columns: Mapping[str, set[str]], matches: Sequence[SurveyMatch]
) -> SurveyMatch | None:
    """Return the survey, without its photometry, if some of `usual_columns` are its own."""
    names = {name for values in usual_columns.values() for name in values}
    sharing = [match for match in matches if match.value_columns & names]
    if len(sharing) == 1:
        return replace(sharing[0], photometry=None)
    for match in matches:
        message = "the table also has the columns of %s; to read those, name it with `survey=`"
        logger.info(message, match.layout.name)
    return None


def _validate_measurement(
    match: SurveyMatch,
    names: Collection[str],
    trained: TrainingPhotometry,
) -> None:
    """Refuse another survey's or another aperture's photometry, whose colours differ."""
    if not match.photometry:
        return
    # A band such as `u_lsst` names its survey.
    suffixes = {word for band in trained.bands for word in band.lower().split("_")}
    other_surveys = suffixes.intersection(load_built_in_layouts()) - {match.layout.name}
    if expected := trained.measurement or min(other_surveys, default=None):
        columns = match.photometry
        bands = [band for band in match.layout.bands if columns.get_names(band)[0] in names]
        hint = format_map(
            survey=match.layout.name, bands=bands, value=columns.value, error=columns.error
        )
        raise InputError(
            f"the model was trained on {expected} photometry, and this is "
            f"{_format_measurement(match.layout, columns)}; train a model on the same "
            f"measurement. To use these columns regardless, give `columns=` the map {hint}"
        )
