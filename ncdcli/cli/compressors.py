"""`ncd compressors`"""

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, subcommand

_SECTIONS = {"Output": (*options.writing("table"), options.HEADER)}


@subcommand("compressors", _SECTIONS, running=(), inputs=None)
def command(call: Invocation) -> None:
    """List the compressors that -c accepts.

    It prints each one's name, window, levels, default level and use. The window is the longest
    pair, in bytes, that the compressor sees whole.

    \b
    Example:
      ncd compressors -f table
    """
    from ncdcli.jobs.compressors import CompressorInfo, list_compressors

    nothing = "-" if call.format in ("tsv", "table") else None
    rows = [
        {
            "name": name,
            "window": window or nothing,
            "levels": f"{levels[0]}-{levels[-1]}" if levels else nothing,
            "default": default if levels else nothing,
            "use": use,
        }
        for name, window, levels, default, use in list_compressors()
    ]
    with call.writing() as output:
        output.write_rows(CompressorInfo._fields, rows)
