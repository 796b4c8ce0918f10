"""Rows of attributes, compressed by packing their bits, and searched as they are packed."""
