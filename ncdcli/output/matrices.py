"""A matrix of distances in each of its formats."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from ncdcli.arrays import Array
from ncdcli.output import names
from ncdcli.output.rows import RowWriter, encoded, escaped

_THOUSAND = np.frombuffer(b"".join(b"%03d" % number for number in range(1000)), "V3")
_CELL = np.dtype([("tab", "u1"), ("unit", "u1"), ("point", "u1"), ("high", "V3"), ("low", "V3")])


def decimals(values: Array, separator: bytes = b"\t") -> bytes:
    """`separator + "%.6f"` for each value, many times faster than formatting them one by one."""
    if values.min() < 0 or values.max() >= 9:
        return b"".join([separator + b"%.6f" % value for value in values.tolist()])
    scaled = values * 1e6
    whole = np.rint(scaled).astype(np.int32)
    for at in np.flatnonzero(np.abs(scaled - whole) > 0.499999):  # the product may have rounded
        whole[at] = int(f"{values[at]:.6f}".replace(".", ""))
    cells = np.empty(len(values), _CELL)
    cells["tab"], cells["unit"], cells["point"] = ord(separator), whole // 1_000_000 + 48, ord(".")
    cells["high"], cells["low"] = _THOUSAND[whole // 1000 % 1000], _THOUSAND[whole % 1000]
    return cells.tobytes()


@dataclass
class Matrix:
    values: Array
    rows: Sequence[str]
    columns: Sequence[str]
    symmetric: bool
    compressor: str

    def write(self, stream: BinaryIO, format: str, header: bool) -> None:
        if format == "pairs":
            self._write_pairs(stream, header)
        else:
            getattr(self, f"_write_{format}")(stream)

    def _write_tsv(self, stream: BinaryIO) -> None:
        RowWriter(stream, ["id", *self.columns], header=True)
        for name, row in zip(self.rows, self.values, strict=True):
            stream.write(encoded(escaped(name, stream.isatty())) + decimals(row) + b"\n")

    def _write_phylip(self, stream: BinaryIO) -> None:
        stream.write(b"%d\n" % len(self.rows))
        for name, row in zip(names.for_phylip(self.rows), self.values, strict=True):
            stream.write(encoded(name.ljust(10)) + decimals(row, b" ") + b"\n")

    def _write_npy(self, stream: BinaryIO) -> None:
        # np.save would want to seek, and would not say why a write failed.
        np.lib.format.write_array_header_1_0(
            stream, np.lib.format.header_data_from_array_1_0(self.values)
        )
        stream.write(self.values.data)

    def _write_json(self, stream: BinaryIO) -> None:
        writer = RowWriter(stream, ["id", "distances", "compressor"], "json")
        keys = names.distinct(self.columns)
        for name, row in zip(self.rows, self.values, strict=True):
            cells = dict(zip(keys, map(float, decimals(row).split()), strict=True))
            writer.write_columns([[name], [cells], [self.compressor]])

    def _write_pairs(self, stream: BinaryIO, header: bool) -> None:
        """A symmetric matrix gives each pair once."""
        RowWriter(stream, ["id", "other", "distance"], header=header)
        others = [
            encoded(f"\t{escaped(name, stream.isatty())}\t")
            for name in names.distinct(self.columns)
        ]
        for at, (name, row) in enumerate(zip(names.distinct(self.rows), self.values, strict=True)):
            first, own = (at + 1) * self.symmetric, encoded(escaped(name, stream.isatty()))
            if first < len(others):
                cells = map(bytes.__add__, others[first:], decimals(row[first:]).split())
                stream.write(own + (b"\n" + own).join(cells) + b"\n")
