# Two encoders against static vectors, on the words of the German default space.
spaces:
  mbert:
    language: de
    encoder: google-bert/bert-base-multilingual-cased
    vocabulary: de-lemmas
    note: sees word pieces
  minilm:
    language: de
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    vocabulary: de-lemmas
    note: sees word pieces
run:
  spaces: [de-lemmas, mbert, minilm]
  datasets: [pv-open, kisselew-open]
  equal_terms: true
paths:
  results: results/transformers
