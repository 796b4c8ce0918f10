"""What `against` names: a collection, or a saved index of one."""

from typing import TYPE_CHECKING, NamedTuple

from ncdcli.core.errors import UsageError
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.jobs.comparing import Discount, GivenOptions
from ncdcli.jobs.inputs import Input, Source, arrivals, collection, is_whole, takes_stdin
from ncdcli.jobs.options import refuse
from ncdcli.readers import INDEX_MAGIC, streams

if TYPE_CHECKING:  # it loads numba, which a matrix of a few files has no use for
    from ncdcli.search.collection import Collection


class Against(NamedTuple):
    records: Records
    saved: "Collection | None"  # if they are those of a saved one
    has_whole_queries: bool

    def searchable(self) -> "Collection":
        from ncdcli.search.collection import Collection

        return self.saved if self.saved and self.saved.sketches else Collection(self.records)

    def discounted(self, options: GivenOptions, settings: Settings) -> tuple["Against", Discount]:
        if self.saved and self.saved.sketches:
            refuse("to an index of files, which has only phrases", given=options.get("given"))
        discount = Discount(options, self.records, settings)
        return self._replace(records=discount.references), discount


def read_against(
    items: Input,
    against: Input,
    *,
    table: bool = False,
    as_filter: bool = False,
    may_be_empty: bool = False,
) -> Against:
    if takes_stdin(items) and takes_stdin(against):
        raise UsageError("standard input cannot be both the input and --against")
    if (
        isinstance(against, Source)
        and len(against.paths) == 1
        and streams.begins_with(against.paths[0], INDEX_MAGIC)
    ):
        from ncdcli.storage import indexes

        if table:
            raise UsageError("an index holds no table of attributes; name the table itself")
        index = indexes.load(against.paths[0], with_originals=against.keeps_originals)
        return Against(index.records, index, is_whole(items, against, index.records.whole_files))
    if may_be_empty:
        return Against(
            Records.join("the history", arrivals(against, whole=False, streamed=False)), None, False
        )
    records = collection(against, table=table, whole=is_whole(against, items), as_filter=as_filter)
    return Against(records, None, is_whole(items, against))
