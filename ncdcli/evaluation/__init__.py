"""How well classifiers and compressors do: splits, scores, ablation and the axioms."""
