# The China Space Station Telescope's wide survey, as in Zhou et al. 2022.
# The column map's `survey` reads only the bands and their curves: no extinction coefficient was verified.
diameter: 2.0 # m, unobscured
exposure_time: 150.0 # s
read_noise: 5.0 # e-
dark_current: 0.02 # e-/s/pixel
pixel_scale: 0.075 # arcsec
psf_r80: 0.1755 # arcsec; the radius that holds 80% of a Gaussian PSF
reference_band: i # for magnitude cuts, sizes and the choice of donors

# exposures: their number. sky: e-/s/pixel. limit: 5 sigma point-source AB magnitude.
# curve: total throughput against wavelength in angstrom.
bands:
  NUV: { exposures: 4, sky: 0.0024, limit: 25.4, curve: filters/csst/NUV.fil }
  u: { exposures: 2, sky: 0.0182, limit: 25.4, curve: filters/csst/u.fil }
  g: { exposures: 2, sky: 0.1427, limit: 26.3, curve: filters/csst/g.fil }
  r: { exposures: 2, sky: 0.1872, limit: 26.0, curve: filters/csst/r.fil }
  i: { exposures: 2, sky: 0.1872, limit: 25.9, curve: filters/csst/i.fil }
  z: { exposures: 2, sky: 0.1180, limit: 25.2, curve: filters/csst/z.fil }
  y: { exposures: 4, sky: 0.0349, limit: 24.4, curve: filters/csst/y.fil }
