"""The file layout: a header with a checksum, a JSON description, and the arrays it refers to.

Nothing in a file is ever run as code.
"""

import json
import math
import struct
from functools import partial
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from isal import isal_zlib

from ncdcli import __version__
from ncdcli.core import limits
from ncdcli.core.arrays import Array
from ncdcli.core.errors import DataError
from ncdcli.core.jit import kernel, u64
from ncdcli.core.stored import Fields, InvalidField
from ncdcli.parallel.workers import Workers
from ncdcli.readers import INDEX_MAGIC, MODEL_MAGIC, streams

_HEADER = struct.Struct("<8sIIQQ")  # magic, version, CRC-32 of the body, its length, the JSON's
_ALIGNMENT = 64  # a cache line, and a multiple of every type's size
_PIECE_BYTES = 1 << 22  # packed at a time, so that no large array is copied
_STRIP = 2048  # values unpacked at a time, which stay in the cache
_TYPES = ("|b1", "|u1", "<u2", "<u4", "<u8", "<i4", "<i8", "<f4", "<f8")
_ONE_WORKER = Workers(1)
QUICK, THOROUGH = 1, 19  # zstd levels: for files that users save, and for those that we ship


class FileKind(NamedTuple):
    name: str
    magic: bytes
    version: int  # of the format that is written
    command: str  # the command that makes such a file


MODEL = FileKind("model", MODEL_MAGIC, 3, "ncd train")
INDEX = FileKind("index", INDEX_MAGIC, 2, "ncd index")


class Contents(NamedTuple):
    version: int
    description: Fields  # with array references replaced by the arrays


def _padding(offset: int) -> bytes:
    return bytes(-offset % _ALIGNMENT)


def _packed(array: Array, level: int) -> list[bytes]:
    """Compress by byte plane (all first bytes, then all second bytes...), which packs better."""
    import zstandard

    stream = zstandard.ZstdCompressor(level).compressobj(size=array.nbytes)
    pieces = []
    for plane in array.reshape(-1, 1).view(np.uint8).T:
        for start in range(0, len(plane), _PIECE_BYTES):
            pieces.append(stream.compress(plane[start : start + _PIECE_BYTES].tobytes()))
    return [*pieces, stream.flush()]


@kernel
def _interleave(planes: Array, out: Array) -> None:
    """Merge uint8 planes (width, count) into `out`: zeroed unsigned integers of that width."""
    width, count = planes.shape
    for start in range(0, count, _STRIP):
        strip = out[start : start + _STRIP]
        for byte in range(width):
            plane, shift = planes[byte, start : start + _STRIP], u64(8 * byte)
            for at in range(len(strip)):
                strip[u64(at)] |= u64(plane[u64(at)]) << shift


def _unpacked(data: memoryview, dtype: np.dtype[Any], nbytes: int) -> Array:
    import zstandard

    try:
        if zstandard.frame_content_size(data) != nbytes:
            raise InvalidField("arrays")
        planes = np.frombuffer(zstandard.decompress(data), np.uint8).reshape(dtype.itemsize, -1)
    except zstandard.ZstdError:
        raise InvalidField("arrays") from None
    values = np.zeros(planes.shape[1], f"u{dtype.itemsize}")
    _interleave(planes, values)
    return values.view(dtype)


def write(stream: BinaryIO, kind: FileKind, description: Fields, level: int = QUICK) -> None:
    table: list[Any] = []
    pieces: list[Any] = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        array = np.ascontiguousarray(value)
        data = _packed(array, level)
        length = sum(map(len, data))
        table.append([array.dtype.str, array.shape, sum(map(len, pieces)), length])
        pieces.extend([*data, _padding(length)])
        return {"type": "array", "index": len(table) - 1}

    # `set_aside` fills the table during encoding, so the table must be the last key.
    whole = {"written_by": f"ncd {__version__}"} | description | {"packed": True, "arrays": table}
    text = json.dumps(whole, separators=(",", ":"), default=set_aside).encode()
    body = [text, _padding(_HEADER.size + len(text)), *pieces]
    checksum = 0
    for piece in body:
        checksum = isal_zlib.crc32(piece, checksum)
    stream.write(_HEADER.pack(kind.magic, kind.version, checksum, sum(map(len, body)), len(text)))
    stream.writelines(body)


def damaged(kind: FileKind, path: str, field: InvalidField) -> DataError:
    return DataError(
        f"{streams.name_of(path)}: the {kind.name} is damaged, or needs a newer ncd "
        f"(its {field} is not valid); copy or make it again"
    )


def _checked_bytes(kind: FileKind, path: str) -> memoryview:
    """Read and verify a file. It is copied, not mapped, as it may be overwritten while in use."""
    name = streams.name_of(path)
    chunks = streams.chunks(path)
    head = next(chunks, b"")
    if not head or head[: len(kind.magic)] != kind.magic[: len(head)]:
        raise DataError(f"{name}: not an ncd {kind.name}; make one with '{kind.command}'")
    cut_short = DataError(f"{name}: the {kind.name} is cut short; copy or make it again")
    damaged = DataError(f"{name}: the {kind.name} is damaged; copy or make it again")
    while len(head) < _HEADER.size:
        if not (more := next(chunks, b"")):
            raise cut_short
        head += more
    _, version, checksum, length, _ = _HEADER.unpack_from(head)
    if version > kind.version:
        raise DataError(f"{name}: {kind.name} format {version} is newer than this ncd; upgrade ncd")
    limits.check_memory(
        length, f"{name}: the {kind.name}", "if it is not that large, it is damaged"
    )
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


def _array(data: memoryview, packed: bool, entry: list[Any]) -> Array:
    type_name, shape, offset, length = entry
    piece, dtype = data[offset : offset + length], np.dtype(type_name)
    nbytes = math.prod(shape) * dtype.itemsize
    flat = _unpacked(piece, dtype, nbytes) if packed else np.frombuffer(piece, dtype)
    return flat.reshape(shape)


def _arrays(table: list[Any], data: memoryview, packed: bool, workers: Workers) -> list[Array]:
    unpacked_bytes = 0
    for type_name, shape, offset, length in table:
        if type_name not in _TYPES or offset % _ALIGNMENT or min(offset, length, *shape) < 0:
            raise InvalidField("arrays")
        unpacked_bytes += math.prod(map(int, shape)) * np.dtype(type_name).itemsize
        if unpacked_bytes > limits.room():
            raise InvalidField("arrays")
    return list(workers.map(partial(_array, data, packed), table, "loading", releases_gil=True))


def _with_arrays(value: Any, arrays: list[Array]) -> Any:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [_with_arrays(part, arrays) for part in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") == "array":
        return arrays[value["index"]]
    return {name: _with_arrays(part, arrays) for name, part in value.items()}


def read(kind: FileKind, path: str, workers: Workers = _ONE_WORKER) -> Contents:
    data = _checked_bytes(kind, path)
    _, version, _, _, text_length = _HEADER.unpack_from(data)
    text_end = _HEADER.size + text_length
    try:
        description = json.loads(data[_HEADER.size : text_end].tobytes())
        rest = data[text_end + len(_padding(text_end)) :]
        arrays = _arrays(description["arrays"], rest, description["packed"], workers)
        return Contents(version, _with_arrays(description, arrays))
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        raise InvalidField("description") from None
