"""`ppm`: a PPM model for each class. The class that codes a text in fewest bits wins."""
