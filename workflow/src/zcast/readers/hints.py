"""The parts of a refusal that list a table's columns and suggest a column map."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import yaml

from zcast.readers.column_names import BAND_EXTINCTION, ROLE_NAMES, sort_bands

MAX_LISTED_COLUMNS = 30
ERROR_WORD_PATTERN = re.compile(r"err(or)?|ivar|sigma|unc|^[ed]_?(?=\{|mag|flux)")


def format_map(**keys: object) -> str:
    """Return a column map as one line of YAML."""
    return yaml.safe_dump(keys, default_flow_style=True, sort_keys=False, width=10**6).strip()


def format_columns(names: Collection[str]) -> str:
    """Return the first `MAX_LISTED_COLUMNS` of `names`, separated by commas."""
    listing = ", ".join(list(names)[:MAX_LISTED_COLUMNS])
    excess = len(names) - MAX_LISTED_COLUMNS
    return f"{listing} and {excess} more" if excess > 0 else listing


def find_band_patterns(name: str, band: str) -> list[str]:
    """Return `name` with `{band}` in place of each occurrence of `band` as a word."""
    word = rf"(^e?|[\W_]e?|mag|flux|err)({re.escape(band)})(?=$|[\W_]|mag|flux|err)"
    spans = (match.span(2) for match in re.finditer(word, name))
    return [f"{name[:start]}{{band}}{name[end:]}" for start, end in spans]


def suggest_band_map(names: Collection[str], model_bands: Sequence[str] | None) -> str:
    """Return a sentence with a map for the bands that `names` seem to hold, or "" if none do."""
    if keys := _infer_patterns(names):
        value = str(keys["value"])
        sentences = ["", f"To read {value}, use the map {format_map(**keys)}"]
        if "mag" not in value:
            sentences.append("If they are fluxes, also give their 'unit'")
        suggested = {value.replace("{band}", band) for band in keys["bands"]}
        if others := [name for name in _pair_error_columns(names) if name not in suggested]:
            sentences.append(f"That leaves out {format_columns(others)}, which also have errors")
        return ". ".join(sentences)
    width = len(model_bands or ())
    for name in names:
        stem = name.removesuffix(f"_{width - 1}")
        if stem != name and f"{stem}_0" in names and f"{stem}_{width}" not in names:
            hint = format_map(vector_bands=list(model_bands or ()))
            return f". If the vector {stem} holds the bands in this order, use the map {hint}"
    return ""


def _infer_patterns(names: Collection[str]) -> dict[str, Sequence[str]]:
    """Return the map's keys for the pair of value and error patterns that has the most bands."""
    bands_by_pattern = defaultdict(set)
    for name in names:
        for band in BAND_EXTINCTION if name not in ROLE_NAMES else ():
            # A band may also start a name in camel case, as in gMeanPSFMag.
            prefix_patterns = [name.replace(band, "{band}", 1)] if name.startswith(band) else []
            for pattern in (*find_band_patterns(name, band), *prefix_patterns):
                bands_by_pattern[pattern].add(band)

    suggestions: list[dict[str, Sequence[str]]] = []
    for value, error in _pair_error_columns(bands_by_pattern).items():
        shared_bands = sort_bands(bands_by_pattern[value] & bands_by_pattern[error])
        if len(shared_bands) > 1:
            suggestions.append({"bands": shared_bands, "value": value, "error": error})
    return max(suggestions, key=lambda keys: len(keys["bands"]), default={})


def _pair_error_columns(names: Collection[str]) -> dict[str, str]:
    """Return each name or pattern with the one that differs from it only by a word for error."""

    def reduce_name(name: str) -> str:
        return re.sub(r"[\W_]", "", ERROR_WORD_PATTERN.sub("", name))

    errors = {reduce_name(name): name for name in names if ERROR_WORD_PATTERN.search(name)}
    values = (name for name in names if not ERROR_WORD_PATTERN.search(name))
    return {name: errors[reduce_name(name)] for name in values if reduce_name(name) in errors}
