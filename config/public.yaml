# The figures of record, on a laptop.
run: public

# Real 3D-HST spectra and redshifts, real CSST throughputs, and 210 real ACS stamps to borrow.
galaxies:
  catalog: 3dhst
  morphology: borrowed
  shards: 4
  cuts:
    field: null
  seds:
    magnitude_range: [18, 25]
  galsim:
    archive: null
    catalogs:
      - acs/galsim_cosmos_23.5/real_galaxy_catalog_23.5_example.fits
      - acs/btk_cosmos_26/real_galaxy_catalog_26_extension_example.fits
      - acs/paltas_cosmos_23.5/real_galaxy_catalog_23.5.fits

# Real quasars and RR Lyrae. The other variables' light curves are not in the public sample.
quasars:
  others: [simulated]
  cnn_folds: 1
