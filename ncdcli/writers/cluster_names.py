"""Names for clusters, in views that have no room for their items."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ncdcli.writers.names import abridged, without_common_ends
from ncdcli.writers.rows import printable

if TYPE_CHECKING:
    from ncdcli.jobs.cluster import Clusters


def items_in_words(count: int) -> str:
    return f"{count:,} item{'s' * (count != 1)}"


def cluster_names(result: Clusters, largest: int, characters: int) -> dict[int, str]:
    """By the position of each one's centre: its size, and its template, words or centre."""
    ids = without_common_ends(result.records.ids)
    names = {}
    for cluster in result.summary(largest):
        is_numbered = result.records.ids[cluster.centre].rpartition(":")[2].isdecimal()
        words = cluster.template or ", ".join(cluster.phrases or ())
        about = (
            words if words and is_numbered else "like " * (cluster.size > 1) + ids[cluster.centre]
        )
        names[cluster.centre] = abridged(
            printable(f"{items_in_words(cluster.size)}: {about}"), characters
        )
    return names


def unnamed_clusters(result: Clusters, largest: int) -> str:
    """A note of what `cluster_names` leaves out, if anything."""
    rest = [number for number in result.clusters if number > largest]
    count = len(set(rest))
    return (
        f"and {items_in_words(len(rest))} in {count:,} more cluster{'s' * (count != 1)}"
        if rest
        else ""
    )
