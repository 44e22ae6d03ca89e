# Each metric's label and number format, the papers' values, and the report's headline table.

metrics:
  nmad: { label: NMAD, format: "{:.4f}" }
  outliers: { label: Outliers, format: "{:.2%}" }
  mean_sigma: { label: Mean width, format: "{:.4f}" }
  mean_bias: { label: Bias of the mean, format: "{:.4f}" }
  coverage68: { label: 68% coverage, format: "{:.1%}" }
  coverage95: { label: 95% coverage, format: "{:.1%}" }
  cde_loss: { label: CDE loss, format: "{:.2f}" }
  crps: { label: CRPS, format: "{:.4f}" }
  draw_accuracy: { label: Accuracy of a random draw, format: "{:.2%}" }
  within_0.1: { label: Within 0.1 (1 + z), format: "{:.1%}" }
  within_0.2: { label: Within 0.2 (1 + z), format: "{:.1%}" }
  within_0.3: { label: Within 0.3 (1 + z), format: "{:.1%}" }
  rms: { label: RMS, format: "{:.3f}" }
  absolute: { label: Absolute error, format: "{:.3f}" }
  squared: { label: Squared error, format: "{:.3f}" }
  precision_at_0.90: { label: Precision at recall 0.90, format: "{:.4f}" }
  precision_at_0.97: { label: Precision at recall 0.97, format: "{:.4f}" }
  base_rate: { label: Fraction of quasars, format: "{:.3f}" }
  pulsator_recall: { label: Pulsators' recall, format: "{:.3f}" }
  recall: { label: Recall at the threshold, format: "{:.3f}" }
  accuracy: { label: Accuracy, format: "{:.2%}" }
  log_loss: { label: Log loss, format: "{:.4f}" }
  flagged: { label: Flagged, format: "{:.1%}" }
  flag_recall: { label: Fraction of outliers flagged, format: "{:.1%}" }
  flag_precision: { label: Outliers among the flagged, format: "{:.1%}" }
  auc_sigma_model: { label: AUC of sigma_model, format: "{:.3f}" }
  auc_odds: { label: AUC of odds, format: "{:.3f}" }

published: # by task, model and metric
  # Zhou et al. 2022, Table 3: 30,000, 20,000 and 10,000 training galaxies
  galaxy_redshift: &table_3
    mlp: { nmad: "0.022", outliers: 2.35%, mean_sigma: "0.0754" }
    cnn: { nmad: "0.022", outliers: 1.32%, mean_sigma: "0.0611" }
    hybrid: { nmad: "0.021", outliers: 1.23%, mean_sigma: "0.0552" }
    transfer: { nmad: "0.019", outliers: 1.17%, mean_sigma: "0.0526" }
  training_size/100: *table_3
  training_size/67:
    mlp: { nmad: "0.022", outliers: 2.48%, mean_sigma: "0.0758" }
    cnn: { nmad: "0.022", outliers: 1.64%, mean_sigma: "0.0594" }
    hybrid: { nmad: "0.021", outliers: 1.41%, mean_sigma: "0.0578" }
    transfer: { nmad: "0.019", outliers: 1.28%, mean_sigma: "0.0532" }
  training_size/33:
    mlp: { nmad: "0.023", outliers: 2.43%, mean_sigma: "0.0794" }
    cnn: { nmad: "0.024", outliers: 1.81%, mean_sigma: "0.0656" }
    hybrid: { nmad: "0.023", outliers: 1.67%, mean_sigma: "0.0610" }
    transfer: { nmad: "0.021", outliers: 1.44%, mean_sigma: "0.0551" }
  # Pasquet-Itam & Pasquet 2018: Table 2, sections 5.3 and 5.4, and Table 1
  quasar_redshift:
    lci_cnn: { within_0.1: 79.32%, within_0.2: 86.64%, within_0.3: 91.69%, rms: "0.352" }
    knn: { within_0.1: 73.72%, within_0.2: 82.46%, within_0.3: 90.09%, rms: "0.395" }
    knn_cnn: { within_0.1: 80.43%, within_0.2: 87.07%, within_0.3: 91.75%, rms: "0.349" }
  quasar_class:
    lci_cnn: { precision_at_0.90: "0.988", precision_at_0.97: "0.964" }
    forest: { precision_at_0.90: "0.985", precision_at_0.97: "0.973" }
    cnn_forest: { precision_at_0.90: "0.99", precision_at_0.97: "0.98" }
  features: # the paper calls the squared error chi squared
    mean: { absolute: "0.282", squared: "0.239", neighbours: 2 }
    mean + error: { absolute: "0.283", squared: "0.240", neighbours: 2 }
    mean + colour + error: { absolute: "0.263", squared: "0.199", neighbours: 3 }
    mean + colour + amplitude + error: { absolute: "0.253", squared: "0.182", neighbours: 4 }
    colour + error: { absolute: "0.226", squared: "0.163", neighbours: 4 }
    colour: { absolute: "0.226", squared: "0.156", neighbours: 6 }

# Each entry compares `zcast_model` with the first of `paper_models` that was run. The first listed
# is the paper's best model for that input.
headline:
  - title: Galaxy redshifts from fluxes
    task: galaxy_redshift
    sample: paper_depth
    paper_models: [mlp]
    zcast_model: flux_net
    metrics: [nmad, outliers]
  - title: Galaxy redshifts from stamps
    task: galaxy_redshift
    sample: paper_depth
    paper_models: [transfer, hybrid, cnn]
    zcast_model: stamp_net
    metrics: [nmad, outliers]
  - title: Quasar redshifts
    task: quasar_redshift
    sample: paper_subset
    paper_models: [knn_cnn, lci_cnn, knn]
    zcast_model: epoch_net
    metrics: [within_0.1, rms]
  - title: Quasar selection
    task: quasar_class
    sample: real_only
    paper_models: [cnn_forest, forest, lci_cnn]
    zcast_model: epoch_net
    metrics: [precision_at_0.97]
