"""Benchmarks (`python -m bench`), and the NumPy baselines that the tests use as oracles."""
