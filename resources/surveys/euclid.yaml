# Euclid's merged (MER) catalogue, with the ground-based bands that it holds.
# The names and units are those in public copies of the catalogue's column descriptions.
# No extinction coefficient is listed, because none was verified. GAL_EBV is from Planck's map.
# Unverified: which version of each ground-based filter the catalogue uses.
bands:
  VIS: { passband: "speclite:Euclid-VIS" }
  Y: { passband: "speclite:Euclid-Y" }
  J: { passband: "speclite:Euclid-J" }
  H: { passband: "speclite:Euclid-H" }
  U_EXT_DECAM: { passband: "speclite:decam2014-u" }
  G_EXT_DECAM: { passband: "speclite:decam2014-g" }
  R_EXT_DECAM: { passband: "speclite:decam2014-r" }
  I_EXT_DECAM: { passband: "speclite:decam2014-i" }
  Z_EXT_DECAM: { passband: "speclite:decam2014-z" }
  U_EXT_MEGACAM: { passband: "speclite:cfht_megacam-u" }
  R_EXT_MEGACAM: { passband: "speclite:cfht_megacam-r" }
  G_EXT_HSC: { passband: "speclite:hsc2017-g" }
  Z_EXT_HSC: { passband: "speclite:hsc2017-z" }
  I_EXT_PANSTARRS: { passband: "speclite:panstarrs-i" }
  Z_EXT_PANSTARRS: { passband: "speclite:panstarrs-z" }

photometry:
  - kind: 2fwhm_aper
    value: FLUX_{band}_2FWHM_APER
    error: FLUXERR_{band}_2FWHM_APER
    unit: uJy

columns:
  id: [OBJECT_ID]
  ra: [RIGHT_ASCENSION]
  dec: [DECLINATION]
  ebv: [GAL_EBV]
