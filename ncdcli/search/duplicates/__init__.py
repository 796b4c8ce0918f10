"""Near-duplicates: which records to drop, and for which kept one.

`arrivals.py` decides for one record after another, in a file or a stream. It has each record
prepared (`preparation.py`, `signatures.py`) and looked up in a `memory.py`, which judges a pair by
its words (`wording.py`) and its distance (`measure.py`).

A named compressor must meet every pair, as `greedy.py` has it. `kinds_of_line.py` is for logs.
"""
