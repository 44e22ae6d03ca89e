"""What a table's column names mean. docs/columns.md lists the spellings."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from zcast.config.column_map import PointRole, Role
from zcast.core.errors import InputError

# Tiers of space-separated spellings. A tier is used only if no column matches an earlier one.
type Spellings = tuple[str, ...]

ID_SPELLINGS: Spellings = (
    "id",
    "object_id objectid objid obj_id source_id galaxy_id dbid",
    "targetid target_id oid",
)
ROLE_SPELLINGS: dict[Role, Spellings] = {
    "id": ID_SPELLINGS,
    "redshift": (
        "redshift",
        "z_spec zspec specz spec_z z_true ztrue true_z true_redshift",
        "zs z_s zsp",
    ),
    "class": ("class", "label"),
    "ra": ("ra", "raj2000 ra_deg alpha_j2000"),
    "dec": ("dec", "dej2000 decj2000 dec_deg delta_j2000", "decl"),
    "weight": ("weight", "sample_weight"),
    "split": ("split",),
    "ebv": ("ebv",),
}
POINT_ROLE_SPELLINGS: dict[PointRole, Spellings] = {
    "id": (*ID_SPELLINGS, "snid"),
    "mjd": ("mjd", "time", "jd hjd bjd hmjd", "timestamp datetime midpointmjdtai"),
    "band": ("band", "filter passband", "filtercode flt"),
    "mag": ("mag", "magnitude"),
    "mag_err": ("mag_err", "magerr mag_error e_mag err error", "mag_ivar"),
    "flux": ("flux", "fluxcal"),
    "flux_err": ("flux_err", "fluxerr flux_error e_flux", "fluxcalerr", "flux_ivar"),
    "flags": ("catflags",),
    "ra": ROLE_SPELLINGS["ra"],
    "dec": ROLE_SPELLINGS["dec"],
}
ROLE_NAMES = frozenset(
    spelling
    for tiers in (*ROLE_SPELLINGS.values(), *POINT_ROLE_SPELLINGS.values())
    for spelling in " ".join(tiers).split()
)

# From blue to red, with typical magnitudes per E(B-V) on the map of Schlegel et al. 1998.
BAND_EXTINCTION = {
    "fuv": 6.9,
    "nuv": 6.7,
    "u": 4.239,
    "b": 3.626,
    "g": 3.303,
    "v": 2.742,
    "r": 2.285,
    "i": 1.698,
    "z": 1.263,
    "y": 1.088,
    "j": 0.709,
    "h": 0.449,
    "k": 0.302,
    "ks": 0.302,
    "w1": 0.18,
    "ch1": 0.18,
    "w2": 0.16,
    "ch2": 0.15,
    "w3": 0.1,
    "w4": 0.05,
}
ERROR_PATTERN = re.compile(r"(^|_)(mag|flux)?(err(or)?|ivar)(_|$)|^e_|err$")
MAX_BAND_COUNT = 128
UNAMBIGUOUS_BARE_BANDS = ("u", "g", "r", "i")  # unlike b, y or z, never a coordinate or redshift
UNMEASURED_WORDS = frozenset({"abs", "absolute", "true", "radius", "lim", "limit"})


@dataclass(frozen=True)
class BandSpelling:
    """Templates for the names of a band's value and error columns; `{}` stands for the band."""

    value: str
    errors: Spellings
    accepts_any_band: bool  # False where only a band of BAND_EXTINCTION is recognisable


BARE_SPELLING = BandSpelling(
    "{}", ("{}_err", "{}err {}_error err_{} e_{}", "e{}", "{}_ivar ivar_{}"), False
)
_PREFIX_ERRORS = (
    "Q_err_{}",
    "Qerr_{} Q_error_{} Q_{}_err Q_{}_error e_Q_{} err_Q_{}",
    "Q_ivar_{} Q_{}_ivar",
)
_TEMPLATES = (  # Q stands for the quantity, `mag` or `flux`
    BandSpelling("Q_{}", _PREFIX_ERRORS, True),
    BandSpelling("{}_Q", ("{}_Q_err", "{}_Qerr e_{}_Q", "{}_Q_ivar"), True),
    BandSpelling("{}Q", ("{}Q_err", "{}Qerr e_{}Q", "{}Q_ivar"), False),
)
BAND_SPELLINGS = (
    *(
        BandSpelling(
            template.value.replace("Q", quantity),
            tuple(tier.replace("Q", quantity) for tier in template.errors),
            template.accepts_any_band,
        )
        for template in _TEMPLATES
        for quantity in ("mag", "flux")
    ),
    BARE_SPELLING,
)


def normalize_name(name: str) -> str:
    """Replace each run of spaces, hyphens and dots with an underscore."""
    return re.sub(r"[\s\-.]+", "_", name)


def parse_band_column(name: str) -> tuple[BandSpelling, str] | None:
    """Return the spelling and the band, if the column `name` holds a band's values."""
    name = normalize_name(name)
    if ERROR_PATTERN.search(name):
        return None
    for spelling in BAND_SPELLINGS:
        match = re.fullmatch(spelling.value.format(r"(\w+)"), name)
        if match and (spelling.accepts_any_band or match[1] in BAND_EXTINCTION):
            is_measured = UNMEASURED_WORDS.isdisjoint(match[1].split("_"))
            return (spelling, match[1]) if is_measured else None
    return None


def is_recognized_name(name: str) -> bool:
    """Return whether `name` is that of a role, a band's values or an error."""
    name = normalize_name(name)
    is_error = re.fullmatch(r"\w+", name) and ERROR_PATTERN.search(name)
    return name in ROLE_NAMES or bool(is_error or parse_band_column(name))


def find_columns(names: Collection[str], spellings: Iterable[str]) -> list[str]:
    """Return those of `names` that match the first tier of `spellings` to match any."""
    for tier in spellings:
        if matches := [name for name in names if normalize_name(name) in tier.split()]:
            return matches
    return []


def find_error_column(names: Collection[str], spelling: BandSpelling, band: str) -> str | None:
    """Return the one of `names` that holds the errors of `band`, whose values have `spelling`."""
    errors = find_columns(names, (tier.replace("{}", band) for tier in spelling.errors))
    return errors[0] if errors else None


def find_role_column(names: Collection[str], role: str, spellings: Spellings) -> str | None:
    """Return the one of `names` that has one of `spellings`; refuse a tie."""
    matches = find_columns(names, spellings)
    if len(matches) > 1:
        raise make_ambiguity_error(role, matches)
    return matches[0] if matches else None


def make_ambiguity_error(role: str, candidates: Sequence[str]) -> InputError:
    """Return the error for several `candidates` for the map's key `role`, which may be dotted."""
    section, _, key = role.rpartition(".")
    location = f"under '{section}' in" if section else "in"
    return InputError(
        f"columns {' and '.join(candidates)} could each be the {key}; "
        f"choose one {location} `columns=`, as in '{key}: {candidates[0]}'"
    )


def get_band_stem(band: str) -> str:
    """Return the band without a survey's prefix or suffix: `u` for `u_lsst` and for `lsst_u`."""
    return next((part for part in band.split("_") if part in BAND_EXTINCTION), band)


def sort_bands(bands: Iterable[str]) -> list[str]:
    """Sort from blue to red where the names tell, so that the order of columns does not matter."""
    rank = {band: index for index, band in enumerate(BAND_EXTINCTION)}
    return sorted(bands, key=lambda band: (rank.get(get_band_stem(band), len(rank)), band))


def find_band_matches(model_bands: Iterable[str], input_bands: Collection[str]) -> dict[str, str]:
    """Return the input's name for each of `model_bands`, or "" if it has no single one.

    `u` and `u_lsst` match each other, but `u_lsst` does not match `u_sdss`.
    """
    matches = {}
    for band in model_bands:
        name = band.lower()
        candidates = [other for other in input_bands if other == name] or [
            other
            for other in input_bands
            if get_band_stem(other) == name or other == get_band_stem(name)
        ]
        matches[band] = candidates[0] if len(candidates) == 1 else ""
    matched = list(matches.values())
    return {band: match if matched.count(match) == 1 else "" for band, match in matches.items()}


def match_bands(model_bands: Iterable[str], input_bands: Collection[str]) -> list[str]:
    """Return the names of `find_band_matches`, refusing an input that lacks a band."""
    matches = find_band_matches(model_bands, input_bands)
    if unmatched := [band for band, match in matches.items() if not match]:
        raise InputError(
            f"lacks the model's band {', '.join(unmatched)}, and has "
            f"{', '.join(input_bands) or 'none'}; name them in `columns=`, leave a band blank if "
            "it was not observed, or train a model for these bands"
        )
    return list(matches.values())
