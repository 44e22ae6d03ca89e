# The Canada-France-Hawaii Telescope Legacy Survey, with MegaCam's first filters.
# [1] http://www.vipers.inaf.it/data/pdr2/catalogs/PDR2_PHOT_TABLES.html, on the release T0005: the
#     coefficients, and the codes -99 for not observed and 99 for not measured.
# [2] http://www.cfht.hawaii.edu/Science/CFHTLS/T0007/T0007-docsu22.html: in the survey's own
#     catalogues, y is the second i filter and not a Y band, so give its coefficient in the map.
# No column names are listed, because none was verified. The usual ones are detected.
bands: # [1]
  u: { passband: "sedpy:cfht_megacam_us_9301", extinction: 4.716 }
  g: { passband: "sedpy:cfht_megacam_gs_9401", extinction: 3.654 }
  r: { passband: "sedpy:cfht_megacam_rs_9601", extinction: 2.691 }
  i: { passband: "sedpy:cfht_megacam_is_9701", extinction: 1.998 }
  z: { passband: "sedpy:cfht_megacam_zs_9801", extinction: 1.530 }

missing: [-99, 99] # [1]
