# Observed zCOSMOS photometry and spectroscopic redshifts.
extends: public
run: zcosmos

galaxies:
  catalog: zcosmos
