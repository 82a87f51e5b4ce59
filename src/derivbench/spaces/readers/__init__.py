"""One file per format of vectors. Each registers itself with `contract.reader`, and yields chunks,
so that none needs the whole space in memory."""
