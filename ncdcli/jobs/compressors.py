"""`ncd compressors`"""

from typing import NamedTuple

from ncdcli.compressors import COMPRESSORS


class CompressorInfo(NamedTuple):
    name: str
    window: int | None  # the longest pair, in bytes, that it sees whole
    levels: range
    default: int | None  # of the levels
    use: str


def list_compressors() -> list[CompressorInfo]:
    """What the option `compressor` accepts, beside `auto` and further pipelines."""
    return [
        CompressorInfo(name, entry.window, entry.levels, entry.level, entry.use)
        for name, entry in COMPRESSORS.items()
    ]
