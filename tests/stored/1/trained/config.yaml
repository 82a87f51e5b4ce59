spaces:
  mine: {language: xx, corpus: corpus.txt, dimensions: 4, min_count: 1, window: 3}
datasets:
  pairs: {language: xx, pairs: pairs.tsv}
run: {spaces: [mine], datasets: [pairs], methods: [avgadd], scalings: [none], folds: 3}
