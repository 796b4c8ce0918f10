"""What every other package stands on: errors, items, records, settings, limits and kernels."""
