"""Searches over integers. Only this package imports Numba."""
