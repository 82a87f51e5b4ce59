"""Threads, BLAS, Numba and PyTorch."""
