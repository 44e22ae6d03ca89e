# conda-forge's TensorFlow is too old for TensorFlow Probability, so pip installs the pins.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - c-compiler # sep and immutables have no wheel for this Python
  - pip
  - pip:
      # Snakemake builds the environment from a copy of this file in .snakemake/conda.
      - -r ../../envs/requirements.txt
