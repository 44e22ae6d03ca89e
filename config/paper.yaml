# Both papers at full size: the defaults, with the papers' own choices.
# docs/departures.md lists the differences that remain.
extends: null
run: paper

# Zhou et al. train on 67.5% of the galaxies and test on 25%. They calibrate on their test set;
# here, half of their validation set calibrates.
splits: { test: 0.25, validation: 0.05, calibration: 0.05 }

galaxies:
  catalog: cosmos2015_full

studies:
  include: [training_size, snr] # Table 3 and figure 12

quasars:
  # Pasquet-Itam & Pasquet test on every object that does not train. Here, a fifth of those
  # validate and calibrate.
  train_fraction: { class: 0.75, redshift: 0.8 }
  test_share: { class: 0.2, redshift: 0.16 }
  regressors: [lci_cnn, knn, knn_cnn, linear_svm, svm, forest, gp, epoch_net]
  feature_search: true
  calibrate_cnn: false
  candidates: { classifier: lci_cnn, regressor: knn_cnn }

training:
  recipe: paper

prediction:
  draws: 200
