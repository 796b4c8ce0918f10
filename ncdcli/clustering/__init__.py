"""Groups and trees: by linkage, by neighbour joining, or by a graph of nearest neighbours."""

LINKAGES = ("auto", "average", "sampled", "single", "complete", "nj", "graph")
