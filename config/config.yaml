# What to run. config/README.md explains every key, and `derivbench list` shows every name.
# Each selected dataset meets each selected space of its language.
run:
  spaces: [de-lemmas, en_core_web_lg]
  datasets: [pv-open, kisselew-open, lazaridou-open]
  methods: [baseline, avgadd, bestadd1, bestadd3, bestadd5, scaledadd, ridge, ranker]
  # A k above 15 needs a deeper neighbor table, which is the slow step; a smaller k is free.
  scalings: [none, ls15]

# Your own entries join those of catalogue.yaml. Add their names to the lists above.
# spaces:
#   my-vectors: {language: de, vectors: data/my.vec}
#   my-trained: {language: de, corpus: data/corpus.txt.gz, model: word2vec}
# datasets:
#   my-pairs: {language: de, pairs: data/pairs.tsv}
