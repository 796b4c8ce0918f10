"""Near-duplicates: which records to drop, and which kept record each one repeats.

`arrivals.py` decides for one record after another, in a file or a stream. Each record is prepared
(`preparation.py`, `signatures.py`) and looked up among the earlier ones (`memory.py`). A candidate
pair is judged by its words (`wording.py`) and its distance (`measure.py`).

With a named compressor, `greedy.py` compares every pair instead. `kinds_of_line.py` is for logs.
"""
