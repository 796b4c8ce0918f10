"""`code`: `phrase` over the tokens of source code, and a little over its names and its data.

Comments, layout and the order of functions do not count.
"""
