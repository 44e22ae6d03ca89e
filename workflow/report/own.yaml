# The section's captions, by topic and figure.

title: Your own data

topics:
  The first network listed:
    predictions: The point estimate against the true redshift. Outliers lie beyond the outer lines.
    pit: >-
      The cumulative probability of each PDF at the true redshift (PIT). Calibrated PDFs give a flat
      histogram.
    reliability: The fraction of true redshifts in the central interval of each credible level.
    quartiles: Coverage should match the credible level in every quartile, within its error bars.
    precision: Precision and recall of each class against the rest, as its probability threshold falls.
  For a survey:
    tomography: >-
      Five equally populated bins of the point estimate. The stacked PDFs should follow the shaded true
      distributions, and each bin's bias should lie in the grey band. A small test set's errors are
      wider than that band.
    odds: >-
      The outlier rate when only the objects of highest odds are kept. The top axis gives the threshold
      on odds for each rate. A cut also changes the sample's n(z).
