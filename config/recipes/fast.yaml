# The default recipes, which train in minutes on two cores. config/README.md describes the keys.
# docs/galaxies.md and docs/networks.md say how the values were chosen.
mlp: &mlp
  epochs: 60
  repeats: 10
  patience: 1000
  batch_size: 512
  optimizer: adam
  learning_rate: 0.01
  schedule: cosine
  clip_norm: 1.0
  temperature: 0.01
  initial_scale: 0.005
  sigma_gain: 1.0
  flux_noise: 0.5
  pixel_noise: 0.5
cnn: &cnn { <<: *mlp, epochs: 100, repeats: 1, batch_size: 128, learning_rate: 0.007 }
hybrid: { <<: *cnn, learning_rate: 0.01, flux_noise: 0.7 }
transfer: { <<: *cnn, epochs: 30, learning_rate: 0.003, flux_noise: 0.7 }

lci_cnn: &lci_cnn
  epochs: 14
  repeats: 1
  patience: 1000
  batch_size: 32
  optimizer: adam
  learning_rate: 0.003
  schedule: cosine
  clip_norm: 1.0
  width: 0.25
  dropout: 0.2
  label_blur: 0.04
lci_cnn_class: { <<: *lci_cnn, epochs: 3, label_blur: 0.0 }

flux_net: &flux_net
  epochs: 150
  repeats: 1
  patience: 1000
  batch_size: 512
  least_batches: 16
  most_steps: 30000
  optimizer: adam
  learning_rate: 0.015
  schedule: cosine
  clip_norm: null
  weight_decay: 0.05
  members: 8
  layers: 4
  units: 64
  peaks: 6
  flux_noise: 0.35
  band_dropout: 0.1
  shallower: 0.15
  mixing: 0.5
  diversity: 0.0
stamp_net: { <<: *flux_net, flux_noise: 0.4, diversity: 1.5 }
epoch_net: &epoch_net
  <<: *flux_net
  epochs: 300
  weight_decay: 0.1
  flux_noise: 0.5
  shallower: 0.0 # subsampling the visits already degrades the errors
  mixing: 0.0
  diversity: 0.7
epoch_net_class: { <<: *epoch_net, epochs: 50, diversity: 0.3 }
