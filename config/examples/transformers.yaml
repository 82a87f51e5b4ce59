# Two encoders against static vectors, on the German space's 60,000 most frequent words.
spaces:
  mbert:
    language: de
    encoder: google-bert/bert-base-multilingual-cased
    vocabulary: static
    note: sees word pieces
  minilm:
    language: de
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    vocabulary: static
    note: sees word pieces
  static:
    like: de_core_news_lg
    candidates: {first: 60000}
datasets:
  pv-open: {min_coverage: 0.1}
  kisselew-open: {min_coverage: 0.1}
run:
  spaces: [static, mbert, minilm]
  datasets: [pv-open, kisselew-open]
  equal_terms: true
paths:
  results: results/transformers
