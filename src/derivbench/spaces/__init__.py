"""Reading, training and storing word vectors."""
