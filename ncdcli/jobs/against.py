"""Reads the references that `against` names: a collection, or a saved index of one."""

from collections.abc import Container, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ncdcli.core.errors import UsageError
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.jobs.comparing import Discount, GivenOptions
from ncdcli.jobs.inputs import Like, arrivals, collection
from ncdcli.jobs.options import refuse
from ncdcli.jobs.plan import Options, with_measure_of
from ncdcli.jobs.source import Input, Source, is_whole, takes_stdin
from ncdcli.readers import INDEX_MAGIC, formats, sources, streams

if TYPE_CHECKING:  # this loads kernels, which a matrix of a few files does not need
    from ncdcli.search.collection import Collection


class Against(NamedTuple):
    records: Records
    saved: "Collection | None"  # the saved index that the records came from, if any
    items: Input  # the queries
    are_items_whole: bool
    on_table: bool = False

    def _checked(self, queries: Records) -> Records:
        """Refuse to compare rows with whole files, unless --text asked for the rows."""
        rows, whole = (self.records, queries) if queries.whole_files else (queries, self.records)
        columns = rows.schema.columns
        is_unasked = isinstance(self.items, Source) and not (
            self.saved and self.items.layout.format
        )
        if columns and whole.whole_files and is_unasked and not columns.is_chosen:
            raise UsageError(
                f"{rows.source} gives rows, but the other input gives whole files; add -i files to "
                "compare files, or --text COLUMN to compare its rows with them"
            )
        return queries

    def queries(self, *, verbatim: bool = False) -> Iterator[Records]:
        """Yield batches of queries as they arrive, read the same way as the references."""
        like, table = Like.of(self.records), self.on_table
        batches = arrivals(
            self.items, whole=self.are_items_whole, table=table, like=like, verbatim=verbatim
        )
        return map(self._checked, batches)

    def all_queries(self) -> Records:
        like = Like.of(self.records)
        return self._checked(collection(self.items, whole=self.are_items_whole, like=like))

    def searchable(self) -> "Collection":
        from ncdcli.search.collection import Collection

        return self.saved if self.saved and self.saved.sketches else Collection(self.records)

    def options(self, given: Options) -> Options:
        """Return the options, with a saved index's compressor as the default."""
        return with_measure_of(self.saved, given) if self.saved else given

    def discounted(self, options: GivenOptions, settings: Settings) -> tuple["Against", Discount]:
        if self.saved and self.saved.sketches:
            refuse("to an index of files, which has only phrases", given=options.get("given"))
        discount = Discount(options, self.records, settings)
        return self._replace(records=discount.references), discount


def is_whole_beside(
    own: Input, other_is_whole: bool, following: Container[str | None] = (None, "fasta")
) -> bool:
    """Whether to read whole files. A single file in a `following` format follows the other input.

    FASTA does by default, since beside whole genomes it is one more genome, in contigs.
    """
    paths = own.paths if isinstance(own, Source) else []
    follows = (
        bool(paths) and sources.is_single(paths) and formats.named_format(paths[0]) in following
    )
    return is_whole(own) or (other_is_whole and follows)


def _is_whole_beside_index(own: Input, saved: Records) -> bool:
    """Whether to read queries as whole files, which follows how the index read its own."""
    if not isinstance(own, Source) or saved.schema.columns or saved.schema.unit == "lines":
        return False
    is_unasked_rows = sources.are_rows(own.paths) and not own.layout.text
    return is_whole_beside(own, saved.whole_files) or (saved.whole_files and is_unasked_rows)


def read_against(
    items: Input, against: Input, *, table: bool = False, may_be_empty: bool = False
) -> Against:
    if takes_stdin(items) and takes_stdin(against):
        raise UsageError("standard input cannot be both the input and --against")
    paths = against.paths if isinstance(against, Source) else []
    if len(paths) == 1 and streams.begins_with(paths[0], INDEX_MAGIC):
        from ncdcli.storage import indexes

        if table:
            raise UsageError("an index holds no table of attributes; name the table itself")
        keeps_originals = isinstance(against, Source) and against.keeps_originals
        index = indexes.load(paths[0], with_originals=keeps_originals)
        return Against(index.records, index, items, _is_whole_beside_index(items, index.records))
    against = against.beside(items) if isinstance(against, Source) else against
    # A single FASTA file of references is a database, whatever the queries are.
    whole = not table and is_whole_beside(against, is_whole(items), following=[None])
    records = collection(against, table=table, whole=whole, may_be_empty=may_be_empty)
    return Against(records, None, items, is_whole_beside(items, whole), table)
