"""A matrix of distances in each of its formats."""

from collections.abc import Callable

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.core.destination import destination
from ncdcli.jobs.matrix import Matrix
from ncdcli.writers import names
from ncdcli.writers.rows import Output, RowWriter, encoded, escaped, write_columns

_THREE_DIGITS = np.frombuffer(b"".join(b"%03d" % number for number in range(1000)), "V3")
_CELL = np.dtype([("gap", "u1"), ("unit", "u1"), ("point", "u1"), ("high", "V3"), ("low", "V3")])
_PHYLIP_NAME_WIDTH = 10


def decimals(values: Array, separator: bytes = b"\t") -> bytes:
    """`separator + "%.6f"` for each value, many times faster than formatting them one by one."""
    if values.min() < 0 or values.max() >= 9:
        return b"".join([separator + b"%.6f" % value for value in values.tolist()])
    scaled = values * 1e6
    millionths = np.rint(scaled).astype(np.int32)
    for at in np.flatnonzero(
        np.abs(scaled - millionths) > 0.499999
    ):  # the product may have rounded
        millionths[at] = int(f"{values[at]:.6f}".replace(".", ""))
    cells = np.empty(len(values), _CELL)
    cells["gap"] = ord(separator)
    cells["unit"] = ord("0") + millionths // 1_000_000
    cells["point"] = ord(".")
    cells["high"] = _THREE_DIGITS[millionths // 1000 % 1000]
    cells["low"] = _THREE_DIGITS[millionths % 1000]
    return cells.tobytes()


def _cell(output: Output, name: str) -> bytes:
    return encoded(escaped(name, output.stream.isatty()))


def _write_tsv(output: Output, matrix: Matrix) -> None:
    RowWriter(output._replace(header=True), ["id", *matrix.column_ids])
    for name, row in zip(matrix.row_ids, matrix.values, strict=True):
        output.stream.write(_cell(output, name) + decimals(row) + b"\n")


def _phylip_names(matrix: Matrix, format: str) -> list[str]:
    relaxed = names.for_phylip(matrix.row_ids)
    return relaxed if format == "phylip" else names.of_width(relaxed, _PHYLIP_NAME_WIDTH)


def write_names(path: str, matrix: Matrix, format: str) -> None:
    with destination(path) as stream:
        write_columns(
            Output(stream), ["name", "id"], [_phylip_names(matrix, format), matrix.row_ids]
        )


def _write_phylip(output: Output, matrix: Matrix) -> None:
    output.stream.write(b"%d\n" % len(matrix.row_ids))
    for name, row in zip(_phylip_names(matrix, output.format), matrix.values, strict=True):
        output.stream.write(encoded(name.ljust(_PHYLIP_NAME_WIDTH)) + decimals(row, b" ") + b"\n")


def _write_npy(output: Output, matrix: Matrix) -> None:
    # np.save would want to seek, and would not say why a write failed.
    header = np.lib.format.header_data_from_array_1_0(matrix.values)
    np.lib.format.write_array_header_1_0(output.stream, header)
    output.stream.write(matrix.values.data)


def _write_json(output: Output, matrix: Matrix) -> None:
    writer = RowWriter(output, ["id", "distances", "compressor"])
    keys = names.distinct(matrix.column_ids)
    for name, row in zip(matrix.row_ids, matrix.values, strict=True):
        cells = dict(zip(keys, map(float, decimals(row).split()), strict=True))
        writer.write_columns([[name], [cells], [matrix.compressor]])


def _write_pairs(output: Output, matrix: Matrix) -> None:
    """A symmetric matrix gives each pair once."""
    RowWriter(output, ["id", "other", "distance"])
    others = [b"\t" + _cell(output, name) + b"\t" for name in names.distinct(matrix.column_ids)]
    for at, name in enumerate(names.distinct(matrix.row_ids)):
        first = at + 1 if matrix.is_symmetric else 0
        if first < len(others):
            own = _cell(output, name)
            rests = map(bytes.__add__, others[first:], decimals(matrix.values[at, first:]).split())
            output.stream.write(own + (b"\n" + own).join(rests) + b"\n")


def _write_table(output: Output, matrix: Matrix) -> None:
    from ncdcli.writers.matrix_table import write_matrix_table

    write_matrix_table(output.stream, matrix)


_WRITERS: dict[str, Callable[[Output, Matrix], None]] = {
    "tsv": _write_tsv,
    "json": _write_json,
    "pairs": _write_pairs,
    "phylip": _write_phylip,
    "phylip-strict": _write_phylip,
    "npy": _write_npy,
    "table": _write_table,
}


def write_matrix(output: Output, matrix: Matrix) -> None:
    _WRITERS[output.format](output, matrix)
