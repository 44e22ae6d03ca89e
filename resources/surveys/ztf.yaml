# The Zwicky Transient Facility. Its light curves need no survey file: the columns of IRSA's
# service (oid, mjd, mag, magerr, catflags, filtercode) and the codes zg, zr and zi are recognised.
# Neither speclite nor astro-sedpy has its passbands, and no extinction coefficient was verified.
bands:
  g: {}
  r: {}
  i: {}
