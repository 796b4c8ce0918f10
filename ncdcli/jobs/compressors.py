"""`ncd compressors`"""

from typing import NamedTuple

from ncdcli.compressors import COMPRESSORS


class CompressorInfo(NamedTuple):
    name: str
    window: int | None  # the longest pair, in bytes, that it sees whole
    levels: range
    default: int | None  # the default level
    use: str


def list_compressors() -> list[CompressorInfo]:
    """List the values of the `compressor` option, other than `auto` and custom pipelines."""
    return [
        CompressorInfo(name, entry.window, entry.levels, entry.level, entry.use)
        for name, entry in COMPRESSORS.items()
    ]
