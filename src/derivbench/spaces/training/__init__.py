"""Making vectors: from a corpus, or with a pretrained encoder."""
