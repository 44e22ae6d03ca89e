# The 31 COSMOS templates with their dust laws (Ilbert et al. 2009), as LePhare distributes them.
templates: # f_lambda against angstrom
  - lephare-data/sed/GAL/COSMOS_SED/Ell1_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/Ell2_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/Ell3_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/Ell4_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/Ell5_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/Ell6_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/Ell7_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/S0_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/Sa_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/Sa_A_1.sed
  - lephare-data/sed/GAL/COSMOS_SED/Sb_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/Sb_A_1.sed
  - lephare-data/sed/GAL/COSMOS_SED/Sc_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/Sc_A_1.sed
  - lephare-data/sed/GAL/COSMOS_SED/Sc_A_2.sed
  - lephare-data/sed/GAL/COSMOS_SED/Sd_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/Sd_A_1.sed
  - lephare-data/sed/GAL/COSMOS_SED/Sd_A_2.sed
  - lephare-data/sed/GAL/COSMOS_SED/Sdm_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/SB0_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/SB1_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/SB2_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/SB3_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/SB4_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/SB5_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/SB6_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/SB7_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/SB8_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/SB9_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/SB10_A_0.sed
  - lephare-data/sed/GAL/COSMOS_SED/SB11_A_0.sed
dust: # k against angstrom, and the first and last template that each law applies to
  - { curve: lephare-data/ext/SMC_prevot.dat, templates: [13, 23] }
  - { curve: lephare-data/ext/SB_calzetti.dat, templates: [23, 31] }
  - { curve: lephare-data/ext/SB_calzetti_bump1.dat, templates: [23, 31] }
  - { curve: lephare-data/ext/SB_calzetti_bump2.dat, templates: [23, 31] }
igm: # transmission against rest wavelength, at redshifts 0, step, 2 step and so on
  curves: lephare-data/opa/tau{:02d}.out
  count: 81
  step: 0.1
