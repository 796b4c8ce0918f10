"""Passes over the labelled rows that lack their label or their text, if they are few."""

from collections.abc import Iterable, Iterator
from typing import cast

from ncdcli.core.errors import DataError, warn
from ncdcli.core.records import Records, labels_in

_MOST_SHARE = 0.2  # exports have a few gaps; more than this suggests the wrong column
_ADVICE = {"fasta": "write >id label", "fasttext": "write __label__name and the text"}


def complete_rows(name: str, format: str, batches: Iterable[Records]) -> Iterator[Records]:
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
            elif not first:
                lack = f"no text after {','.join(labels_in(label))[:30]!r}" if label else "no label"
                first = f"{name}:{batch.lines[row]}: {lack}"
        dropped += len(texts) - len(kept)
        yield batch.pick(kept)
    count = f"{dropped:,} of {total:,} rows"
    if dropped > _MOST_SHARE * total:
        advice = _ADVICE.get(
            format, "write label<TAB>text, or name columns with --label and --text"
        )
        raise DataError(f"{first}, and {count} lack a label or a text; {advice}")
    if dropped:
        warn(f"{first}; passed over {count}, for lack of a label or a text")
