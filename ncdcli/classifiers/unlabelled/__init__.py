"""Learning from texts that have no labels.

1. `spreading.py` guesses a label for each, from the labelled rows and from what goes together.
2. The default classifier is trained on all of them, as a *student* of those guesses.
3. `model.py` joins its scores to those of the method that saw only the labelled rows.
"""
