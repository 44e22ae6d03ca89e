# The Sloan Digital Sky Survey's PhotoObj table, as CasJobs exports it.
# [1] The SkyServer schema of PhotoObjAll: dered is modelMag - extinction, err is the error of
#     modelMag, and modelFlux is in nanomaggies.
# [2] https://www.sdss.org/dr14/algorithms/magnitudes/: the units of petroFlux and psfFlux. The
#     magnitudes are asinh magnitudes, which zcast reads as AB; fluxes suit faint objects better.
# [3] The coefficients of Schlafly & Finkbeiner 2011, as public code quotes them; not checked
#     against the paper itself.
# Unverified: the names marked so, the order of the vector columns, and the code -9999.
bands: # [3]
  u: { passband: "speclite:sdss2010-u", extinction: 4.239 }
  g: { passband: "speclite:sdss2010-g", extinction: 3.303 }
  r: { passband: "speclite:sdss2010-r", extinction: 2.285 }
  i: { passband: "speclite:sdss2010-i", extinction: 1.698 }
  z: { passband: "speclite:sdss2010-z", extinction: 1.263 }

photometry:
  - { kind: model, value: "dered_{band}", error: "modelMagErr_{band}", dereddened: true } # [1]
  - { kind: model, value: "dered_{band}", error: "err_{band}", dereddened: true } # [1]
  - { kind: model, value: "modelFlux_{band}", error: "modelFluxIvar_{band}", unit: nanomaggy } # [1]
  - { kind: model, value: "modelMag_{band}", error: "modelMagErr_{band}" } # [1]
  - kind: model # [1]
    value: "{band}"
    error: err_{band}
    signature: [dered_r, modelMag_r, extinction_r]
  - { kind: cmodel, value: "cModelFlux_{band}", error: "cModelFluxIvar_{band}", unit: nanomaggy } # [2]
  - { kind: psf, value: "psfFlux_{band}", error: "psfFluxIvar_{band}", unit: nanomaggy } # [2]
  - { kind: psf, value: "psfMag_{band}", error: "psfMagErr_{band}", signature: [extinction_r, bestObjID, specObjID] } # unverified
  # The vector columns of the photoObj FITS files; unverified.
  - { kind: model, value: "modelFlux_{band}", error: "modelFlux_Ivar_{band}", unit: nanomaggy }

columns:
  id: [objID, bestObjID]
extinction_column: extinction_{band}
vector_bands: [u, g, r, i, z]
missing: [-9999]
