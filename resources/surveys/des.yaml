# The Dark Energy Survey's main table of Data Releases 1 and 2.
# The column names and the coefficients for EBV_SFD98 are those of public queries and code that read
# the table. They are not checked against the survey's own documentation.
bands:
  g: { passband: "speclite:decamDR1-g", extinction: 3.186 }
  r: { passband: "speclite:decamDR1-r", extinction: 2.140 }
  i: { passband: "speclite:decamDR1-i", extinction: 1.569 }
  z: { passband: "speclite:decamDR1-z", extinction: 1.196 }
  Y: { passband: "speclite:decamDR1-Y", extinction: 1.048 }

photometry:
  - { kind: auto, value: "MAG_AUTO_{band}_DERED", error: "MAGERR_AUTO_{band}", dereddened: true }
  - kind: auto
    value: MAG_AUTO_{band}
    error: MAGERR_AUTO_{band}
    signature: [COADD_OBJECT_ID, EBV_SFD98]

columns:
  id: [COADD_OBJECT_ID]
  ra: [ALPHAWIN_J2000]
  dec: [DELTAWIN_J2000]
  ebv: [EBV_SFD98]
