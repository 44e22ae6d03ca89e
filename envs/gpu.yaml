# The CPU environment, with the CUDA libraries of the pinned TensorFlow. Linux only.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - c-compiler # sep and immutables have no wheel for this Python
  - pip
  - pip:
      - -r ../../envs/requirements.txt
      - tensorflow[and-cuda]
