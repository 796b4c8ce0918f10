"""The bytes of a model file: a checked header, a JSON description, and arrays.

`docs/model-format.md` is the specification. Nothing in a file is ever run as code.
"""

import json
import mmap
import os
import struct
import zlib
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

from ncdcli.arrays import Array
from ncdcli.errors import DataError

VERSION = 1
_MAGIC = b"\x89NCD\r\n\x1a\n"  # as in PNG, so that a transfer in text mode shows
_HEADER = struct.Struct("<8sIIQQ")  # magic, version, CRC-32 of the body, its length, the JSON's
_ALIGNMENT = 64
_MAPPED_BYTES = 16 << 20  # a smaller file is read as fast as it is mapped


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
        checksum = zlib.crc32(piece, checksum)
    stream.write(_HEADER.pack(_MAGIC, VERSION, checksum, sum(map(len, pieces)), len(text)))
    stream.writelines(pieces)


def _contents(path: str) -> tuple[memoryview, int]:
    """The checked bytes of a file, and the length of its description."""
    with open(path, "rb") as stream:
        head = stream.read(_HEADER.size)
        if not head or head[: len(_MAGIC)] != _MAGIC[: len(head)]:
            raise DataError(f"{path}: not an ncd model; make one with 'ncd train', or use --train")
        if len(head) < _HEADER.size:
            raise DataError(f"{path}: the model is cut short; copy or train it again")
        _, version, checksum, length, text_length = _HEADER.unpack(head)
        if version > VERSION:
            raise DataError(f"{path}: model format {version} is newer than this ncd; upgrade ncd")
        # Writable pages, private to us: numba would compile every kernel again for read-only ones.
        if os.fstat(stream.fileno()).st_size > _MAPPED_BYTES:
            data = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY))
        else:
            data = memoryview(bytearray().join([head, stream.read()]))
    body = data[_HEADER.size :]
    if len(body) < length:
        raise DataError(f"{path}: the model is cut short; copy or train it again")
    if version < 1 or len(body) > length or zlib.crc32(body) != checksum:
        raise DataError(f"{path}: the model is damaged; copy or train it again")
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
