spaces:
  my-vectors: {language: de, vectors: data/my.vec, lowercase: true, candidates: {first: 1000}}
  my-trained: {language: de, corpus: data/corpus.txt.gz, model: ppmi-svd, dimensions: 50}
  top: {like: de_core_news_lg, shards: 8}
  bert: {language: de, encoder: owner/name, vocabulary: my-vectors, layer: 4, pooling: first}
datasets:
  my-pairs:
    language: de
    pairs: {url: "https://example.org/pairs.xlsx"}
    columns: {base: stem}
    fold_column: split
    breakdown: [class]
run:
  spaces: [my-vectors, my-trained, top, bert]
  datasets: [my-pairs, pv-open]
  methods: [baseline, bestadd7, 3cosmul, ranker, theirs]
  scalings: [none, ls15, csls10, mp]
  folds: 5
  seed: 3
  equal_terms: true
predicted: {theirs: "external/{dataset}/{space}.parquet"}
sweep: {exemplars: [1, 2], neighbors: [5]}
spelling: {models: [rules, lstm], beam: 3}
paths: {results: out}
