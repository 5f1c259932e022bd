# conda env create -f environment.yml, from this folder. The pins are those that `make` uses.
name: memorability
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - -c constraints.txt
      - -e .
