"""A matrix of distances in each of its formats."""

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.core.destination import destination
from ncdcli.jobs.matrix import Matrix
from ncdcli.writers import names
from ncdcli.writers.csv_text import defused, fields
from ncdcli.writers.output import Output
from ncdcli.writers.rows import encoded, escaped

_THREE_DIGITS = np.frombuffer(b"".join(b"%03d" % number for number in range(1000)), "V3")
_CELL = np.dtype([("gap", "u1"), ("unit", "u1"), ("point", "u1"), ("high", "V3"), ("low", "V3")])
_PHYLIP_NAME_WIDTH = 10
_CELLS_AT_ONCE = 1 << 20  # as Python's floats, which take about 30 MB


def decimals(values: Array, separator: bytes = b"\t") -> bytes:
    """`separator + "%.6f"` for each value, many times faster than formatting them one by one."""
    if values.min() < 0 or values.max() >= 9:
        return b"".join([separator + b"%.6f" % value for value in values.tolist()])
    scaled = values * 1e6
    millionths = np.rint(scaled).astype(np.int32)
    near_ties = np.abs(scaled - millionths) > 0.499999  # where the product may have rounded
    for at in np.flatnonzero(near_ties):
        millionths[at] = int(f"{values[at]:.6f}".replace(".", ""))
    cells = np.empty(len(values), _CELL)
    cells["gap"] = ord(separator)
    cells["unit"] = ord("0") + millionths // 1_000_000
    cells["point"] = ord(".")
    cells["high"] = _THREE_DIGITS[millionths // 1000 % 1000]
    cells["low"] = _THREE_DIGITS[millionths % 1000]
    return cells.tobytes()


def _cell(output: Output, name: str) -> bytes:
    if output.format == "csv":
        return encoded(fields(defused([name]), output.stream.isatty())[0])
    return encoded(escaped(name, output.stream.isatty()))


def _phylip_names(matrix: Matrix, format: str) -> list[str]:
    relaxed = names.for_phylip(matrix.row_ids)
    return relaxed if format == "phylip" else names.of_width(relaxed, _PHYLIP_NAME_WIDTH)


def write_names(path: str, format: str, matrix: Matrix, matrix_format: str) -> None:
    with destination(path) as stream:
        columns = [_phylip_names(matrix, matrix_format), matrix.row_ids]
        Output(stream, format).write_columns(["name", "id"], columns)


def _write_json(output: Output, matrix: Matrix) -> None:
    keys = names.distinct(matrix.column_ids)
    for name, row in zip(matrix.row_ids, matrix.values, strict=True):
        cells = dict(zip(keys, map(float, decimals(row).split()), strict=True))
        own = {"id": name, "distances": cells, "compressor": matrix.compressor}
        output.write_rows(list(own), [own])


def _write_as_numbers(output: Output, matrix: Matrix) -> None:
    step = max(_CELLS_AT_ONCE // len(matrix.column_ids), 1)
    batches = (
        [matrix.row_ids[at : at + step], *matrix.values[at : at + step].T.tolist()]
        for at in range(0, len(matrix.row_ids), step)
    )
    output.write_batches(["id", *matrix.column_ids], batches)


def _write_pairs(output: Output, matrix: Matrix) -> None:
    """A symmetric matrix gives each pair once."""
    output.write_header(["id", "other", "distance"])
    others = [b"\t" + _cell(output, name) + b"\t" for name in names.distinct(matrix.column_ids)]
    for at, name in enumerate(names.distinct(matrix.row_ids)):
        first = at + 1 if matrix.is_symmetric else 0
        if first < len(others):
            own = _cell(output, name)
            rests = map(bytes.__add__, others[first:], decimals(matrix.values[at, first:]).split())
            output.stream.write(own + (b"\n" + own).join(rests) + b"\n")


def write_matrix(output: Output, matrix: Matrix) -> None:
    stream = output.stream
    match output.format:
        case "tsv" | "csv":
            separator = b"," if output.format == "csv" else b"\t"
            output._replace(header=True).write_header(["id", *matrix.column_ids])
            for name, row in zip(matrix.row_ids, matrix.values, strict=True):
                stream.write(_cell(output, name) + decimals(row, separator) + b"\n")
        case "json":
            _write_json(output, matrix)
        case "pairs":
            _write_pairs(output, matrix)
        case "phylip" | "phylip-strict":
            stream.write(b"%d\n" % len(matrix.row_ids))
            for name, row in zip(_phylip_names(matrix, output.format), matrix.values, strict=True):
                stream.write(encoded(name.ljust(_PHYLIP_NAME_WIDTH)) + decimals(row, b" ") + b"\n")
        case "npy":  # np.save would want to seek, and would not say why a write failed
            header = np.lib.format.header_data_from_array_1_0(matrix.values)
            np.lib.format.write_array_header_1_0(stream, header)
            stream.write(matrix.values.data)
        case "table":
            from ncdcli.writers.matrix_table import write_matrix_table

            write_matrix_table(stream, matrix)
        case _:
            _write_as_numbers(output, matrix)
