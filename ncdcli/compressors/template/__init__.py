"""`template`: a two-part code for log lines, of which only the first part counts.

A line is a *template*, which is its fixed words, and the *values* that fill it. Lines of one
template are at distance 0, and others are as far apart as their templates are under `phrase`.

1. `headers.py` finds the fields, such as the time and the host, that come before every message.
2. `shapes.py` drops those, and masks what looks like a value. That leaves the line's *shape*.
3. `miner.py` finds the values that look like words, such as names, from how shapes differ.
4. `templates.py` joins these steps.

`cluster`, `uniq` and `index` sort lines into *kinds*, which takes more:

5. `blanks.py` overwrites what a client wrote, such as a browser's name, before the first step.
6. `signals.py` finds the values that do count, such as a level. Both use `vocabulary.py`, and
   `readings.py` runs them on many lines.
7. `traces.py` finds the stack traces.
8. `line_kinds.py` joins all of these, and `wording.py` writes a kind for people to read.
"""
