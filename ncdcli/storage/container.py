"""The bytes of a file: a checked header, a description in JSON, and the arrays that it refers to.

Nothing in a file is ever run as code.
"""

import json
import math
import struct
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from isal import isal_zlib

from ncdcli.core import limits
from ncdcli.core.arrays import Array
from ncdcli.core.errors import DataError
from ncdcli.core.stored import Fields, InvalidField
from ncdcli.readers import MODEL_MAGIC, streams

VERSION = 2
_HEADER = struct.Struct("<8sIIQQ")  # magic, version, CRC-32 of the body, its length, the JSON's
_ALIGNMENT = 64  # a cache line, and a multiple of every type's size
_TYPES = ("|b1", "|u1", "<u2", "<u4", "<u8", "<i4", "<i8", "<f4", "<f8")
_PACKING_LEVEL = 19  # a file is packed once, and opened often


class Contents(NamedTuple):
    version: int
    description: Fields  # with each array in its place


def _padding(offset: int) -> bytes:
    return bytes(-offset % _ALIGNMENT)


def _packed(array: Array) -> bytes:
    """Each value's first byte, then each one's second, and so on: like bytes compress together."""
    import zstandard

    planes = array.reshape(-1, 1).view(np.uint8).T
    return zstandard.compress(planes.tobytes(), _PACKING_LEVEL)


def _unpacked(data: memoryview, dtype: np.dtype[Any], nbytes: int) -> Array:
    import zstandard

    try:
        if zstandard.frame_content_size(data) != nbytes:
            raise InvalidField("arrays")
        planes = np.frombuffer(zstandard.decompress(data), np.uint8).reshape(dtype.itemsize, -1)
    except zstandard.ZstdError:
        raise InvalidField("arrays") from None
    return np.stack(list(planes), axis=1).view(dtype)


def write(stream: BinaryIO, description: Fields, *, packed: bool = False) -> None:
    """`packed` compresses the arrays, which makes a file smaller and slower to open."""
    table: list[Any] = []
    pieces: list[Any] = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        array = np.ascontiguousarray(value)
        data = _packed(array) if packed else array.reshape(-1).view(np.uint8).data
        table.append([array.dtype.str, array.shape, sum(map(len, pieces)), len(data)])
        pieces.extend([data, _padding(len(data))])
        return {"type": "array", "index": len(table) - 1}

    # The table comes last, so it is full by the time that it is written.
    whole = description | {"packed": packed, "arrays": table}
    text = json.dumps(whole, separators=(",", ":"), default=set_aside).encode()
    body = [text, _padding(_HEADER.size + len(text)), *pieces]
    checksum = 0
    for piece in body:
        checksum = isal_zlib.crc32(piece, checksum)
    stream.write(_HEADER.pack(MODEL_MAGIC, VERSION, checksum, sum(map(len, body)), len(text)))
    stream.writelines(body)


def _checked_bytes(path: str) -> memoryview:
    """They are a copy, never a map of the file, which someone may overwrite while we use it."""
    name = streams.name_of(path)
    chunks = streams.chunks(path)
    head = next(chunks, b"")
    if not head or head[: len(MODEL_MAGIC)] != MODEL_MAGIC[: len(head)]:
        raise DataError(f"{name}: not an ncd model; make one with 'ncd train', or use --train")
    cut_short = DataError(f"{name}: the model is cut short; copy or train it again")
    damaged = DataError(f"{name}: the model is damaged; copy or train it again")
    while len(head) < _HEADER.size:
        if not (more := next(chunks, b"")):
            raise cut_short
        head += more
    _, version, checksum, length, _ = _HEADER.unpack_from(head)
    if version > VERSION:
        raise DataError(f"{name}: model format {version} is newer than this ncd; upgrade ncd")
    limits.check_memory(length, f"{name}: the model", "if it is not that large, it is damaged")
    data = np.empty(_HEADER.size + length, np.uint8).data
    filled = 0
    for chunk in chain([head], chunks):
        if filled + len(chunk) > len(data):
            raise damaged
        data[filled : filled + len(chunk)] = chunk
        filled += len(chunk)
    if filled < len(data):
        raise cut_short
    if version < 1 or isal_zlib.crc32(data[_HEADER.size :]) != checksum:
        raise damaged
    return data


def _arrays(table: list[Any], data: memoryview, packed: bool) -> list[Array]:
    arrays = []
    unpacked_bytes = 0
    for type_name, shape, offset, length in table:
        if type_name not in _TYPES or offset % _ALIGNMENT or min(offset, length, *shape) < 0:
            raise InvalidField("arrays")
        piece = data[offset : offset + length]
        dtype = np.dtype(type_name)
        nbytes = math.prod(map(int, shape)) * dtype.itemsize
        unpacked_bytes += nbytes
        if unpacked_bytes > limits.room():
            raise InvalidField("arrays")
        flat = _unpacked(piece, dtype, nbytes) if packed else np.frombuffer(piece, dtype)
        arrays.append(flat.reshape(shape))
    return arrays


def _with_arrays(value: Any, arrays: list[Array]) -> Any:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [_with_arrays(part, arrays) for part in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") == "array":
        return arrays[value["index"]]
    return {name: _with_arrays(part, arrays) for name, part in value.items()}


def read(path: str) -> Contents:
    data = _checked_bytes(path)
    _, version, _, _, text_length = _HEADER.unpack_from(data)
    text_end = _HEADER.size + text_length
    try:
        description = json.loads(data[_HEADER.size : text_end].tobytes())
        rest = data[text_end + len(_padding(text_end)) :]
        arrays = _arrays(description["arrays"], rest, description["packed"])
        return Contents(version, _with_arrays(description, arrays))
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        raise InvalidField("description") from None
