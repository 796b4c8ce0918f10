"""Which files are source code, by their names."""

from collections.abc import Sequence

from ncdcli.core.items import Item, Part, parts_of, suffix_of

# Languages that have no rules in `compressors/code/languages.py` are compared as text.
_CODE = """c h cc cpp cxx hpp hh cs java kt scala swift go rs py ipy rb php pl pm lua js jsx mjs ts
    tsx m r jl hs ml sql sh bash dart pas f90 v vhd"""
CODE_SUFFIXES = frozenset(_CODE.split())


def is_code(name: str) -> bool:
    return suffix_of(name) in CODE_SUFFIXES


def _source_files(item: Item) -> list[Part]:
    return [part for part in parts_of(item) if part.suffix in CODE_SUFFIXES]


def code_parts(item: Item) -> Sequence[Part]:
    """The files of source code in an item, or all of its files if it has none."""
    return _source_files(item) or parts_of(item)


def count_code(items: Sequence[Item]) -> int:
    """Count the items that are source files, or folders that contain some."""
    return sum(bool(_source_files(item)) for item in items)


def are_code(items: Sequence[Item]) -> bool:
    """Whether at least two of the items, or the only one, are source code.

    Two source files among other items are thus compared as code, but a single stray one is not.
    """
    return count_code(items) >= min(len(items), 2)
