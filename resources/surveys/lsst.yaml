# The Vera C. Rubin Observatory's Object tables, and the catalogues that RAIL reads.
# [1] The Data Preview 0.2 schema of lsst/sdm_schemas: objectId, coord_ra, coord_dec, fluxes in nJy.
# [2] LSSTDESC/rail_base, src/rail/examples_data/catalog_data/default_catalogs.yaml: the magnitude
#     columns, and the extinction coefficients (`a_env` of its ComCam and DC2 filters).
bands:
  u: { passband: "speclite:lsst2023-u", extinction: 4.81 }
  g: { passband: "speclite:lsst2023-g", extinction: 3.64 }
  r: { passband: "speclite:lsst2023-r", extinction: 2.70 }
  i: { passband: "speclite:lsst2023-i", extinction: 2.06 }
  z: { passband: "speclite:lsst2023-z", extinction: 1.58 }
  y: { passband: "speclite:lsst2023-y", extinction: 1.31 }

photometry:
  - { kind: gaap1p0, value: "{band}_gaap1p0Flux", error: "{band}_gaap1p0FluxErr", unit: nJy } # [1]
  - { kind: gaap1p0, value: "{band}_gaap1p0Mag", error: "{band}_gaap1p0MagErr" } # [2]
  - { kind: cmodel, value: "{band}_cModelFlux", error: "{band}_cModelFluxErr", unit: nJy } # [1]
  - { kind: cmodel, value: "{band}_cModelMag", error: "{band}_cModelMagErr" } # [2]
  - kind: cmodel # [2]
    value: mag_{band}_cModel_obj_dered
    error: magerr_{band}_cModel_obj
    dereddened: true
  - { kind: kron, value: "{band}_kronFlux", error: "{band}_kronFluxErr", unit: nJy } # [1]
  - { kind: kron, value: "{band}_kronMag", error: "{band}_kronMagErr" } # [2]
  - { kind: simulated, value: "LSST_obs_{band}", error: "LSST_obs_{band}_err" } # [2]

columns:
  id: [objectId, objectId_obj]
  redshift: [redshift_true]
  ra: [coord_ra]
  dec: [coord_dec]
