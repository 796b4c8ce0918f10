"""`mix`: a trained sum of phrase margins, PPM code lengths and the neighbours' vote."""
