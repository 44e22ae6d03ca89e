# COSMOS2015 with all 32 bands of Table 3 of Laigle et al. 2016; cosmos2015.yaml has 12 of them.
# `extinction` is that table's F, and `shift` is minus its s. Both are second-hand: they are read
# from the table's transcription in the public prospector_alpha code. The bcnz code has the same F
# for the 26 bands that it lists. The table has no values for GALEX FUV, F814W or the older z+.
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
  GALEX_NUV:
    value: FLUX_GALEX_NUV
    error: FLUXERR_GALEX_NUV
    curve: lephare-data/filt/cosmos/galex2500.lowres
    extinction: 8.621
    shift: -0.128
    total: true
  u:
    value: u_FLUX_APER3
    error: u_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/u_cfht.lowres
    extinction: 4.66
    shift: -0.01
  IB427:
    value: IB427_FLUX_APER3
    error: IB427_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/IB427.lowres
    extinction: 4.26
    shift: -0.05
  B:
    value: B_FLUX_APER3
    error: B_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/B_subaru.lowres
    extinction: 4.02
    shift: -0.146
  IB464:
    value: IB464_FLUX_APER3
    error: IB464_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/IB464.lowres
    extinction: 3.843
    shift: 0.014
  IA484:
    value: IA484_FLUX_APER3
    error: IA484_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/IB484.lowres
    extinction: 3.621
    shift: 0.002
  IB505:
    value: IB505_FLUX_APER3
    error: IB505_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/IB505.lowres
    extinction: 3.425
    shift: 0.013
  IA527:
    value: IA527_FLUX_APER3
    error: IA527_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/IB527.lowres
    extinction: 3.264
    shift: -0.025
  V:
    value: V_FLUX_APER3
    error: V_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/V_subaru.lowres
    extinction: 3.117
    shift: 0.117
  IB574:
    value: IB574_FLUX_APER3
    error: IB574_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/IB574.lowres
    extinction: 2.937
    shift: -0.065
  IA624:
    value: IA624_FLUX_APER3
    error: IA624_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/IB624.lowres
    extinction: 2.694
    shift: 0.01
  r:
    value: r_FLUX_APER3
    error: r_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/r_subaru.lowres
    extinction: 2.66
    shift: 0.012
  IA679:
    value: IA679_FLUX_APER3
    error: IA679_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/IB679.lowres
    extinction: 2.43
    shift: 0.194
  IB709:
    value: IB709_FLUX_APER3
    error: IB709_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/IB709.lowres
    extinction: 2.289
    shift: -0.017
  NB711:
    value: NB711_FLUX_APER3
    error: NB711_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/NB711.lowres
    extinction: 2.268
    shift: -0.04
  IA738:
    value: IA738_FLUX_APER3
    error: IA738_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/IB738.lowres
    extinction: 2.15
    shift: -0.02
  ip:
    value: ip_FLUX_APER3
    error: ip_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/i_subaru.lowres
    extinction: 1.991
    shift: -0.02
  IA767:
    value: IA767_FLUX_APER3
    error: IA767_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/IB767.lowres
    extinction: 1.996
    shift: -0.024
  NB816:
    value: NB816_FLUX_APER3
    error: NB816_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/NB816.lowres
    extinction: 1.787
    shift: 0.035
  IB827:
    value: IB827_FLUX_APER3
    error: IB827_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/IB827.lowres
    extinction: 1.747
    shift: 0.005
  zpp:
    value: zpp_FLUX_APER3
    error: zpp_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/suprime_FDCCD_z.res
    extinction: 1.461
    shift: 0.084
  yHSC:
    value: yHSC_FLUX_APER3
    error: yHSC_FLUXERR_APER3
    curve: lephare-data/filt/hsc/yHSC.pb
    extinction: 1.298
    shift: 0.014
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
  Hw:
    value: Hw_FLUX_APER3
    error: Hw_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/H_wircam.lowres
    extinction: 0.563
    shift: 0.031
  H:
    value: H_FLUX_APER3
    error: H_FLUXERR_APER3
    curve: lephare-data/filt/vista/H.lowres
    extinction: 0.563
    shift: -0.055
  Ksw:
    value: Ksw_FLUX_APER3
    error: Ksw_FLUXERR_APER3
    curve: lephare-data/filt/cosmos/K_wircam.lowres
    extinction: 0.364
    shift: -0.068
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
  SPLASH_3:
    value: SPLASH_3_FLUX
    error: SPLASH_3_FLUX_ERR
    curve: lephare-data/filt/cosmos/irac_ch3.lowres
    extinction: 0.075
    shift: 0.061
    total: true
  SPLASH_4:
    value: SPLASH_4_FLUX
    error: SPLASH_4_FLUX_ERR
    curve: lephare-data/filt/cosmos/irac_ch4.lowres
    extinction: 0.045
    shift: 0.025
    total: true
