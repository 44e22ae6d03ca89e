# The section's captions, by topic and figure.

title: Quasars
layer_tables: { lci_cnn: Table A1 }

topics:
  The sample:
    light_curves: >-
      Figure 1. A quasar varies over years, and a pulsator from night to night. Most visits are in the
      last three seasons.
    redshifts: >-
      Figure 2. The known quasars' redshifts. Few lie above 2.5, so the CNN has few training examples
      there.
  Selection:
    recall: >-
      Figure 5. Known quasars, and those selected at the threshold set on calibration data, with each
      bin's recall. Recall may fall at the faint end, or above z = 2.5, where quasars have stellar
      colours.
    sky: >-
      Figure 6. Selected objects on the sky. Candidates should be distributed like the known quasars; a
      cluster would indicate an error in the photometry or the extinction.
    density: >-
      Figure 7. Selected objects per square degree against recall, with Poisson errors. The excess over
      the known quasars consists of candidates and contaminants.
    amplitudes: >-
      Figure 8. The magnitude range of each selected object in u against r. Quasars vary more in the
      blue, so most lie above the line; noise also adds to the range in u. A range of several magnitudes
      comes from one bad exposure. These thresholds are set on the quasars shown, so the candidates may
      differ slightly from the candidate list.
    precision: >-
      Figure 9. Precision against recall with 68% binomial intervals, on the objects that every
      classifier predicted. An unlabelled object counts as a false positive even if it is a quasar.
  Redshifts:
    predictions: >-
      Figure 10. The distribution of point estimates against true redshifts. Clusters off the diagonal
      are pairs of redshifts with similar colours.
    errors: >-
      Figure 11. The absolute error, not divided by 1 + z. The tail beyond 0.5 dominates the RMS. Above
      0.1, 0.2 and 0.3, the paper has 38.03%, 24.06% and 19.07% for the CNN, and 45.78%, 30.04% and
      22.89% for the kNN.
  Training:
    training: >-
      The CNN's loss on its first fold, for each target. The training loss is computed with dropout and
      time shifts. If the validation loss is still falling at the last epoch, more epochs would help.
