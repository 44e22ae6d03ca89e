# The Hyper Suprime-Cam Subaru Strategic Program's forced photometry.
# [1] lsst/obs_subaru, config/extinctionCoeffs.py.
# [2] LSSTDESC/rail_base, src/rail/examples_data/catalog_data/default_catalogs.yaml.
# [3] Public SQL queries of the survey's database; not checked against its schema browser. The
#     unit of {band}_cmodel_flux is unverified, so those columns are left out.
bands: # [1]
  g: { passband: "speclite:hsc2017-g", extinction: 3.240 }
  r: { passband: "speclite:hsc2017-r", extinction: 2.276 }
  i: { passband: "speclite:hsc2017-i", extinction: 1.633 }
  z: { passband: "speclite:hsc2017-z", extinction: 1.263 }
  y: { passband: "speclite:hsc2017-y", extinction: 1.075 }

photometry:
  - kind: cmodel # [2]
    value: HSC{band}_cmodel_dered
    error: "{band}_cmodel_magerr"
    dereddened: true
  - { kind: cmodel, value: "{band}_cmodel_mag", error: "{band}_cmodel_magerr" } # [3]

columns: # [2]
  id: [object_id]
  redshift: [specz_redshift]
extinction_column: a_{band} # [3]
