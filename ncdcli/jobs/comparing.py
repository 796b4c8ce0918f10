"""What the jobs that compare items do alike, between reading them and measuring."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypedDict

from ncdcli.core.kinds import Kind
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.jobs.inputs import Input, Source, collection
from ncdcli.jobs.options import Path

if TYPE_CHECKING:  # it loads numba, which one distance has no use for
    from ncdcli.distances.given import Given


class GivenOptions(TypedDict, total=False):
    given: Input | Path | None  # what it holds counts for nothing


def as_measured(items: Any, settings: Settings, options: GivenOptions) -> Any:
    """A source, as the compressor wants it read. Any other input stays as it is."""
    if not isinstance(items, Source):
        return items
    if settings.compressor == "template":
        return items.as_log()
    reads_fasta = settings.searches_phrases and not settings.combiner and "given" not in options
    return items.with_raw_fasta() if reads_fasta else items


def for_kind(settings: Settings, records: Records) -> Settings:
    """`auto` is `code` for source code."""
    is_free = settings.compressor == "auto" and not settings.combiner and not settings.on_table
    if is_free and settings.metric != "mutation" and records.items and records.kind is Kind.CODE:
        return replace(settings, compressor="code")
    return settings


def read_given(options: GivenOptions, kind: Kind) -> "Given | None":
    given = options.get("given")
    if given is None:
        return None
    from ncdcli.distances.given import Given

    source = Source(given) if isinstance(given, str | os.PathLike) else given
    return Given(collection(source, whole=True), kind)


class Discount:
    """Takes what is given, if anything is, out of references and then out of queries."""

    def __init__(self, options: GivenOptions, references: Records, settings: Settings) -> None:
        self._given = None
        if "given" in options:
            kind = references.kind
            if settings.compressor == "code" or (
                kind is Kind.CODE and settings.compressor != "auto"
            ):
                kind = Kind.CODE if settings.compressor == "code" else Kind.TEXT
            self._given = read_given(options, kind)
        self.references = self.of(references)

    def of(self, records: Records) -> Records:
        return self._given.taken_from(records) if self._given else records

    def of_each(self, batches: Iterable[Records]) -> Iterator[Records]:
        return map(self.of, batches)
