# Zhou et al. 2022, section 3.3. The temperatures reproduce the authors' code, which divides the
# KL term by the augmented sample size. This takes days on a CPU.
mlp: &mlp
  epochs: 2000
  repeats: 50
  patience: 2000 # no early stopping
  batch_size: 2048
  optimizer: adam
  learning_rate: 1.0e-4
  schedule: constant
  clip_norm: null
  temperature: 0.02
  initial_scale: 0.05
  sigma_gain: 0.01
  flux_noise: 1.0
  pixel_noise: 0.0
cnn: { <<: *mlp, repeats: 8, batch_size: 1024, temperature: 0.125 }
hybrid: { <<: *mlp, batch_size: 512 }
transfer: { <<: *mlp, batch_size: 512 }

# Pasquet-Itam & Pasquet 2018, section 5.1, which gives the epochs, the 13 shifts and the optimiser.
# The batch size, rate and dropout are common choices, not tuned at this width. It needs a GPU.
lci_cnn: &lci_cnn
  epochs: 60
  repeats: 13
  patience: 60
  batch_size: 64
  optimizer: sgd
  learning_rate: 0.01
  schedule: cosine
  clip_norm: 5.0
  width: 1.0
  dropout: 0.5
  label_blur: 0.0
lci_cnn_class: *lci_cnn
