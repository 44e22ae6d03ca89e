"""The check that a model's band is absent from a table, and not under an unrecognised name."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from zcast.core.errors import InputError
from zcast.readers.column_names import ROLE_NAMES, get_band_stem
from zcast.readers.hints import find_band_patterns
from zcast.readers.survey_matching import SurveyMatch
from zcast.readers.tables import TableReader

PHOTOMETRY_NAME_PATTERN = re.compile(r"mag|flux|dered")
MAGNITUDE_MEDIAN_RANGE = (10, 35)
MAX_INSPECTED_COLUMNS = 20  # each costs a pass over the first chunk


def find_possible_band_columns(
    table: TableReader,
    used_columns: Collection[str],
    present_bands: Collection[str],
    absent_bands: Collection[str],
    survey: SurveyMatch | None,
) -> list[str]:
    """Return the columns, other than `used_columns`, that may hold one of `absent_bands`.

    Such a column names an absent band, or names photometry but none of `present_bands`, or has any
    name and holds magnitudes or is one of several real-valued columns, as a flux and its error are.
    A survey's own table has many such columns, so there only the names of photometry count.
    """

    def has_band_name(name: str, bands: Collection[str]) -> bool:
        return any(find_band_patterns(name, get_band_stem(band.lower())) for band in bands)

    unused = [name for name in table.units if name not in used_columns and name not in ROLE_NAMES]
    named = [name for name in unused if has_band_name(name, absent_bands)]
    if survey and survey.photometry and set(absent_bands) <= set(survey.layout.bands):
        pattern = re.escape(survey.photometry.value).replace(r"\{band\}", "[a-z0-9]{1,3}")
        misspelt = [n for n in unused if re.fullmatch(pattern, n) and n not in survey.value_columns]
        named = [name for name in named if PHOTOMETRY_NAME_PATTERN.search(name)]
        return list(dict.fromkeys(named + misspelt))
    unknown = [name for name in unused if not has_band_name(name, present_bands)]
    named += [n for n in unknown if PHOTOMETRY_NAME_PATTERN.search(n) and n not in named]
    if named or len(unknown) > MAX_INSPECTED_COLUMNS:
        return named or unknown
    return _select_measurement_columns(table, unknown)


def _select_measurement_columns(table: TableReader, names: Sequence[str]) -> list[str]:
    medians = {}
    for name in names:
        try:
            values = next(table.iter_chunks(numeric=[name]))[name]
        except InputError:
            continue  # text or dates
        values = values[np.isfinite(values)]
        if (values % 1 > 0).any():
            medians[name] = np.median(values)
    low, high = MAGNITUDE_MEDIAN_RANGE
    return [name for name, median in medians.items() if len(medians) > 1 or low < median < high]
