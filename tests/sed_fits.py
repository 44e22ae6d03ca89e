"""zcast's fixed-redshift fit and LePhare's, from real zCOSMOS galaxies to CSST magnitudes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from astropy.table import Table

from zcast.config.galaxies import CutsConfig, GalaxiesConfig
from zcast.core.units import convert_to_magnitude
from zcast.readers.mock_catalog import read_mock_catalog
from zcast.sed.curves import read_curves
from zcast.sed.library import build_library
from zcast.sed.photometry import ForwardModel, fit_templates
from zcast.surveys.csst.catalog import select_galaxies

CONFIG = GalaxiesConfig.model_validate({"catalog": "zcosmos"})
SEDS = CONFIG.seds
CATALOG_PASSBANDS = CONFIG.catalog_passband_files
SURVEY_PASSBANDS = CONFIG.survey.passband_files
Z_MAX = 1.4

# LePhare reads its directories on import, so it runs in a process of its own.
LEPHARE_SCRIPT = """
import sys, lephare, numpy
from astropy.table import Table
config = lephare.read_config(sys.argv[1])
config.update(lephare.all_types_to_keymap(dict(pair.split("=") for pair in sys.argv[2:])))
lephare.prepare(config, star_config=None, qso_config=None)
output, _ = lephare.process(config, Table.read("input.fits"))
numpy.save("magnitudes.npy", output["MAG_MOD()"])
"""


def read_zcosmos(data_directory):
    catalog = read_mock_catalog([data_directory / CONFIG.catalog.files[0]], CONFIG.catalog)
    return select_galaxies(catalog, CutsConfig(field=None, redshift_range=(0.02, Z_MAX)))


def compute_zcast_magnitudes(data_directory, galaxies):
    def read_named_curves(names):
        return read_curves(data_directory / name for name in names)

    library = build_library(
        read_named_curves(SEDS.library.templates),
        read_named_curves(SEDS.library.dust_files),
        read_named_curves(SEDS.library.igm_files),
        dust_template_ranges=SEDS.library.dust_template_ranges,
        igm_step=SEDS.library.igm.step,
        ebv=SEDS.ebv,
        lyman_alpha_escape=SEDS.lyman_alpha_escape,
    )
    catalog_model = ForwardModel(library, read_named_curves(CATALOG_PASSBANDS), Z_MAX)
    survey_model = ForwardModel(library, read_named_curves(SURVEY_PASSBANDS), Z_MAX)
    redshift = galaxies.redshift
    fits = fit_templates(
        catalog_model, redshift, galaxies.flux, galaxies.flux_err, error_floor=SEDS.error_floor
    )
    flux = fits.scale[:, None] * survey_model.compute_fluxes(redshift, fits.model)
    return convert_to_magnitude(flux)


def write_lephare_input(path, galaxies):
    """The survey's bands follow the catalogue's as unmeasured, so that LePhare predicts them."""
    table = Table({"id": galaxies.ids})
    for index in range(len(CATALOG_PASSBANDS + SURVEY_PASSBANDS)):
        for name, values in (("flux", galaxies.flux), ("flux_err", galaxies.flux_err)):
            is_measured = index < len(CATALOG_PASSBANDS)
            table[f"{name}{index}"] = 1e-29 * values[:, index] if is_measured else np.nan
    table["context"] = np.zeros(galaxies.row_count, int)
    table["zspec"] = galaxies.redshift
    table["text"] = "-"
    table.write(path)


def compute_lephare_magnitudes(data_directory, galaxies, working_directory):
    lephare_directory = shutil.copytree(
        data_directory / "lephare-data", working_directory / "data", copy_function=shutil.copyfile
    )
    (working_directory / "work").mkdir()
    (working_directory / "output.para").write_text("IDENT\nMAG_MOD()\n")
    passbands = [data_directory / name for name in CATALOG_PASSBANDS + SURVEY_PASSBANDS]
    for path in passbands:
        shutil.copyfile(path, working_directory / path.name)
    write_lephare_input(working_directory / "input.fits", galaxies)
    options = {
        "FILTER_REP": working_directory,
        "FILTER_LIST": ",".join(path.name for path in passbands),
        "FILTER_CALIB": 0,
        "GAL_SED": lephare_directory / "sed/GAL/COSMOS_SED/COSMOS_MOD.list",
        "ZPHOTLIB": "CE_COSMOS",
        "MOD_EXTINC": ",".join(map(str, np.ravel(SEDS.library.dust_template_ranges))),
        "EXTINC_LAW": ",".join(Path(name).name for name in SEDS.library.dust_files),
        "EB_V": ",".join(map(str, [0.0, *SEDS.ebv])),
        "EM_DISPERSION": 1.0,
        "Z_STEP": f"0.01,0.,{Z_MAX + 0.02}",
        "ZFIX": "YES",
        "ERR_SCALE": 1.0857 * SEDS.error_floor,
        "ERR_FACTOR": 1.0,
        "MAG_ABS": "0,0",
        "RM_DISCREPANT_BD": 1e9,
        "MABS_CONTEXT": 0,
        "PARA_OUT": working_directory / "output.para",
        "VERBOSE": "NO",
    }
    command = [sys.executable, "-c", LEPHARE_SCRIPT, lephare_directory / "examples/COSMOS.para"]
    environment = {
        "LEPHAREDIR": str(lephare_directory),
        "LEPHAREWORK": str(working_directory / "work"),
    }
    subprocess.run(
        [*command, *(f"{key}={value}" for key, value in options.items())],
        cwd=working_directory,
        env=os.environ | environment,
        check=True,
        stdout=subprocess.DEVNULL,
    )
    return np.load(working_directory / "magnitudes.npy")[:, len(CATALOG_PASSBANDS) :]
