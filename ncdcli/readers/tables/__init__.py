"""Formats with columns: their parsers, the choice of columns, and the records that come of it."""
