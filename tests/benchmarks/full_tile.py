"""The time and peak memory of `cut_stamps` for 5,400 galaxies on a simulated 20480 x 20480 tile.

Usage: python tests/benchmarks/full_tile.py WORK_DIRECTORY

WORK_DIRECTORY must not exist, and needs 6 GB of disk.
"""

import gzip
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from astropy.io import fits

from zcast.config.galaxies import GalaxiesConfig
from zcast.core.provenance import make_provenance
from zcast.surveys.csst.mosaic import SourceMatches, write_matches
from zcast.surveys.synthetic.cosmos_images import (
    ACS_NOISE,
    SersicSources,
    draw_drizzled_noise,
    make_wcs,
    render_sources,
)
from zcast.workflow.commands import configure_environment, format_command

TILE_NAME = "065"
TILE_SIZE = 20480  # ACS pixels
PATCH_SIZE = 256  # ACS pixels; each patch has one galaxy, at its centre
GALAXY_COUNT = 5400
SEMI_MAJOR = 8.0  # ACS pixels
PSF_FWHM = 0.095  # arcsec
NOISE_CORRELATION = 0.48
SURVEY_PIXEL_SCALE = 0.075  # arcsec
GALAXY = SersicSources(
    west=np.array([0.0]),
    north=np.array([0.0]),
    magnitude=np.array([23.0]),
    half_light=np.array([0.3]),
    sersic_index=np.array([1.0]),
    axis_ratio=np.array([0.7]),
    angle=np.array([1.0]),
)


def write_tile(directory, wcs, size):
    """Write sci.fits and wht.fits of `size` x `size` pixels, one row of patches at a time."""
    rng = np.random.default_rng(0)
    patches_per_side = size // PATCH_SIZE
    patch = render_sources(GALAXY, (-PATCH_SIZE / 2, -PATCH_SIZE / 2), PATCH_SIZE, PSF_FWHM)
    header = fits.PrimaryHDU(np.zeros((1, 1), "f4"), wcs.to_header()).header
    header["NAXIS1"] = header["NAXIS2"] = size
    with (
        fits.StreamingHDU(directory / "sci.fits", header) as science,
        fits.StreamingHDU(directory / "wht.fits", header) as weight,
    ):
        for _ in range(patches_per_side):
            noise = ACS_NOISE * draw_drizzled_noise((PATCH_SIZE, size), NOISE_CORRELATION, rng)
            strip = np.tile(patch, patches_per_side) + noise
            science.write(strip)
            weight.write(np.full_like(strip, ACS_NOISE**-2))


def compute_positions(wcs, galaxy_count, patches_per_side):
    """Return the ra and dec, in degrees, of the centres of the first `galaxy_count` patches."""
    x_index, y_index = divmod(np.arange(galaxy_count), patches_per_side)
    return wcs.pixel_to_world_values((x_index + 0.5) * PATCH_SIZE, (y_index + 0.5) * PATCH_SIZE)


def compress_tile(directory):
    for name in ("sci", "wht"):
        with (
            (directory / f"{name}.fits").open("rb") as source,
            gzip.open(directory / f"{name}.fits.gz", "wb", compresslevel=1) as destination,
        ):
            shutil.copyfileobj(source, destination)


def make_matches(wcs):
    ra, dec = compute_positions(wcs, GALAXY_COUNT, TILE_SIZE // PATCH_SIZE)
    rows = np.arange(GALAXY_COUNT)
    return SourceMatches(
        ra=ra,
        dec=dec,
        semi_major=np.full(GALAXY_COUNT, SEMI_MAJOR),
        row=rows,
        ids=rows,
        tile=np.full(GALAXY_COUNT, TILE_NAME),
    )


def main(work_directory):
    config = GalaxiesConfig()
    wcs = make_wcs(config.mosaic.grid)
    work_directory.mkdir(parents=True)
    write_tile(work_directory, wcs, TILE_SIZE)
    compress_tile(work_directory)
    write_matches(work_directory / "matches.h5", make_matches(wcs), make_provenance("bench", {}))

    configure_environment()
    settings = {"stamps": config.stamps, "pixel_scale": SURVEY_PIXEL_SCALE, "seed": 0}
    step_command = format_command("cut_stamps", "none", settings)
    for suffix in ("fits", "fits.gz"):
        files = f"matches=matches.h5 science=sci.{suffix} weight=wht.{suffix} output=out.h5"
        command = f"{step_command} --files {files} --wildcards shard={TILE_NAME}"
        start = time.monotonic()
        process = subprocess.Popen(command, shell=True, cwd=work_directory)
        _, wait_status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(wait_status)
        gigabytes = usage.ru_maxrss * 1024 / 1e9
        print(f"{suffix}: exit status {process.returncode}, {gigabytes:.2f} GB, {seconds:.0f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
