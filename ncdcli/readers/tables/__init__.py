"""Formats with columns: their parsers, the choice of columns, and the resulting records."""
