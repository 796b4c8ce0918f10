"""Labels as people type them: one class may be spelt in several ways."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from ncdcli.core import limits
from ncdcli.core.errors import DataError, warn
from ncdcli.core.records import Records, joined_labels, labels_in

_LIST_SEPARATORS = ",;| "
_QUOTES = "'\""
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
    renamed = {
        label: joined_labels(names.get(name, name) for name in labels_in(label))
        for label in set(records.labels)
    }
    return replace(records, labels=list(map(renamed.__getitem__, records.labels)))


def _counts(records: Records) -> Counter[str]:
    counts: Counter[str] = Counter()
    for label, count in Counter(records.labels).items():
        counts.update(dict.fromkeys(labels_in(label), count))
    return counts


def _split(label: str, separator: str) -> list[str]:
    """A list as Python or JSON prints it loses its brackets and quotes."""
    if label[:1] + label[-1:] in ("[]", "()", "{}"):
        return [name.strip().strip(_QUOTES) for name in label[1:-1].split(separator)]
    return label.split(separator)


def with_split_labels(batch: Records, separator: str) -> Records:
    batch.labels = [joined_labels(_split(label, separator)) for label in batch.labels]
    return batch


def warn_of_lists(records: Records) -> None:
    """Labels look like lists if their parts occur alone or in other company too."""
    distinct = set(records.labels)
    for separator in _LIST_SEPARATORS:
        lists = {label: set(map(str.strip, _split(label, separator))) for label in distinct}
        counts = Counter(name for names in lists.values() for name in names)
        several = sorted(label for label, names in lists.items() if len(names) > 1)
        recurring = [label for label in several if all(counts[name] > 1 for name in lists[label])]
        if separator == " ":  # "very good" and "very bad" are no lists, and "very" is never alone
            recurring = [label for label in recurring if lists[label] <= distinct]
        if 3 * len(recurring) > len(several):
            warn(
                f"{records.source}: labels such as {recurring[0][:40]!r} are each read as one "
                f"class; if they are lists, add --label-separator {separator!r}"
            )
            return


def with_merged_labels(records: Records) -> Records:
    """Each class in its commonest spelling, or on a tie its first."""
    usual: dict[str, str] = {}
    names = {
        label: usual.setdefault(label_key(label), label)
        for label, _ in _counts(records).most_common()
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
        test = _renamed(test, spellings(classes, test.classes()), "are scored as training's")
    known = set(classes)
    unknown = [labels_in(label)[0] for label in test.labels if known.isdisjoint(labels_in(label))]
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
