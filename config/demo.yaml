# A small simulated COSMOS field and Stripe 82, offline, through every stage.
# Its scores show only that the code runs.
run: demo
simulate:
  galaxies_per_tile: 900
  variables: 600

galaxies:
  cuts:
    field: { ra: 150.1163213, dec: 2.200973097, size: 0.058 }
  mosaic:
    grid: { ra: 150.1163213, dec: 2.200973097, spacing: 0.03, columns: 2, rows: 2 }
  dataset:
    paper_density: 300000 # the stand-in is about six times as dense as the sky

studies:
  training_size: { networks: [flux_net] }
  snr: { networks: [flux_net] }
  stamp_size: { networks: [stamp_net] }
  bright: { networks: [flux_net] }

quasars:
  others: [catalog, simulated]
  blind_dr14: true
  folds: 2
  cnn_folds: 1

training:
  allow_cpu: true
  networks:
    mlp: { epochs: 40, batch_size: 128 }
    cnn: { epochs: 16, batch_size: 32 }
    hybrid: { epochs: 16, batch_size: 32 }
    transfer: { epochs: 12, batch_size: 32 }
    lci_cnn: { epochs: 24, batch_size: 16, width: 0.0625 }
    lci_cnn_class: { epochs: 4, batch_size: 16, width: 0.0625 }
    flux_net: { epochs: 80 }
    stamp_net: { epochs: 80 }
    epoch_net: { epochs: 100 }
    epoch_net_class: { epochs: 15 }

metrics:
  resamples: 100
