# From raw German text to lemma spaces; docs/de-lemmas.md has the results and the credits.
# The spaces that share a corpus share its lemmatization too.
spaces:
  skipgram:
    language: de
    corpus:
      - &novels
        git: https://github.com/COST-ELTeC/ELTeC-deu
        commit: d1eed488bd579ee95151b1a291a0056a90c36fa4
        files: level1/*.xml
        # Our copies of the repositories lacked all files of 4 MiB and more.
        exclude: [level1/DEU024.xml, level1/DEU048.xml]
      - &plays
        git: https://github.com/dracor-org/gerdracor
        commit: 1a985284303b4338acb7a6deb51d4c81cc621d2e
        files: tei/*.xml
      - &bundestag19
        git: https://github.com/mathias-goebel/plenarsitzungsprotokolle
        commit: db6a2b6eb017ac598c52d4aa90d5ea2bf82c4258
        files: &speeches data/**/*-ID*.txt
        exclude: &repeats data/**/*-ID*-??????.txt
      - &bundestag20
        git: https://github.com/mathias-goebel/plenarsitzungsprotokolle
        commit: fc6207104f5d7fe5f1e96a4d6664a5b91abc967a
        files: *speeches
        exclude: *repeats
    deduplicate: true
    lemmatizer: simplemma
    shuffle: true
  cbow: {like: skipgram, architecture: cbow, learning_rate: 0.05}
  ppmi-svd: {like: skipgram, model: ppmi-svd, shuffle: false}
  fasttext: {like: cbow, model: fasttext}

  # The setting of the study's companion papers. Select it alone, since its candidates differ:
  #   derivbench run --configfile config/examples/german-lemmas.yaml --config run='{spaces: [cbow-pos]}'
  cbow-pos: {like: cbow, tokens: lemma_POS, candidates: {pos: true}}

  # The recipe of de-lemmas. Ask for results/german-lemmas/vectors/de-lemmas-full.bin, and give
  # that file to resources/freeze_space.py.
  de-lemmas-full:
    like: cbow
    min_count: 15
    corpus:
      - *novels
      - *plays
      - *bundestag19
      - *bundestag20
      - git: https://github.com/deutschestextarchiv/DiBiLit-Korpus
        commit: 3e140ec5b1777f4b68d124ffe9fb493a277f2051
        files: data/**/*.xml
        exclude:
          - data/drama/** # GerDraCor has these plays
          - data/roman/gutzkow_die-ritter-vom-geiste_*
          - data/roman/lohenstein_grossmuetiger-feldherr-arminius*
      - git: https://github.com/deutschestextarchiv/DiBiPhil
        commit: fb2c83b3c59f0fc2dfedf5255d7685488b306a5c
        files: data/**/*.xml
      - git: https://github.com/COST-ELTeC/ELTeC-gsw
        commit: 52c3682bd0d0ec30804dbb14eb25df15fec89213
        files: level0/*.xml
run:
  spaces: [skipgram, cbow, ppmi-svd, fasttext]
  datasets: [pv-open, kisselew-open]
  equal_terms: true
paths:
  results: results/german-lemmas
