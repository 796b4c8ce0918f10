"""`phrase`: C(x) is the cost of x's distinct phrases, and C(xy) the cost of their union.

What two items share is then the cost of the phrases in both, which an inverted index adds up for
all references at once. The measure is symmetric and idempotent, and has no window.

Read `scheme.py` for what a phrase is, then `index.py`, and then `references.py` for the costs.
"""
