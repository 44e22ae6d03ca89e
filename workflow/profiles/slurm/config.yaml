# Your cluster: everything to edit is in this first part.
# default-resources:
#   slurm_account: my-project
#   slurm_partition: cpu
set-resources:
  train: &gpu
    gpu: 1 # 0 on a cluster without GPUs; then remove the partition too
    slurm_partition: gpu
    # gpu_model: a100
  draw_outputs: *gpu # only for the networks that predict in Keras
  check_device: *gpu

executor: slurm
jobs: 100
cores: 4 # the most that one job, or one group of small jobs, asks for
retries: 2
keep-going: true
rerun-incomplete: true
latency-wait: 60
# With sacct, Snakemake hangs where accounting is off, and after a scancel.
slurm-status-command: squeue

# A job costs seconds to schedule, so short ones share an allocation.
groups:
  ingest_library: seds
  ingest_catalog: seds
  fit_seds: seds
  split_objects: seds
  observe_stamps: shards
  measure_fluxes: shards
  weigh_fluxes: shards
  calibrate: pdfs
  make_pdfs: pdfs
  score_galaxies: pdfs
  split_fold: folds
  fit_regressor: baselines
  select_quasars: quasar_scores
  switch_redshifts: quasar_scores
  merge_folds: quasar_scores
  score_quasars: quasar_scores
  score_classes: quasar_scores
  list_candidates: quasar_scores
group-components:
  shards: 2
  folds: 4
  baselines: 4
  quasar_scores: 4
