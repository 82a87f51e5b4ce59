"""Models that see the letters of the base. Their results stay apart from the vector methods."""
