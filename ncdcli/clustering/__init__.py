"""Groups and trees: by linkage, by neighbour joining, or by a graph of nearest neighbours."""

LINKAGES = ("auto", "average", "single", "complete", "nj", "graph")
