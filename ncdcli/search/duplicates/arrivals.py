"""Which records to drop as they arrive: each that is near a reference, or a recent kept one."""

from collections.abc import Iterable, Iterator

from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.parallel.tiles import tiles_by_length
from ncdcli.parallel.workers import Workers
from ncdcli.search.collection import Collection
from ncdcli.search.duplicates.pairs import PairFinder
from ncdcli.search.duplicates.recent import Recent
from ncdcli.search.edges import Edges
from ncdcli.search.nearest import printed_limit

Match = tuple[str, float]  # the id of what a record is dropped for, and their distance


def match_arrivals(
    batches: Iterable[Records],
    references: Collection,
    within: float,
    discounts_forms: bool,
    settings: Settings,
    workers: Workers,
) -> Iterator[tuple[Records, list[Match | None]]]:
    limit, metric = printed_limit(within), settings.metric
    finder = PairFinder.create(references, settings, limit, discounts_forms, workers)
    recent = Recent(finder.search.references, metric, limit, discounts_forms)
    rewrite = finder.search.references.rewrite
    facts = ["uniq against", settings, within, discounts_forms, *references.facts]
    with workers.resumable(finder.outside, facts, releases_gil=True) as compute:
        for batch in batches:
            matches: list[Match | None] = []
            tiles = tiles_by_length(batch.items)
            for tile, arrays in zip(tiles, compute(tiles), strict=True):
                some: list[Match | None] = [None] * len(tile)
                edges = zip(*(column.tolist() for column in Edges(*arrays)), strict=True)
                for row, reference, distance in edges:
                    some[row] = some[row] or (references.records.ids[reference], distance)
                matches += some
            new = [row for row, match in enumerate(matches) if match is None]
            fresh = batch.pick(new)
            items = rewrite(fresh.items) if rewrite else fresh.items
            for row, match in zip(new, recent.add(fresh.ids, items), strict=True):
                matches[row] = match
            yield batch, matches
