"""What is done with distances and predictions: clustering, evaluation and ablation."""

LINKAGES = ("auto", "average", "single", "complete", "nj", "graph")
