"""`template`: a two-part code for log lines, of which only the first part counts.

A line is a *template*, which is its fixed words, and the *values* that fill it. Lines of one
template are at distance 0, and others are as far apart as their templates are under `phrase`.

1. `headers.py` finds the fields, such as the time and the host, that come before every message.
2. `shapes.py` drops those, and masks what looks like a value. That leaves the line's *shape*.
3. `miner.py` finds the values that look like words, such as names, from how shapes differ.
4. `templates.py` joins these steps, and `wording.py` writes a template for people to read.
"""
