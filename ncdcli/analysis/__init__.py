"""What is done with distances and predictions: evaluation."""
