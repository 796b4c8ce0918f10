"""The base of every other package: errors, items, records, settings, limits and kernels."""
