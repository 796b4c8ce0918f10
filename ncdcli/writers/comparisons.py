"""The columns that `distance` prints."""

from collections.abc import Iterable, Sequence

from ncdcli.distances.pairs import Comparison
from ncdcli.writers.output import Output

_DETAILS = ["distance", "cx", "cy", "cxy", "compressor"]


def write_comparisons(
    output: Output,
    batches: Iterable[Sequence[Comparison | None]],
    names: Sequence[str],
    *,
    with_ids: bool,
) -> None:
    """`None`, for a blank line, gives a blank row."""
    usual = _DETAILS if output.format == "json" else ["distance"]
    names = names or ([*usual, "id"] if with_ids else usual)
    columns = ([[x and getattr(x, name) for x in batch] for name in names] for batch in batches)
    output.write_batches(names, columns)
