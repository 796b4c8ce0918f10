"""The rows that `compressors` prints."""

from collections.abc import Sequence

from ncdcli.jobs.compressors import CompressorInfo
from ncdcli.writers.rows import Output, write_table


def write_compressors(output: Output, compressors: Sequence[CompressorInfo]) -> None:
    nothing = None if output.format == "json" else "-"
    rows = [
        {
            "name": name,
            "window": window or nothing,
            "levels": f"{levels[0]}-{levels[-1]}" if levels else nothing,
            "default": default if levels else nothing,
            "use": use,
        }
        for name, window, levels, default, use in compressors
    ]
    write_table(output, CompressorInfo._fields, rows)
