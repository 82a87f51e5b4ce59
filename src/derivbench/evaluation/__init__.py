"""Training per fold, retrieval, and the scores and statistics of the resulting ranks."""
