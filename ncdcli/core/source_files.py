"""Which files are source code, by their names."""

from collections.abc import Sequence

from ncdcli.core.items import Folder, Item, Part

_CODE = """c h cc cpp cxx hpp hh cs java kt scala swift go rs py ipy rb php pl pm lua js jsx mjs ts
    tsx m r jl hs ml sql sh bash dart pas f90 v vhd"""
_CODE_SUFFIXES = tuple(f".{suffix}" for suffix in _CODE.split())


def is_code(name: str) -> bool:
    return name.lower().endswith(_CODE_SUFFIXES)


def code_parts(folder: Folder) -> Sequence[Part]:
    """Its source code, or all that it has if it has none."""
    return [part for part in folder.parts if is_code(part.name)] or folder.parts


def are_code(names: Sequence[str], items: Sequence[Item]) -> bool:
    """Whether most of some files are source code by their names, or are folders that have some."""
    flags = [
        any(is_code(part.name) for part in item.parts)
        if isinstance(item, Folder)
        else is_code(name)
        for name, item in zip(names, items, strict=True)
    ]
    return 2 * sum(flags) > len(flags)
