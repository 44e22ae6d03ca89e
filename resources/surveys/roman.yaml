# The Nancy Grace Roman Space Telescope's Wide Field Instrument, as simulations for RAIL name it.
# Names and coefficients: LSSTDESC/rail_base, src/rail/examples_data/catalog_data/default_catalogs.yaml.
bands:
  Z087: { passband: "sedpy:roman_wfi_f087", extinction: 1.57 }
  Y106: { passband: "sedpy:roman_wfi_f106", extinction: 1.14 }
  J129: { passband: "sedpy:roman_wfi_f129", extinction: 0.83 }
  W146: { passband: "sedpy:roman_wfi_f146", extinction: 0.68 }
  H158: { passband: "sedpy:roman_wfi_f158", extinction: 0.60 }
  F184: { passband: "sedpy:roman_wfi_f184", extinction: 0.47 }
  K213: { passband: "sedpy:roman_wfi_f213", extinction: 0.37 }

photometry:
  - { kind: simulated, value: "ROMAN_obs_{band}", error: "ROMAN_obs_{band}_err" }
