"""The stand-in Stripe 82, written in the providers' own formats."""

import gzip
import io
import tarfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from zcast.core.files import write_atomically
from zcast.core.types import Array, Columns
from zcast.readers.stripe82_archive import SDSS_BANDS
from zcast.surveys.stripe82.extinction import EXTINCTION_COEFFICIENTS
from zcast.surveys.stripe82.provider_files import (
    AMPLITUDE_BANDS,
    COLOUR_NAMES,
    QUASAR_COLUMNS,
    RR_LYRAE_COLUMNS,
    STAR_COLUMNS,
    VARIABLE_COLUMNS,
)
from zcast.surveys.synthetic.stripe82 import SyntheticVariables

UNKNOWN_REDSHIFT = -9.9
CATALOG_G_LIMIT = 20.7  # the stand-in catalogue lacks the quasars that are fainter in g
VALUES_PER_VISIT = 3 * len(SDSS_BANDS)


def write_provider_files(paths: Mapping[str, Path], objects: SyntheticVariables) -> None:
    """Write each file of `paths`, whose keys are any of those of `quasars.files`."""
    is_quasar = objects.kind == "quasar"
    is_star = objects.kind == "star"
    is_faint = objects.magnitudes[:, SDSS_BANDS.index("g")] > CATALOG_G_LIMIT
    # Half of the stars are left out of the catalogue, so that a run can simulate them.
    is_omitted = (is_quasar & is_faint) | (is_star & (objects.ids % 2 == 0))
    members = objects.select_rows(~is_omitted)
    quasars = objects.select_rows(is_quasar)
    rr_lyrae = objects.select_rows(objects.kind == "rr_lyrae")
    delta_scuti_ids = objects.ids[objects.kind == "delta_scuti"]
    dr14_ids = objects.ids[objects.kind == "hidden_quasar"]

    tables = {
        "variables": "# stand-in\n" + _format_table(members, VARIABLE_COLUMNS),
        "quasars": "# stand-in\n" + _format_table(quasars, QUASAR_COLUMNS),
        "rr_lyrae": _format_table(rr_lyrae, RR_LYRAE_COLUMNS),
        "stars": _format_table(objects.select_rows(is_star), STAR_COLUMNS),
        "delta_scuti": "".join(f"F {id_:7d}   0.0 +0.0 DSCT 0.0\n" for id_ in delta_scuti_ids),
        "members": ",ID\n" + "".join(f"{row},{id_}\n" for row, id_ in enumerate(members.ids)),
        "later_quasars": "".join(f"{id_}\n" for id_ in dr14_ids),
    }
    member_files = {
        f"LC_{id_}.dat": _format_points(visits)
        for id_, visits in zip(members.ids, members.visits, strict=True)
    }
    stray_file = {"LC_reorganize.tcl.dat": "set files [glob LC_*]\n"}  # as in the real archive
    archives = {
        "variable_curves": member_files | stray_file,
        "quasar_curves": _format_visit_files(quasars, "QSO_S82/{}", VALUES_PER_VISIT),
        "rr_lyrae_curves": _format_visit_files(rr_lyrae, "table1/{}.dat", 0),
    }
    contents = {key: text.encode() for key, text in tables.items()}
    contents |= {key: _pack_archive(files) for key, files in archives.items()}
    for key, path in paths.items():
        content = contents[key]
        if path.suffix == ".gz":
            content = gzip.compress(content, compresslevel=1, mtime=0)
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(content)


def _compute_provider_columns(objects: SyntheticVariables) -> Columns:
    """Return every column that a reader uses, under the providers' names."""
    redshift = np.where(objects.kind == "quasar", objects.redshift, UNKNOWN_REDSHIFT)
    extinction = dict(zip(SDSS_BANDS, np.outer(EXTINCTION_COEFFICIENTS, objects.ebv), strict=True))
    columns = {
        "id": objects.ids,
        "ra": objects.ra,
        "dec": objects.dec,
        "redshift": redshift,
        "zQSO": redshift,
        "rExt": extinction["r"],
        "Au": extinction["u"] * (objects.ids % 27 > 0),  # 0 is the provider's code for unknown
    }
    columns |= dict(zip(COLOUR_NAMES, -np.diff(objects.magnitudes).T, strict=True))
    for band in AMPLITUDE_BANDS:
        columns[f"{band}Ampl"] = objects.amplitudes[:, SDSS_BANDS.index(band)]
    return columns


def _format_rows(rows: Array, first_format: str = "%.6f", header: str = "") -> str:
    text = io.StringIO()
    np.savetxt(text, rows, [first_format] + ["%.6f"] * (rows.shape[1] - 1), header=header)
    return text.getvalue()


def _format_table(objects: SyntheticVariables, layout: str) -> str:
    """Format the columns that `layout` names; those that no reader uses hold zeros."""
    columns = _compute_provider_columns(objects)
    zeros = np.zeros(objects.row_count)
    rows = np.column_stack([columns.get(name, zeros) for name in layout.split()])
    return _format_rows(rows, "%d", header=layout)


def _format_visit_files(
    objects: SyntheticVariables, name_format: str, position_column: int
) -> dict[str, str]:
    """Return a file per object with a row per visit, and RA and Dec from `position_column`."""
    signed_ra = objects.ra - 360 * (objects.ra > 300)
    files = {}
    for row, object_id in enumerate(objects.ids):
        values = objects.visits[row].reshape(-1, VALUES_PER_VISIT)
        position = [signed_ra[row], objects.dec[row]]
        rows = np.insert(values, [position_column] * 2, position, axis=1)
        files[name_format.format(object_id)] = _format_rows(rows)
    return files


def _format_points(visits: Array) -> str:
    """Format a row per point, with '#' before those that the provider rejects."""
    lines = []
    for visit in visits:
        for band, (mjd, mag, mag_err) in zip(SDSS_BANDS, visit, strict=True):
            prefix = "" if 0 < mag < 50 and mag_err <= 1 else "#"
            lines.append(f"{prefix}{mjd:.6f} {band} {mag:.3f} {mag_err:.3f}\n")
    return "".join(lines)


def _pack_archive(files: Mapping[str, str]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, text in files.items():
            content = text.encode()
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()
