"""How a kernel's arguments are described, and how they reach its machine code.

A *signature* is a string with a word for each argument, as in `int64[::1] float64`. A tuple is
`module:Class/length`, followed by the words of its members.

The arguments travel as a buffer of 8-byte *slots*: a number's value, or the address of an array's
Python object, from which the kernel reads its data, shape and strides.
"""

import struct
from collections.abc import Iterable
from typing import Any

import numpy as np

NONE = "None"
_SLOT_CODES = {"b": "Q", "u": "Q", "i": "q", "f": "d"}  # by numpy's kind of number


def flatten(values: Iterable[Any], kinds: list[Any], slots: list[Any]) -> None:
    """Append what decides the signature to `kinds`. This runs on every call, so it is minimal."""
    for value in values:
        if isinstance(value, np.ndarray):
            kinds.append((value.dtype, value.ndim, value.flags.c_contiguous))
            slots.append(id(value))
        elif isinstance(value, tuple):
            kinds.append((type(value), len(value)))
            flatten(value, kinds, slots)
        else:
            kinds.append(type(value))
            slots.append(int(value) if type(value) is np.bool_ else value or 0)


def _word(kind: Any) -> str:
    match kind:
        case (dtype, dimensions, is_contiguous):
            axes = [":"] * (dimensions - 1) + ["::1" if is_contiguous else ":"]
            return f"{dtype}[{','.join(axes)}]"
        case (tuple_type, length):
            return f"{tuple_type.__module__}:{tuple_type.__qualname__}/{length}"
    if kind is type(None):
        return NONE
    if np.dtype(kind).kind not in _SLOT_CODES:
        raise TypeError(f"a kernel cannot take a {kind.__name__}")
    return np.dtype(kind).name


def signature_of(kinds: Iterable[Any]) -> str:
    return " ".join(map(_word, kinds))


def slots_of(signature: str) -> struct.Struct:
    def code(word: str) -> str:
        return "Q" if "[" in word or word == NONE else _SLOT_CODES[np.dtype(word).kind]

    return struct.Struct("".join(code(word) for word in signature.split() if "/" not in word))
