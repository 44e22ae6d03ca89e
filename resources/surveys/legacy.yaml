# The DESI Legacy Imaging Surveys' Tractor and sweep catalogues.
# [1] https://www.legacysurvey.org/dr9/catalogs/: every flux is AB, WISE's too; ebv is SFD98's; objid
#     is unique only within a brick.
# [2] legacysurvey/legacysurvey, pages/dr10/catalogs.rst: the coefficients, which the survey also
#     applies to BASS and MzLS. The passbands below are those of the south.
# Unverified: ls_id and targetid, the ids that NOIRLab's Data Lab and DESI add.
bands: # [2]
  g: { passband: "speclite:decam2014-g", extinction: 3.214 }
  r: { passband: "speclite:decam2014-r", extinction: 2.165 }
  i: { passband: "speclite:decam2014-i", extinction: 1.592 }
  z: { passband: "speclite:decam2014-z", extinction: 1.211 }
  W1: { passband: "speclite:wise2010-W1", extinction: 0.184 }
  W2: { passband: "speclite:wise2010-W2", extinction: 0.113 }
  W3: { passband: "speclite:wise2010-W3", extinction: 0.0241 }
  W4: { passband: "speclite:wise2010-W4", extinction: 0.0091 }

photometry:
  - kind: tractor
    value: flux_{band}
    error: flux_ivar_{band}
    unit: nanomaggy
    signature: [brickid, brickname, ls_id, mw_transmission_g, mw_transmission_r]

columns:
  id: [ls_id, targetid]
transmission_column: mw_transmission_{band}
