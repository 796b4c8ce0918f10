"""Near-duplicates: which records to drop, and for which kept one.

`greedy.py` decides for a whole collection, and `arrivals.py` for records as they arrive. Both ask
`pairs.py` for near pairs, from which `forms.py` removes those that only share their boilerplate.
"""
