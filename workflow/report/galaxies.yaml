# The section's captions, by topic and figure.

title: Galaxies
layer_tables: { mlp: Table 1, cnn: Table 2 }

topics:
  The mock survey:
    throughputs: >-
      Figure 1. Total throughput of each band, detector included. The paper also plots the filters
      alone; zcast has no source for those curves.
    population: >-
      Figure 2. Redshifts and true magnitudes of the galaxies above the SNR cut. The paper's sample
      peaks near z = 0.7.
    stamps: >-
      Figure 3. The stamps of four test galaxies, in units of each band's sky noise. The bluest and
      reddest bands are mostly noise.
    fluxes: >-
      Figure 4. The same galaxies' aperture fluxes with 1-sigma errors, and their SEDs scaled to the
      aperture. About two thirds of the error bars should include their square.
  The redshifts:
    reliability: >-
      Figure 6. The fraction of true redshifts in the central interval of each credible level, after
      calibration on separate galaxies. Gaussian PDFs cannot model heavy tails, so expect a dip at
      high levels.
    pit: >-
      The cumulative probability of each PDF at the true redshift (PIT). Calibrated PDFs give a flat
      histogram; peaks at the ends are outliers to which the PDFs gave little probability.
    predictions: >-
      Figure 7. The point estimate against the true redshift, with 1-sigma bars on a subset. Outliers
      lie beyond the outer lines. Compare the panels' corners, where the Balmer and Lyman breaks are
      confused.
    pdfs: >-
      Figure 8. The PDFs of the galaxies in figure 3, centred on their true redshifts. Dashed lines
      are their means. The best PDF is the highest at the solid line, the true redshift.
    widths: >-
      Figure 9. The PDFs' standard deviations. The tail holds the galaxies whose redshifts a network
      reports as poorly constrained.
    widths_by_redshift: >-
      Figure 10. Mean width in bins of true redshift, with standard errors. It is smallest where the
      4000 Å break lies within the bands.
    coverage: >-
      Figure 11. Coverage in bins of true redshift, with 68% intervals. Even perfect PDFs have low
      coverage in the sparsest bins, since the prior shifts every estimate toward common redshifts.
  For a survey:
    tomography: >-
      Five equally populated bins of the point estimate. The stacked PDFs should follow the shaded true
      distributions, and each bin's bias should lie in the grey band. A small test set's errors are
      wider than that band.
    odds: >-
      The outlier rate when only the objects of highest odds are kept. The top axis gives the threshold
      on odds for each rate. A cut also changes the sample's n(z).
  Training:
    training: >-
      The likelihood term of the loss. The training loss is computed on augmented data with sampled
      weights, and the validation loss on unaugmented data at the weights' means.
