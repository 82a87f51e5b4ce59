usage:
  mandatory-flags:
    desc: >-
      The rules import the derivbench package, so install it beside Snakemake first, with pip and
      this repository's address. Adding --rerun-incomplete lets a killed run resume.
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
