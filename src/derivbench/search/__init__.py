"""Exact neighbors and ranks over a whole space, and the scalings that reorder them."""
