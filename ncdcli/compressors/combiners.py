"""Combiners: how two items become the one string xy that is compressed."""

from itertools import chain, zip_longest
from typing import NamedTuple

from ncdcli.core.errors import UsageError

COMBINERS = ("space", "concat", "interleave", "shuffle")
_SEPARATORS = {"space": b" ", "concat": b""}
_DEFAULT_BLOCK = 8192  # gzip's window then holds a block of y and both blocks of x that it overlaps


class Combiner(NamedTuple):
    name: str
    block: int = 0  # bytes; 0 for the combiners that keep both items whole

    @classmethod
    def parse(cls, spec: str) -> "Combiner":
        """Read `NAME[:BLOCK]`, where a block is bytes, or a number with K or M."""
        name, colon, size = spec.partition(":")
        if name not in COMBINERS:
            raise UsageError(f"unknown combiner {name!r}; choose from {', '.join(COMBINERS)}")
        if not colon:
            return cls(name, 0 if name in _SEPARATORS else _DEFAULT_BLOCK)
        if name in _SEPARATORS:
            raise UsageError(f"{name} has no block size; use --combiner {name}")
        unit = {"K": 1 << 10, "M": 1 << 20}.get(size[-1:].upper(), 1)
        digits = size[:-1] if unit > 1 else size
        if not digits.isdecimal() or int(digits) == 0:
            raise UsageError(
                f"{spec}: give the block size in bytes, as in {name}:4096 or {name}:4K"
            )
        return cls(name, int(digits) * unit)

    @property
    def separator(self) -> bytes:
        return _SEPARATORS.get(self.name, b"")

    @property
    def spec(self) -> str:
        """What `parse` reads."""
        return f"{self.name}:{self.block}" if self.block else self.name

    def _blocks(self, data: bytes) -> list[bytes]:
        return [data[start : start + self.block] for start in range(0, len(data), self.block)]

    def parts(self, x: bytes, y: bytes) -> list[bytes]:
        """The pieces of xy, in order."""
        if not self.block:
            return [x, self.separator, y]
        xs, ys = self._blocks(x), self._blocks(y)
        if self.name == "interleave" or len(xs) < 2:
            return list(chain.from_iterable(zip_longest(xs, ys, fillvalue=b"")))
        from ncdcli.compressors.shuffle import partners

        groups = [[block] for block in xs]
        for block, partner in zip(ys, partners(x, y, self.block), strict=True):
            groups[partner].append(block)
        return list(chain.from_iterable(groups))
