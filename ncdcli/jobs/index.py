"""`ncd index`"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial

from ncdcli.compressors import INDEXED
from ncdcli.core import own_files
from ncdcli.core.destination import destination
from ncdcli.core.errors import NcdError, UsageError
from ncdcli.core.own_files import identity_of
from ncdcli.core.progress import note
from ncdcli.core.records import Records
from ncdcli.jobs import BYTES_PER_PHRASE
from ncdcli.jobs.against import is_whole_beside
from ncdcli.jobs.comparing import as_measured
from ncdcli.jobs.inputs import Like, collection
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import Path, check_choice, check_numbers, refuse, workers_of
from ncdcli.jobs.plan import Options, adopt, job_against, plan_for, with_measure_of
from ncdcli.jobs.source import Input, Source, read_by
from ncdcli.parallel.workers import Workers
from ncdcli.readers import INDEX_MAGIC, streams
from ncdcli.readers.values import with_originals
from ncdcli.storage import additions, indexes


@contextmanager
def _claimed(path: str) -> Iterator[None]:
    """Making a folder is atomic even on a network file system. But no run can wait for it to go."""
    claim = os.path.join(os.path.dirname(path), f".{os.path.basename(path)}.lock")
    try:
        os.mkdir(claim)
    except FileExistsError:
        raise NcdError(f"{path}: another run is adding to it; if none is, remove {claim}") from None
    try:
        yield
    finally:
        os.rmdir(claim)


@contextmanager
def _locked(path: str) -> Iterator[None]:
    """Two runs that add at once take turns. The folder is locked, as the file is replaced."""
    path = os.path.realpath(path)
    with ExitStack() as stack:
        folder = os.open(os.path.dirname(path), os.O_RDONLY)
        stack.callback(os.close, folder)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
        except OSError:  # some network file systems have no such locks
            stack.enter_context(_claimed(path))
        yield


def _records(items: Input, old: Records | None, options: Options, workers: Workers) -> Records:
    """More items are read as the `old` ones were. Of a log, one line of each shape is kept."""
    items = read_by(workers, as_measured(items, options))
    items = items.keeping_originals() if isinstance(items, Source) else items
    if old is None:
        records = collection(items)
    else:
        whole = is_whole_beside(items, old.whole_files) and not old.schema.columns
        records = collection(items, whole=whole, like=Like.of(old), may_be_empty=True)
    if options["compressor"] == "template" and records.ids:
        from ncdcli.compressors.template.line_kinds import LineKinds

        records = records.pick(LineKinds(records.items, workers).examples())
    return with_originals(records)


@job
def index(
    items: Input,
    path: Path,
    *,
    add: bool = False,
    compressor: str = "auto",
    bytes_per_phrase: int | None = None,
    jobs: int | None = None,
) -> int:
    """Save a collection for `against`, or add to a saved one. Returns how many items it holds."""
    check_numbers(bytes_per_phrase=bytes_per_phrase)
    check_choice("compressor for an index", compressor, ("auto", *INDEXED))
    options = {"compressor": compressor}
    path, workers = str(path), workers_of({"jobs": jobs})
    places_of = partial(
        additions.places_of, index_path=path, are_from_files=isinstance(items, Source)
    )
    with own_files.unchecked():
        exists = bool(identity_of(path) and os.path.getsize(path))
        if exists and not streams.begins_with(path, INDEX_MAGIC):
            raise UsageError(
                f"{path} is no index, and would be lost; write elsewhere, or delete it"
            )
    with _locked(path) if add else nullcontext(), destination(path) as stream:
        if add and identity_of(path) and os.path.getsize(path):
            refuse("to --add, since the index has its own", bytes_per_phrase=bytes_per_phrase)
            with own_files.unchecked():
                old = indexes.load(path, with_originals=True)
            records = _records(items, old.records, with_measure_of(old, options), workers)
            places = places_of(records)
            saved = indexes.extended(old, records, places, workers) if records.ids else old
        else:
            records = _records(items, None, options, workers)
            compressor = adopt(
                plan_for(job_against(records), records.kind, options), options
            ).compressor
            if indexes.keeps_texts(records, compressor):
                refuse("to short records, which are kept whole", bytes_per_phrase=bytes_per_phrase)
            saved = indexes.create(
                records, compressor, bytes_per_phrase or BYTES_PER_PHRASE, workers
            )
            saved.places = places_of(records)
        indexes.save(saved, stream)
    note(f"{path}: {len(saved):,} items")
    return len(saved)
