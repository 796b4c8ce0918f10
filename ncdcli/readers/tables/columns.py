"""Which columns of a table hold the label, the text and the id."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ncdcli.core.errors import DataError, UsageError
from ncdcli.core.records import find_column, plain_name
from ncdcli.readers.layout import Layout
from ncdcli.readers.tables.rows import Row

LABEL_NAMES = (
    *("label", "labels", "class", "category", "target", "intent", "sentiment", "topic", "tag"),
    *("language", "lang", "type", "y"),
)
_LIST_NAMES = ("tags", "categories", "topics", "classes")  # if no column has one of those
TEXT_NAMES = (
    *("text", "title", "headline", "subject", "summary", "description", "body", "content"),
    *("message", "sentence", "review", "comment", "question", "query", "document", "tweet"),
    *("utterance", "abstract", "sequence"),
)
_HEADINGS = ("title", "headline", "subject")  # the text itself may lie beside them, by any name
MISSING = frozenset([b"", b"?", b"na", b"n/a", b"nan", b"null"])  # in any letter case
SAMPLE_ROWS = 2000  # that decide what a column holds
PROSE_WORDS = 4  # a label seldom has more, and a text seldom has fewer
_COUNTED_BYTES = 400  # of a value; these hold more words than any label
_BYTES_PER_WORD = 16  # in a script without spaces: about five characters
_MOST_DISTINCT_SHARE = 0.75  # of the values of a column of labels, even in a small file


def words_of(name: str) -> list[str]:
    """The words of a name such as `ticket_text`, `ticket.text` or `TicketText`."""
    return plain_name(re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", " ", name)).split()


def is_blank(row: Row) -> bool:
    return not any(map(bytes.strip, row))


def column_of(rows: Sequence[Row], at: int) -> list[bytes]:
    return [row[at].strip() for row in rows if at < len(row)]


def usual_words(values: Sequence[bytes]) -> float:
    """The usual length in words, counting long unspaced text as several."""
    from statistics import median  # which takes 3 ms, and whole files have no use for it

    return median(
        max(len(value[:_COUNTED_BYTES].split()), len(value) // _BYTES_PER_WORD)
        for value in values or [b""]
    )


def _is_mostly_filled(values: Sequence[bytes]) -> bool:
    return 2 * values.count(b"") < len(values)


def is_label_like(values: Sequence[bytes]) -> bool:
    """Whether values are short and recur."""
    recur = len(set(values)) <= _MOST_DISTINCT_SHARE * len(values)
    return _is_mostly_filled(values) and recur and usual_words(values) <= PROSE_WORDS


class NoLabels(Exception):
    """A file that may lack labels does."""


class Roles(NamedTuple):
    """Positions of columns, from 0."""

    id: int | None
    label: int | None
    text: list[int]
    group: int | None = None


class Columns:
    """A table's header, if it has one, and a sample of its rows. `where` starts each message."""

    def __init__(self, where: str, header: list[str], sample: list[Row], layout: Layout) -> None:
        self.where, self.header, self.sample, self.layout = where, header, sample, layout
        self.names = [plain_name(name) for name in header]
        self.width = len(header) or Counter(map(len, sample)).most_common(1)[0][0]
        while self.width > 1 and self._is_spare(self.width - 1):
            self.width -= 1

    def _is_spare(self, at: int) -> bool:
        """Spreadsheets save empty columns at the right, and the odd text spills into them."""
        values = self.values(at)
        if self.header and not self.layout.table:
            return not self.names[at] and not _is_mostly_filled(values)
        return not self.name(at) and not any(values)

    def values(self, at: int) -> list[bytes]:
        return column_of(self.sample, at)

    def name(self, at: int) -> str:
        """A column's plain name, or nothing if there is no header."""
        return self.names[at] if at < len(self.names) else ""

    def title(self, at: int) -> str:
        """A column as --label would name it."""
        return self.header[at] if self.name(at) else str(at + 1)

    def require(self, option: str, wanted: str) -> int:
        column = find_column(wanted, self.names, self.width)
        if column is None:
            there = ", ".join(self.header) or f"1 to {self.width}"
            raise DataError(f"{self.where}: no column {wanted!r} for {option}; there are {there}")
        return column

    def _named(
        self, choices: Sequence[str], free: Sequence[int], fits: Callable[[int], bool]
    ) -> list[int]:
        """The columns with one of these names or, failing that, with one as a word of theirs.

        `review_date` is no text and `topic_score` no label, so a word counts only where it `fits`.
        """
        named = [at for at in free if at < len(self.names)]
        exact = [at for at in named if self.names[at] in choices]
        partly = [at for at in named if not set(choices).isdisjoint(words_of(self.header[at]))]
        return exact or list(filter(fits, partly)) or (partly if len(free) <= 2 else [])

    def _is_wordy(self, at: int) -> bool:
        return usual_words(self.values(at)) >= 2

    def _is_prose(self, at: int) -> bool:
        return usual_words(self.values(at)) >= PROSE_WORDS

    def _is_label_like(self, at: int) -> bool:
        return is_label_like(self.values(at))

    def _holds_known_labels(self, at: int) -> bool:
        known, values = self.layout.known, self.values(at)
        return bool(known and 2 * sum(value in known for value in values) > len(values))

    def only_label(self, candidates: Sequence[int]) -> int:
        """The label's column, unless there is a real choice, which is the user's to make."""
        plainly = [at for at in candidates if self.name(at) == "label"]
        varied = [at for at in candidates if len(set(self.values(at)) - {b""}) > 1]
        choice = plainly or varied or candidates
        if len(choice) > 1 and self.layout.labelled:
            titles = list(map(self.title, choice))
            raise DataError(
                f"{self.where}: columns {', '.join(titles[:-1])} and {titles[-1]} could each be "
                "the label; name one with --label"
            )
        return choice[0]

    def id(self) -> int | None:
        wanted = self.layout.id
        if wanted and not self.layout.labelled:
            return self.require("--id", wanted)
        # Training data need not have the queries' id column.
        return find_column(wanted if wanted and self.width > 2 else "id", self.names, self.width)

    def group(self) -> int | None:
        if not self.layout.group:
            return None
        at = self.require("--group", self.layout.group)
        if self.names[at : at + 1] == ["label"] and not self.layout.label:
            raise UsageError("--group names the labels; give a column such as the author")
        return at

    def _label(self, free: list[int]) -> int | None:
        """Only labelled data must have one. In other data it is found to be left out."""
        layout = self.layout
        if layout.label and layout.labelled:
            return self.require("--label", layout.label)
        given = find_column(layout.label, self.names, self.width) if layout.label else None
        if given is not None:
            return given if self.width > 1 and given in free else None
        if len(free) > 1 and (holding := list(filter(self._holds_known_labels, free))):
            return holding[0]
        for names in (LABEL_NAMES, _LIST_NAMES):
            if named := self._named(names, free, self._is_label_like):
                return self.only_label(named)
        texts = self._named(TEXT_NAMES, range(self.width), self._is_wordy)
        free = [at for at in free if at not in texts]
        likely = list(filter(self._is_label_like, free)) if self.width > 1 else []
        if layout.labelled:
            return self._label_by_values(free, likely, has_text=bool(texts or layout.text))
        if not texts and free:  # a few texts may be short and recur, as labels do
            wordiest = max(free, key=lambda at: usual_words(self.values(at)))
            likely = [at for at in likely if at != wordiest or not self._is_wordy(at)]
        return likely[0] if len(likely) == 1 or 0 in likely else None

    def _label_by_values(self, free: list[int], likely: list[int], has_text: bool) -> int:
        if self.layout.may_lack_labels and (self.header or 0 not in likely):
            raise NoLabels
        if len(free) == 1:
            return free[0]
        if likely:
            # A text may be short and recur too, and then it is taken to be the last column.
            lacks_text = likely == free and not has_text
            return self.only_label(likely[:-1] if lacks_text else likely)
        if self.width == 2 and len(free) == 2:
            from statistics import median

            first, second = (median(map(len, self.values(at) or [b""])) for at in free)
            is_wordier = usual_words(self.values(0)) > usual_words(self.values(1))
            return 1 if first > 2 * second and is_wordier else 0
        there = ", ".join(map(self.title, range(self.width)))
        raise DataError(
            f"{self.where}: cannot tell which column is the label; "
            f"name it with --label, and the text with --text, from {there}"
        )

    def _text(self, free: list[int]) -> list[int]:
        prose, wordy = list(filter(self._is_prose, free)), list(filter(self._is_wordy, free))
        if named := self._named(TEXT_NAMES, free, self._is_wordy):
            only_headings = all(self.names[at] in _HEADINGS for at in named)
            return sorted({*named, *prose}) if only_headings else named
        if self.layout.filtered and free:  # rows that differ in any of these are not duplicates
            return free
        if len(free) == 1 or not (free or self.header):
            return free or [self.width]  # without one, each row is reported as lacking its text
        if self.header and len(prose) == 1:
            return prose
        if self.header and (self.layout.labelled or not free):
            raise DataError(
                f"{self.where}: cannot tell which column is the text; "
                f"name it with --text, from {', '.join(self.header)}"
            )
        return wordy or [max(free, key=lambda at: sum(map(len, self.values(at))))]

    def given_text(self) -> list[int]:
        """The columns that --text names, unless it is meant for another file."""
        wanted = self.layout.text
        absent = any(find_column(name, self.names, self.width) is None for name in wanted)
        return [] if self.layout.shared and absent else [self.require("--text", n) for n in wanted]

    def roles(self) -> Roles:
        identity, given = self.id(), self.given_text()
        group = self.group()
        free = [at for at in range(self.width) if at not in (identity, group, *given)]
        label = self._label(free)
        if self.layout.filtered and not self._named(TEXT_NAMES, free, self._is_wordy):
            label = label if self.layout.label else None  # it may as well be a town or a size
        if label in given and self.layout.labelled:
            raise DataError(f"{self.where}: --label and --text name one column; give each its own")
        return Roles(
            identity, label, given or self._text([at for at in free if at != label]), group
        )

    def describe(self, roles: Roles, text: str = "text") -> str:
        """What was chosen, for `-v`."""
        single = {"label": roles.label, "id": roles.id, "group": roles.group}
        parts = [f"{role} {self.title(at)}" for role, at in single.items() if at is not None]
        return ", ".join([f"{text} {' + '.join(map(self.title, roles.text))}", *parts])
