# For `snakemake --sdm conda`. The versions are those of requirements.txt beside this file.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
