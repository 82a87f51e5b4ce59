"""One file per format of pair lists. Each registers itself with `contract.reader`."""
