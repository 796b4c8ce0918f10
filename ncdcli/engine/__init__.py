"""From sizes to distances and neighbours: the formulas, the tiling and the workers."""
