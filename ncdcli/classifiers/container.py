"""The bytes of a model file: a checked header, a JSON description, and arrays.

`docs/model-format.md` is the specification. Nothing in a file is ever run as code.
"""

import json
import struct
from collections.abc import Sequence
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
from isal import isal_zlib

from ncdcli import limits
from ncdcli.arrays import Array
from ncdcli.errors import DataError
from ncdcli.records import MODEL_MAGIC, streams

VERSION = 2
_HEADER = struct.Struct("<8sIIQQ")  # magic, version, CRC-32 of the body, its length, the JSON's
_ALIGNMENT = 64


def _padding(offset: int) -> bytes:
    return bytes(-offset % _ALIGNMENT)


def _packed(array: Array) -> bytes:
    """Each value's first byte, then each one's second, and so on: like bytes compress together."""
    import zstandard

    planes = array.reshape(-1, 1).view(np.uint8).T
    return zstandard.compress(planes.tobytes(), 19)


def _unpacked(data: memoryview, dtype: np.dtype[Any]) -> Array:
    import zstandard

    planes = np.frombuffer(zstandard.decompress(data), np.uint8).reshape(dtype.itemsize, -1)
    return np.stack(list(planes), axis=1).view(dtype)


def write(
    stream: BinaryIO, description: dict[str, Any], arrays: Sequence[Array], pack: bool
) -> None:
    """`pack` compresses the arrays, which makes a file smaller and slower to open."""
    pieces: list[Any] = []
    table, offset = [], 0
    for array in map(np.ascontiguousarray, arrays):
        data = _packed(array) if pack else array.reshape(-1).view(np.uint8).data
        table.append([array.dtype.str, array.shape, offset, len(data)])
        pieces += [data, _padding(len(data))]
        offset += len(data) + len(pieces[-1])
    text = json.dumps(
        description | {"packed": pack, "arrays": table}, separators=(",", ":")
    ).encode()
    pieces[:0] = [text, _padding(_HEADER.size + len(text))]
    checksum = 0
    for piece in pieces:
        checksum = isal_zlib.crc32(piece, checksum)
    stream.write(_HEADER.pack(MODEL_MAGIC, VERSION, checksum, sum(map(len, pieces)), len(text)))
    stream.writelines(pieces)


def _contents(path: str) -> tuple[memoryview, int]:
    """The checked bytes of a file, and the length of its description.

    They are a copy, never a map of the file, which someone may overwrite while we use it.
    """
    name, chunks = streams.name_of(path), streams.chunks(path)
    head = next(chunks, b"")
    if not head or head[: len(MODEL_MAGIC)] != MODEL_MAGIC[: len(head)]:
        raise DataError(f"{name}: not an ncd model; make one with 'ncd train', or use --train")
    cut_short = DataError(f"{name}: the model is cut short; copy or train it again")
    damaged = DataError(f"{name}: the model is damaged; copy or train it again")
    while len(head) < _HEADER.size:
        if not (more := next(chunks, b"")):
            raise cut_short
        head += more
    _, version, checksum, length, text_length = _HEADER.unpack_from(head)
    if version > VERSION:
        raise DataError(f"{name}: model format {version} is newer than this ncd; upgrade ncd")
    limits.check_memory(length, f"{name}: the model", "if it is not that large, it is damaged")
    data, filled = np.empty(_HEADER.size + length, np.uint8).data, 0
    for chunk in chain([head], chunks):
        if filled + len(chunk) > len(data):
            raise damaged
        data[filled : filled + len(chunk)] = chunk
        filled += len(chunk)
    if filled < len(data):
        raise cut_short
    if version < 1 or isal_zlib.crc32(data[_HEADER.size :]) != checksum:
        raise damaged
    return data, text_length


def read(path: str) -> tuple[dict[str, Any], list[Array]]:
    data, text_length = _contents(path)
    end = _HEADER.size + text_length
    description, start = json.loads(data[_HEADER.size : end].tobytes()), end + len(_padding(end))
    arrays = []
    for kind, shape, offset, length in description["arrays"]:
        piece, dtype = data[start + offset :][:length], np.dtype(kind)
        array = _unpacked(piece, dtype) if description["packed"] else np.frombuffer(piece, dtype)
        arrays.append(array.reshape(shape))
    return description, arrays
