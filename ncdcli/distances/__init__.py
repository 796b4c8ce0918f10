"""From compressed sizes to distances: the formulas, single pairs, and whole matrices."""
