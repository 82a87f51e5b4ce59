# The study's own three datasets. Two of them come from their authors: see docs/datasets.md.
#   snakemake --cores 8 --configfile config/originals.yaml
run:
  datasets: [pv, kisselew, lazaridou]
paths:
  results: results/originals
