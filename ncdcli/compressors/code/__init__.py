"""`code`: `phrase` over the tokens of source code, so that names, comments and layout do not count.

Phrases are short runs of tokens, and do not span functions, so their order does not count either.
"""
