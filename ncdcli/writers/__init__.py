"""Results out: TSV, JSON, PHYLIP, Newick, terminal views and plots. They compute nothing."""
