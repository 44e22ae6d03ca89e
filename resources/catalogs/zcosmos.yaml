# zCOSMOS-bright spectroscopic redshifts (Lilly et al. 2009) with photometry from Ilbert et al. 2009.
files: [cosmos/zcosmost_bright20k.csv]
area: 1.7
id: id_zcosmos
ra: alpha
dec: delta
redshift: zpec
unit: AB
offset: mag_sel - ic_photzi25 # the Subaru i band is saturated for the brightest galaxies
cuts:
  - 3 <= cc < 5 # secure redshifts
  - flag_maskb_photzi25 == 0 and flag_maskv_photzi25 == 0
  - flag_maski_photzi25 == 0 and flag_maskz_photzi25 == 0
bands:
  u:
    value: u_photzi25
    error: eu_photzi25
    curve: lephare-data/filt/cosmos/u_cfht.lowres
  b:
    value: b_photzi25
    error: eb_photzi25
    curve: lephare-data/filt/cosmos/B_subaru.lowres
  g:
    value: g_photzi25
    error: eg_photzi25
    curve: lephare-data/filt/cosmos/g_subaru.lowres
  v:
    value: v_photzi25
    error: ev_photzi25
    curve: lephare-data/filt/cosmos/V_subaru.lowres
  r:
    value: r_photzi25
    error: er_photzi25
    curve: lephare-data/filt/cosmos/r_subaru.lowres
  i:
    value: i_photzi25
    error: ei_photzi25
    curve: lephare-data/filt/cosmos/i_subaru.lowres
  ic:
    value: ic_photzi25
    error: eic_photzi25
    curve: lephare-data/filt/cosmos/i_cfht.lowres
  z:
    value: z_photzi25
    error: ez_photzi25
    curve: lephare-data/filt/cosmos/z_subaru.lowres
  j:
    value: j_photzi25
    error: ej_photzi25
    curve: lephare-data/filt/cosmos/J_wfcam.lowres
  k:
    value: k_photzi25
    error: ek_photzi25
    curve: lephare-data/filt/cosmos/K_wircam.lowres
