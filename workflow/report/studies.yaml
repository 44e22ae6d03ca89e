# Each study's tables and captions, in the report and on the results page.

studies:
  training_size:
    title: Training size
    variant_label: Percent kept
    summary: >-
      Table 3 of Zhou et al., whose rows have 10,000, 20,000 and 30,000 training galaxies.
      Every row here has the same test galaxies.
    tables:
      - { caption: At the paper's depth, sample: paper_depth, metrics: [nmad, outliers, mean_sigma], show_published: true }
    figure_caption: >-
      Scores at the paper's depth against the size of the training set. A network whose line is still
      falling at the right would gain from more spectra. The error bars exclude the scatter between
      training runs.
  snr:
    title: Training to a low SNR
    variant_label: SNR above
    summary: >-
      Figure 12 of Zhou et al. The networks are trained again with the fainter galaxies included.
      The galaxies at the paper's depth are the same in both rows.
    tables:
      - { caption: At the paper's depth, sample: paper_depth, metrics: [nmad, outliers, coverage68] }
      - { caption: All test galaxies above each cut, sample: test, metrics: [nmad, outliers, mean_sigma, coverage68] }
    figure_caption: >-
      The networks trained to the lowest SNR, in bins of SNR; the left panel is figure 12. PDFs should
      widen as the SNR falls, by just enough to keep the coverage on the dashed line.
  stamp_size:
    title: Stamp size
    variant_label: Pixels per side
    summary: >-
      Zhou et al. found 32 pixels best, and give no scores. Only the crop differs between rows.
    tables:
      - { caption: All test galaxies, sample: test, metrics: [nmad, outliers, mean_sigma, coverage68] }
    figure_caption: >-
      A small stamp truncates a large galaxy, and a large stamp adds empty sky. Only a difference beyond
      the error bars is significant, and they exclude the scatter between training runs.
  bright:
    title: A bright training set
    variant_label: Training set
    summary: >-
      In the bright set, the probability of having a spectrum falls with magnitude. The random set is
      about as large but as faint as the test galaxies, and the reweighted set is the bright set with
      sample weights.
    tables:
      - { caption: All test galaxies, sample: test, metrics: [nmad, outliers, coverage68, mean_bias] }
      - { caption: The faintest quartile, sample: magnitude_q4, metrics: [nmad, outliers, coverage68, mean_bias] }
      - caption: Detecting the outliers among all test galaxies; a random ranking has an AUC of 0.5
        sample: test
        metrics: [flagged, flag_recall, flag_precision, auc_sigma_model, auc_odds]
    figure_caption: >-
      The difference between “all” and “random” is the cost of fewer spectra, and that between “random”
      and “bright” is the cost of their brightness. Where coverage falls below the dashed line, the
      flagged fraction should rise.
