"""One module for each stage, with one function of the same name."""
