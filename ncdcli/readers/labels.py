"""Labels as people type them: one class may be spelt in several ways."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from ncdcli.core import limits
from ncdcli.core.errors import DataError, warn
from ncdcli.core.records import Records

_WHOLE_NUMBER = re.compile(r"([+-]?\d+)\.0+")  # as a data frame with a gap in it writes 1


@lru_cache(limits.CLASSES)
def label_key(label: str) -> str:
    """Equal for labels that differ only in case, spacing, a final full stop, or as 1 and 1.0."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    if number := _WHOLE_NUMBER.fullmatch(key):
        return number[1]
    return key.removesuffix(".") or key


def _renamed(records: Records, names: dict[str, str], verb: str) -> Records:
    if not names:
        return records
    old, new = next(iter(names.items()))
    warn(
        f"{records.source}: labels such as {old[:40]!r} {verb} {new[:40]!r}; "
        "--exact-labels keeps them apart"
    )
    return replace(records, labels=[names.get(label, label) for label in records.labels])


def with_merged_labels(records: Records) -> Records:
    """Each class in its commonest spelling, or on a tie its first."""
    usual: dict[str, str] = {}
    names = {
        label: usual.setdefault(label_key(label), label)
        for label, _ in Counter(records.labels).most_common()
    }
    changed = {old: new for old, new in names.items() if old != new}
    return _renamed(records, changed, "are read as")


def spellings(classes: Sequence[str], labels: Sequence[str]) -> dict[str, str]:
    """For each label that is another spelling of exactly one class, that class."""
    counts = Counter(map(label_key, classes))
    by_key = {label_key(name): name for name in classes if counts[label_key(name)] == 1}
    strange = sorted(set(labels) - set(classes))
    return {label: by_key[label_key(label)] for label in strange if label_key(label) in by_key}


def with_known_labels(test: Records, classes: Sequence[str], exact: bool) -> Records:
    """A test set whose labels are spelt as the classes of training are."""
    if not exact:
        test = _renamed(test, spellings(classes, test.labels), "are scored as training's")
    known = set(classes)
    unknown = [label for label in test.labels if label not in known]
    if len(unknown) == len(test.labels):
        raise DataError(
            f"{test.source}: none of its labels, such as {unknown[0][:40]!r}, is in training, "
            f"which has such as {classes[0][:40]!r}; check --label"
        )
    if unknown:
        warn(
            f"{test.source}: {len(unknown):,} rows have a label that training lacks, such as "
            f"{unknown[0][:40]!r}; they count as wrong"
        )
    return test
