"""Getting files from the network into a shared cache."""
