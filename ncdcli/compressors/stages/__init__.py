"""The single stages of real compressors, to show which of them does the work."""
