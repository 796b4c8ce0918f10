"""`ncd distance --passages`"""

import os
from typing import Unpack

from ncdcli.core.errors import UsageError
from ncdcli.core.progress import chose, note
from ncdcli.core.records import Records
from ncdcli.distances.passages import SharedPassages, shared_passages
from ncdcli.distances.symbols import symbol_files_of
from ncdcli.jobs.comparing import GivenOptions, kind_under, read_given
from ncdcli.jobs.distance import first_and_rest
from ncdcli.jobs.inputs import collection
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import check_choice, check_numbers
from ncdcli.jobs.plan import Job, plan_for
from ncdcli.jobs.source import Input, Source

_COMPRESSORS = ("auto", "code", "phrase", "kmers")


class PassageOptions(GivenOptions, total=False):
    compressor: str  # `code` or `phrase`, to say whether the items are source code
    shortest: int | None


def _two(items: Input) -> Records:
    if isinstance(items, Source):
        return first_and_rest(items.as_stored())
    if isinstance(items, Records):
        return items
    values = list(items)
    if all(isinstance(value, os.PathLike) for value in values):
        return _two(Source(*map(str, values)))
    return collection(values)


@job
def passages(items: Input, **options: Unpack[PassageOptions]) -> SharedPassages:
    """What the second of two items, or folders, shares with the first, and where."""
    shortest = options.get("shortest")
    check_choice("compressor for --passages", options.get("compressor"), _COMPRESSORS)
    check_numbers(shortest=shortest)
    records = _two(items)
    if len(records.items) != 2:
        raise UsageError("--passages takes two inputs, as in: ncd distance --passages A B")
    compressor = plan_for(Job.SEARCH, records.kind, options).compressor
    chose(compressor=compressor)
    kind = kind_under(compressor, records.kind)
    note(f"passages of {kind.value}")
    a, b = (symbol_files_of(*pair, kind) for pair in zip(records.ids, records.items, strict=True))
    return shared_passages(a, b, kind, shortest, read_given(options, kind))
