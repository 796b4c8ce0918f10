"""The columns that `distance` prints."""

from collections.abc import Iterable, Sequence

from ncdcli.distances.pairs import Comparison
from ncdcli.writers.rows import Output, write_batches

_DETAILS = ["distance", "cx", "cy", "cxy", "compressor"]


def write_comparisons(
    output: Output,
    batches: Iterable[Sequence[Comparison | None]],
    names: Sequence[str] | None,
    *,
    with_ids: bool,
) -> None:
    """`None`, for a blank line, gives a blank row."""
    usual = _DETAILS if output.format == "json" else ["distance"]
    names = names or ([*usual, "id"] if with_ids else usual)
    write_batches(
        output,
        names,
        (
            [[row and getattr(row, name) for row in results] for name in names]
            for results in batches
        ),
    )
