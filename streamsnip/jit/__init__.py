"""Compiling kernels with Numba, their vectors, and the threads that run them."""
