"""Views for people, drawn by rich. Users' text is never read as markup."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from ncdcli.output.rows import as_text, decimals_of, encoded, printable

_COLOURS = ("cyan", "yellow", "green", "magenta", "blue", "red")


def _show(stream: BinaryIO, view: RenderableType, wrap: bool) -> None:
    # A pipe has no width, so nothing is folded there.
    terminal = stream.isatty()
    console = Console(force_terminal=terminal, width=None if terminal else 1 << 20, markup=False)
    with console.capture() as capture:
        console.print(view, soft_wrap=not wrap, highlight=False)
    stream.write(encoded("".join(f"{line.rstrip()}\n" for line in capture.get().split("\n")[:-1])))


def table(stream: BinaryIO, names: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> None:
    view = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in names:
        numeric = all(isinstance(row.get(name), int | float | None) for row in rows)
        justify: Any = "right" if numeric else "left"
        view.add_column(Text(printable(name)), justify=justify, overflow="fold", no_wrap=numeric)
    for row in rows:
        view.add_row(*(Text(printable(as_text(row.get(n), decimals_of(n)))) for n in names))
    _show(stream, view, wrap=True)


def tree(stream: BinaryIO, lines: Iterable[tuple[str, str, int]]) -> None:
    """Lines of branches, each with its leaf's name and cluster."""
    texts = (
        Text.assemble(f"{branches} ", (f"{printable(name)} [{cluster}]", _colour(cluster)))
        for branches, name, cluster in lines
    )
    _show(stream, Text("\n").join(texts), wrap=False)


def _colour(cluster: int) -> str:
    return _COLOURS[(cluster - 1) % len(_COLOURS)]
