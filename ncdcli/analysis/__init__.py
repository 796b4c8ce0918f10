"""What is done with distances and predictions: clustering and evaluation."""

LINKAGES = ("auto", "average", "single", "complete", "nj", "graph")
