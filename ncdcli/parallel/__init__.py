"""Runs tiles of work in order: inline, on threads, on processes or on Dask, with checkpoints."""
