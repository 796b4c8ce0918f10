"""Containers that stand for the text in them: mail, PDF, Word files and notebooks.

`detection` says which kind a file is, and `unpacking` hands it to that kind's module on the
workers. Those modules load their libraries, so each is imported only when a file needs it.
"""


class Unreadable(Exception):
    """A container cannot be read. The message says why, and what to try."""
