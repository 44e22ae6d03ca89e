# EAZY fits to the five 3D-HST fields (Skelton et al. 2014), seen through COSMOS2015's bands.
format: eazy
files:
  - 3dhst/aegis_3dhst.v4.1
  - 3dhst/cosmos_3dhst.v4.1
  - 3dhst/goodsn_3dhst.v4.1
  - 3dhst/goodss_3dhst.v4.1
  - 3dhst/uds_3dhst.v4.2
area: 0.25
error_fraction: 0.05
error_floor: 0.01
bands:
  u: { curve: lephare-data/filt/cosmos/u_cfht.lowres }
  B: { curve: lephare-data/filt/cosmos/B_subaru.lowres }
  V: { curve: lephare-data/filt/cosmos/V_subaru.lowres }
  r: { curve: lephare-data/filt/cosmos/r_subaru.lowres }
  ip: { curve: lephare-data/filt/cosmos/i_subaru.lowres }
  zpp: { curve: lephare-data/filt/cosmos/suprime_FDCCD_z.res }
  Y: { curve: lephare-data/filt/vista/Y.lowres }
  J: { curve: lephare-data/filt/vista/J.lowres }
  H: { curve: lephare-data/filt/vista/H.lowres }
  Ks: { curve: lephare-data/filt/vista/K.lowres }
  SPLASH_1: { curve: lephare-data/filt/cosmos/irac_ch1.lowres }
  SPLASH_2: { curve: lephare-data/filt/cosmos/irac_ch2.lowres }
