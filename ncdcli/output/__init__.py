"""Results out: rows of TSV or JSON, and the files that they go to."""
