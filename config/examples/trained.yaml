# The three trainers on a dictionary of 5 million words. From Debian's dict-gcide:
#   cp /usr/share/dictd/gcide.dict.dz data/gcide.txt.gz
spaces:
  gcide-word2vec:
    language: en
    corpus: data/gcide.txt.gz
    encoding: latin-1
    lowercase: true
    dimensions: 100
    min_count: 3
    model: word2vec
  gcide-fasttext: {like: gcide-word2vec, model: fasttext, note: built from character n-grams}
  gcide-ppmi: {like: gcide-word2vec, model: ppmi-svd}
run:
  spaces: [gcide-word2vec, gcide-fasttext, gcide-ppmi]
  datasets: [lazaridou-open]
  methods: [baseline, avgadd, bestadd5, ridge]
  equal_terms: true
paths:
  results: results/trained
