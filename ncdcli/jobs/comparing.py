"""What the jobs that compare items do alike, between reading them and measuring."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypedDict

from ncdcli.core.kinds import Kind
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.jobs.inputs import Input, Source, as_input, collection
from ncdcli.jobs.options import Path, given
from ncdcli.jobs.plan import Options

if TYPE_CHECKING:  # it loads numba, which one distance has no use for
    from ncdcli.distances.given import Given


_READ_FASTA = (None, "phrase", "kmers", "copies")  # from its file, which then stays on disk


class GivenOptions(TypedDict, total=False):
    given: Input | Path | None  # what it holds counts for nothing


def as_measured(items: Any, options: Options) -> Any:
    """A source, as the compressor wants it read. Any other input stays as it is."""
    compressor = given(options, "compressor")
    if not isinstance(items, Source):
        return items
    if compressor == "template":
        return items.as_log()
    reads_fasta = compressor in _READ_FASTA and not options.keys() & {"combiner", "given"}
    return items.with_raw_fasta() if reads_fasta else items


def kind_under(compressor: str, kind: Kind) -> Kind:
    """`code` takes anything for code. Any other but `copies` takes code for text."""
    if compressor == "code":
        return Kind.CODE
    return Kind.TEXT if kind is Kind.CODE and compressor != "copies" else kind


def read_given(options: GivenOptions, kind: Kind) -> "Given | None":
    source = options.get("given")
    if source is None:
        return None
    from ncdcli.distances.given import Given

    return Given(collection(as_input(source), whole=True), kind)


class Discount:
    """Takes what is given, if anything is, out of references and then out of queries."""

    def __init__(self, options: GivenOptions, references: Records, settings: Settings) -> None:
        self._given = None
        if "given" in options:
            self._given = read_given(options, kind_under(settings.compressor, references.kind))
        self.references = self.of(references)

    def of(self, records: Records) -> Records:
        return self._given.taken_from(records) if self._given else records

    def of_each(self, batches: Iterable[Records]) -> Iterator[Records]:
        return map(self.of, batches)
