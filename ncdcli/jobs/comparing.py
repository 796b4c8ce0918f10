"""The steps between reading items and measuring them that the comparing jobs share."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypedDict

from ncdcli.core.kinds import Kind
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.jobs.inputs import collection
from ncdcli.jobs.options import Path, given, workers_of
from ncdcli.jobs.plan import Options
from ncdcli.jobs.source import Input, Source, as_input, read_by

if TYPE_CHECKING:  # this loads kernels, which a single distance does not need
    from ncdcli.distances.given import Given


_READ_FASTA = (None, "phrase", "kmers", "copies")  # these read FASTA straight from disk


class GivenOptions(TypedDict, total=False):
    given: Input | Path | None  # content shared with this input does not count


def as_measured(items: Any, options: Options) -> Any:
    """Adjust a `Source` to be read as the compressor needs. Other inputs are unchanged."""
    compressor = given(options, "compressor")
    if not isinstance(items, Source):
        return items
    items = read_by(workers_of(options), items)
    if compressor == "template":
        return items.as_log()
    reads_fasta = compressor in _READ_FASTA and not options.keys() & {"combiner", "given"}
    return items.with_raw_fasta() if reads_fasta else items


def kind_under(compressor: str, kind: Kind) -> Kind:
    """`code` treats any kind as code. Other compressors, except `copies`, treat code as text."""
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
    """Cuts the `given` content, if any, out of the references and then out of queries."""

    def __init__(self, options: GivenOptions, references: Records, settings: Settings) -> None:
        self._given = None
        if "given" in options:
            self._given = read_given(options, kind_under(settings.compressor, references.kind))
        self.references = self.of(references)

    def of(self, records: Records) -> Records:
        return self._given.taken_from(records) if self._given else records

    def of_each(self, batches: Iterable[Records]) -> Iterator[Records]:
        return map(self.of, batches)
