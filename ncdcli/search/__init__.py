"""Nearest neighbours, in memory that does not grow with the number of pairs."""
