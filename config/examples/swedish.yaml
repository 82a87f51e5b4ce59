# A new language from configuration alone; docs/languages.md walks through it.
spaces:
  sv-lemmas:
    language: sv
    cite: ELTeC-swe (public domain; markup CC BY 4.0) and SweDraCor (CC BY-SA 3.0).
    corpus:
      - git: https://github.com/COST-ELTeC/ELTeC-swe
        commit: eef89d94921e48ff00f75dcdb0f8bcf7d4e273e4
        files: level1/*.xml
      - git: https://github.com/dracor-org/swedracor
        commit: cc303f4c6a38f5aaca71f36614f875cb582e3f6f
        files: tei/*.xml
    lemmatizer: simplemma
    model: ppmi-svd
run:
  spaces: [sv-lemmas]
  datasets: [morphynet-sv]
paths:
  results: results/swedish
