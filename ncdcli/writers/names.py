"""Names as they are shown: distinct, shortened, or fit for PHYLIP and Newick."""

import re
from collections import Counter
from collections.abc import Sequence

from ncdcli.core.prefixes import common_prefix
from ncdcli.writers.rows import printable


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with _2, _3 and so on after any that an earlier one has taken."""
    reserved = set(names)
    counts: Counter[str] = Counter()
    result = []
    for name in names:
        unique = name
        counts[name] += 1
        if counts[name] > 1:
            while (unique := f"{name}_{counts[name]}") in reserved:
                counts[name] += 1
            reserved.add(unique)
        result.append(unique)
    return result


def for_phylip(names: Sequence[str]) -> list[str]:
    """PHYLIP has no quoting, and its programs copy names into Newick as they are."""
    return distinct([re.sub(r"[\s()\[\]:;,'\"]", "_", printable(name)) or "_" for name in names])


def without_common_ends(names: Sequence[str]) -> list[str]:
    """Paths without the folder, and the suffixes, that all of them have."""
    if len(names) < 2:
        return list(names)
    folder = common_prefix(names).rfind("/") + 1
    ending = common_prefix([name[folder:][::-1] for name in names])[::-1]
    suffix = len(ending) - ending.find(".") if "." in ending and "/" not in ending else 0
    short = [name[folder : len(name) - suffix] for name in names]
    return short if all(short) else list(names)


def of_width(names: Sequence[str], width: int) -> list[str]:
    """Distinct names in ASCII. If any must be cut, each ends with its position from 1."""
    short = [re.sub(r"[^!-~]", "_", name) for name in without_common_ends(names)]
    if max(map(len, short)) <= width and len(set(short)) == len(short):
        return short
    endings = (f"_{number}" for number in range(1, len(names) + 1))
    return [name[: width - len(end)] + end for name, end in zip(short, endings, strict=True)]


def for_newick(names: Sequence[str]) -> list[str]:
    """An unquoted underscore would be read as a space."""
    return [
        name if re.fullmatch(r"[A-Za-z0-9./-]+", name) else "'{}'".format(name.replace("'", "''"))
        for name in distinct([printable(name) for name in names])
    ]


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def shortened(text: str, width: int = 40) -> str:
    """A name for a plot or table: its end, which is what tells paths apart."""
    text = printable(text)
    return text if len(text) <= width else "…" + text[1 - width :]


def abridged(text: str, width: int) -> str:
    """The start of a text."""
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"
