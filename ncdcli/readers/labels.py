"""Cleans up labels: lists in one cell, missing values, and different spellings of one class."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import cast

from ncdcli.core import limits
from ncdcli.core.errors import DataError, UsageError, warn
from ncdcli.core.records import BETWEEN_LABELS, EMPTY_LIST, NONE, Records, labels_in, listed_labels

_LIST_SEPARATORS = ",;| "
_QUOTES = "'\""
_WHOLE_NUMBER = re.compile(r"([+-]?\d+)\.0+")  # a data frame with missing values writes 1 as 1.0
_FLAGS = {"0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}
_NUMBER = re.compile(r"[-+]?[$€£¥]? ?[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)? ?[$€£¥%]?")
_MAX_SINGLE_SHARE = 0.25  # of numeric labels are on just one row; in real prices, 0.4 or more are
_MAX_SINGLE_LABELS = 3  # more than that share, since a small set has a few rare classes by chance
_MAX_INCOMPLETE_SHARE = 0.2  # exports have a few gaps; more than this suggests the wrong column
_ADVICE = {"fasta": "write >id label", "fasttext": "write __label__name and the text"}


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
        label: listed_labels(names.get(name, name) for name in labels_in(label))
        for label in set(records.labels)
    }
    return replace(records, labels=list(map(renamed.__getitem__, records.labels)))


def _counts(records: Records) -> Counter[str]:
    counts: Counter[str] = Counter()
    for label, count in Counter(records.labels).items():
        counts.update(dict.fromkeys(labels_in(label), count))
    return counts


def _split(label: str, separator: str) -> list[str]:
    """Split a label cell, dropping the brackets and quotes of a Python or JSON list."""
    if label[:1] + label[-1:] in ("[]", "()", "{}"):
        return [name.strip().strip(_QUOTES) for name in label[1:-1].split(separator)]
    return label.split(separator)


def _from_flags(distinct: set[str]) -> dict[str, str] | None:
    """If all labels are multi-hot lists of one length, map each to the positions of its 1s."""
    names, lengths = {}, set()
    for label in distinct:
        parts = (
            re.split(r"\.?[,\s]+", label.strip("[ .]"))
            if label[0] == "["
            else label.split(BETWEEN_LABELS)
        )
        flags = [_FLAGS.get(part.lower()) for part in parts]
        lengths.add(len(flags))
        if None in flags or len(lengths) > 1 or len(flags) < 2:
            return None
        names[label] = listed_labels(str(at) for at, flag in enumerate(flags) if flag)
    return names


def parsed(batches: list[Records], separator: str | None) -> list[Records]:
    """Parse each label cell of one file into one label or several, in place.

    With a separator every cell is a list, so an empty cell is an empty list and not a gap.
    """
    distinct = set().union(*(batch.labels for batch in batches))
    names = _from_flags(distinct - {"", EMPTY_LIST}) or {
        label: listed_labels(_split(label, separator) if separator else labels_in(label))
        for label in distinct
        if separator or BETWEEN_LABELS in label
    }
    for batch in batches if names else ():
        batch.labels = list(map(names.get, batch.labels, batch.labels))
    return batches


def complete_rows(name: str, format: str, batches: list[Records]) -> Iterator[Records]:
    """Skip rows that lack a label or a text, with a warning. Refuse the file if many do."""
    if format == "fasttext" and any(batch.has_several_labels for batch in batches):
        for batch in batches:  # a line with no label is how that format writes an empty list
            batch.labels = [label or EMPTY_LIST for label in batch.labels]
    total, dropped, first = 0, 0, ""
    for batch in batches:
        total += len(batch.items)
        texts = cast(list[bytes], batch.items)
        if all(batch.labels) and all(texts) and not any(map(bytes.isspace, texts)):
            yield batch
            continue
        kept = []
        for row, (label, text) in enumerate(zip(batch.labels, texts, strict=True)):
            if label and text.strip():
                kept.append(row)
            elif label in ("", EMPTY_LIST) and not text.strip():
                total -= 1  # a row with neither counts as blank
            else:
                dropped += 1
                lack = f"no text after {','.join(labels_in(label))[:30]!r}" if label else "no label"
                first = first or f"{name}:{batch.lines[row]}: {lack}"
        yield batch.pick(kept)
    count = f"{dropped:,} of {total:,} rows"
    if dropped > _MAX_INCOMPLETE_SHARE * total:
        usual = "write label<TAB>text, or name columns with --label and --text"
        raise DataError(
            f"{first}, and {count} lack a label or a text; {_ADVICE.get(format, usual)}"
        )
    if dropped:
        warn(f"{first}; passed over {count}, for lack of a label or a text")


def checked(records: Records, group: str | None) -> Records:
    """Check labelled data, once all of it has been read."""
    if group and len(records.groups) < len(records.items):
        raise UsageError(f"{records.source} has no columns for --group; use TSV, CSV or JSON")
    if not records.items:
        raise DataError(
            f"{records.source}: is empty; give rows of label<TAB>text, or class folders"
        )
    if not (records.whole_files or records.schema.label_separator or records.has_several_labels):
        _warn_of_lists(records)
    return records


def _warn_of_lists(records: Records) -> None:
    """Warn if labels look like lists: their parts also occur alone or in other combinations."""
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


def refuse_measurements(records: Records) -> None:
    """Refuse labels that are all numbers, many of them on just one row, unless they are codes.

    Codes are whole numbers that have one length, or no more digits than it takes to count them.
    """
    counts = Counter(map(label_key, records.labels))
    if records.whole_files or not all(map(_NUMBER.fullmatch, counts)):
        return
    padded = [label.lstrip("+-").zfill(len(str(len(counts)))) for label in counts]
    are_codes = all(map(str.isdigit, padded)) and len(set(map(len, padded))) == 1
    single = list(counts.values()).count(1)
    if not are_codes and single > _MAX_SINGLE_LABELS + _MAX_SINGLE_SHARE * len(counts):
        raise DataError(
            f"{records.source}: labels such as {records.labels[0][:40]!r} are measurements, not "
            "classes; average the neighbours with 'ncd nearest' (see \"Predict a number\" in "
            "docs/recipes.md), or add --exact-labels if they are classes"
        )


def with_merged_labels(records: Records) -> Records:
    """Merge the spellings of each class into the commonest one, or the first on a tie."""
    usual: dict[str, str] = {}
    names = {
        label: usual.setdefault(label_key(label), label)
        for label, _ in _counts(records).most_common()
    }
    changed = {old: new for old, new in names.items() if old != new}
    return _renamed(records, changed, "are read as")


def spellings(classes: Sequence[str], labels: Sequence[str]) -> dict[str, str]:
    """Map each label that is another spelling of exactly one class to that class."""
    counts = Counter(map(label_key, classes))
    by_key = {label_key(name): name for name in classes if counts[label_key(name)] == 1}
    strange = sorted(set(labels) - set(classes))
    return {label: by_key[label_key(label)] for label in strange if label_key(label) in by_key}


def with_known_labels(test: Records, classes: Sequence[str], exact: bool) -> Records:
    """Respell test labels to match the training classes, and report any that are unknown."""
    if not exact:
        test = _renamed(test, spellings(classes, test.classes()), "are scored as training's")
    known = {NONE, *classes}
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
