# COSMOS2015 (Laigle et al. 2016), with the column names of the IAP release.
map_version: 2 # each shift is added to the magnitude
files: [cosmos/COSMOS2015_Laigle+_v1.1.fits.gz]
area: 1.38
id: NUMBER
ra: ALPHA_J2000
dec: DELTA_J2000
redshift: PHOTOZ
unit: uJy
offset: OFFSET
ebv: EBV
cuts:
  - TYPE == 0
  - FLAG_HJMCC == 0 and FLAG_COSMOS == 1 and FLAG_PETER == 0
  - 0 <= (ZPDF_H68 - ZPDF_L68) / (1 + PHOTOZ) < 0.2 # a reliable photometric redshift
bands:
  u:
    value: u_FLUX_APER3
    error: u_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/u_cfht.lowres
    extinction: 4.66
    shift: -0.01
  B:
    value: B_FLUX_APER3
    error: B_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/B_subaru.lowres
    extinction: 4.02
    shift: -0.146
  V:
    value: V_FLUX_APER3
    error: V_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/V_subaru.lowres
    extinction: 3.117
    shift: 0.117
  r:
    value: r_FLUX_APER3
    error: r_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/r_subaru.lowres
    extinction: 2.66
    shift: 0.012
  ip:
    value: ip_FLUX_APER3
    error: ip_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/i_subaru.lowres
    extinction: 1.991
    shift: -0.02
  zpp:
    value: zpp_FLUX_APER3
    error: zpp_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/suprime_FDCCD_z.res
    extinction: 1.461
    shift: 0.084
  Y:
    value: Y_FLUX_APER3
    error: Y_FLUXERR_APER3
    curve: lephare-data/filt/vista/Y.lowres
    extinction: 1.211
    shift: -0.001
  J:
    value: J_FLUX_APER3
    error: J_FLUXERR_APER3
    curve: lephare-data/filt/vista/J.lowres
    extinction: 0.871
    shift: -0.017
  H:
    value: H_FLUX_APER3
    error: H_FLUXERR_APER3
    curve: lephare-data/filt/vista/H.lowres
    extinction: 0.563
    shift: -0.055
  Ks:
    value: Ks_FLUX_APER3
    error: Ks_FLUXERR_APER3
    curve: lephare-data/filt/vista/K.lowres
    extinction: 0.364
    shift: 0.001
  SPLASH_1:
    value: SPLASH_1_FLUX
    error: SPLASH_1_FLUX_ERR
    curve: lephare-data/filt/cosmos/irac_ch1.lowres
    extinction: 0.162
    shift: 0.025
    total: true
  SPLASH_2:
    value: SPLASH_2_FLUX
    error: SPLASH_2_FLUX_ERR
    curve: lephare-data/filt/cosmos/irac_ch2.lowres
    extinction: 0.111
    shift: 0.005
    total: true
