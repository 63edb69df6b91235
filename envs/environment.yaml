# micromamba create -f envs/environment.yaml
# Snakemake and scikit-multilearn are not on conda-forge, so the exact pins come through pip.
name: mlregret
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - -r requirements.txt
      - -e ..
