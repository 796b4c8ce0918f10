"""Shared passages: as rows, or side by side."""

from collections.abc import Sequence
from typing import BinaryIO

from ncdcli.distances.passages import Passage, SharedPassages
from ncdcli.writers.names import counted
from ncdcli.writers.output import Output
from ncdcli.writers.rows import printable

_Line = tuple[str, str, str, str]  # its number, and its text before, in and after the passage

_NUMBER_COLUMNS = 4
_MAX_SHOWN = 50  # passages in a table
_MAX_LINES = 40  # of one passage
_MAX_LINE_BYTES = 2000  # so that a minified file does not fill the screen
_CONTEXT_BYTES = 60  # of a line, beside the passage
_PIPE_COLUMNS = 160  # since two texts without a width could not lie side by side


def _range(lines: tuple[int, int] | None) -> str:
    return "{}-{}".format(*lines) if lines else ""


def _text(data: bytes) -> str:
    return printable(data.decode(errors="replace").expandtabs(4).replace("\r", ""))


def _numbered_lines(data: bytes, start: int, end: int, first: int) -> list[_Line]:
    passage = data[start:end]
    start, end = end - len(passage.lstrip()), start + len(passage.rstrip())
    before = data[max(start - _CONTEXT_BYTES, 0) : start]
    if b"\n" in before or start <= _CONTEXT_BYTES:
        before = before.rpartition(b"\n")[2]
    else:
        before = "…".encode() + before
    after, line_end, _ = data[end : end + _CONTEXT_BYTES].partition(b"\n")
    if not line_end and end + _CONTEXT_BYTES < len(data):
        after += "…".encode()
    parts = data[start:end].split(b"\n")
    last = first + len(parts) - 1
    lines = [
        (
            str(number),
            _text(before) if number == first else "",
            _text(part[:_MAX_LINE_BYTES]) + ("…" if len(part) > _MAX_LINE_BYTES else ""),
            _text(after) if number == last else "",
        )
        for number, part in enumerate(parts[:_MAX_LINES], first)
    ]
    if len(parts) > _MAX_LINES:
        lines.append(("…", f"and {len(parts) - _MAX_LINES:,} more lines", "", ""))
    return lines


def _write_side_by_side(stream: BinaryIO, shared: SharedPassages) -> None:
    from rich import box
    from rich.table import Table
    from rich.text import Text

    from ncdcli.writers.terminal import console_of, show

    console = console_of(stream)
    console.width = console.width if stream.isatty() else _PIPE_COLUMNS

    def listing(lines: Sequence[_Line]) -> Table:
        grid = Table.grid(padding=(0, 1))
        grid.add_column(justify="right", style="dim", min_width=_NUMBER_COLUMNS, no_wrap=True)
        grid.add_column(overflow="fold")
        for number, before, inside, after in lines:
            grid.add_row(number, Text.assemble((before, "dim"), (inside, "yellow"), (after, "dim")))
        return grid

    for passage in shared.passages[:_MAX_SHOWN]:
        _, start_a, end_a, start_b, end_b, file_a, lines_a, file_b, lines_b = passage
        assert lines_a and lines_b
        view = Table(box=box.MINIMAL, show_edge=False, pad_edge=False, expand=True)
        for name, lines in ((file_a, lines_a), (file_b, lines_b)):
            view.add_column(
                Text(f"{printable(name)}, lines {_range(lines)}"), ratio=1, overflow="fold"
            )
        left = _numbered_lines(shared.files_a[file_a], start_a, end_a, lines_a[0])
        right = _numbered_lines(shared.files_b[file_b], start_b, end_b, lines_b[0])
        step = 1 if len(left) == len(right) else _MAX_LINES + 1  # line by line, where they pair up
        for at in range(0, len(left), step):
            view.add_row(listing(left[at : at + step]), listing(right[at : at + step]))
        show(stream, console, view, wrap=True)
        stream.write(b"\n")
    count = len(shared.passages)
    total = f"{counted(count, 'shared passage')}: {shared.share_of_b:.0%} of the second"
    shown = f"; the longest {_MAX_SHOWN} are shown" if count > _MAX_SHOWN else ""
    stream.write(f"{total}{shown}\n".encode())


def write_passages(output: Output, shared: SharedPassages, names: Sequence[str]) -> None:
    has_lines = all(passage.lines_a for passage in shared.passages)
    if output.format == "table" and has_lines and not names:
        _write_side_by_side(output.stream, shared)
        return
    names = names or Passage._fields
    columns = [[getattr(passage, name) for passage in shared.passages] for name in names]
    for at, name in enumerate(names):
        if name.startswith("lines") and output.format != "json":
            columns[at] = list(map(_range, columns[at]))
    output.write_columns(names, columns)
