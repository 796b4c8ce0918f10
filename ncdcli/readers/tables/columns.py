"""Which columns of a table hold the id, the label and the text.

Options come first, then the way that the references were read, and then the columns' own names.
An option that names what the rule would choose anyway changes nothing.
Below, "their" columns are those of the references.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from ncdcli.core.errors import DataError, UsageError
from ncdcli.core.schema import Columns, find_column, plain_name
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.tables.names import (
    ATTRIBUTE_LABELS,
    HEADINGS,
    LABEL_NAMES,
    PLAIN_LABELS,
    ROW_INDEXES,
    TEXT_NAMES,
    is_label_name,
)
from ncdcli.readers.tables.sample import Sample, repeats

_NO_COLUMNS = Columns(header=(), width=0, text=())
_NAMES_SHOWN = 12  # in a message


class Choice(NamedTuple):
    columns: Columns
    group: int | None = None
    may_hold_labels: bool = False  # true for queries whose columns differ from training's


def _listed(titles: Iterable[str]) -> str:
    titles = list(titles)
    more = ["..."] if len(titles) > _NAMES_SHOWN else []
    return ", ".join(titles[:_NAMES_SHOWN] + more)


def is_bound(layout: Layout) -> bool:
    """Whether the references' columns must be used: a classifier's, or those that a user chose."""
    like = layout.like.columns
    meets_classifier = layout.labels is not Labels.OPTIONAL and bool(layout.known)
    return like is not None and (like.is_chosen or like.are_attributes or meets_classifier)


class Chooser:
    """Chooses the columns of the file whose first table is `sample.own`.

    With `may_lack_any`, the table is some objects of a stream, and a missing field counts as empty.
    """

    def __init__(self, name: str, sample: Sample, layout: Layout, *, may_lack_any: bool) -> None:
        self._table = table = sample.own
        self._sample, self._layout, self._may_lack_any = sample, layout, may_lack_any
        self._names = table.names or [""] * table.width
        self._own = Columns(table.header, table.width, text=(), delimiter=table.delimiter)
        self._like = layout.like.columns or _NO_COLUMNS
        self._is_training = layout.labels is Labels.NEEDED
        self._is_bound = is_bound(layout)
        self._where = f"{name}:{table.lines[0]}" if may_lack_any else name

    def _error(self, problem: str) -> DataError:
        return DataError(f"{self._where}: {problem}")

    def _titles(self, columns: Iterable[int] | None = None) -> str:
        return _listed(map(self._own.title, columns or range(self._table.width)))

    def _named(self, *names: str) -> list[int]:
        return [at for name in dict.fromkeys(names) for at in self._table.places.get(name, ())]

    def _theirs(self, *columns: int | None) -> list[int]:
        """Return this table's columns that have the same names as these reference columns."""
        header = self._like.header
        return self._named(*(plain_name(header[at]) for at in columns if header and at is not None))

    def _find(self, wanted: str) -> list[int]:
        """The column that an option names, or all that are nested within it."""
        name = plain_name(wanted)
        if named := self._named(name):
            return named
        nested = [at for at, own in enumerate(self._names) if own.startswith(f"{name}.")]
        numbered = find_column(wanted, (), self._table.width)
        return nested or ([] if numbered is None else [numbered])

    def _given(self, option: str, wanted: str | None, *, may_lack: bool) -> list[int]:
        """Like `_find`, but raise if it is absent, unless the option is for another input."""
        found = self._find(wanted) if wanted else []
        if wanted and not (found or may_lack or self._may_lack_any):
            raise self._error(f"no column {wanted!r} for {option}; there are {self._titles()}")
        return found

    def _ids(self) -> list[int]:
        """Return the id column, then any saved row index. Training may lack the queries' id."""
        layout = self._layout
        may_lack = (
            self._is_training or layout.is_shared or layout.id not in layout.own_column_options
        )
        given = self._given("--id", layout.id, may_lack=may_lack)
        if self._is_training and self._table.width <= 2:
            given = []
        unnamed = [0] if self._table.names[:1] == [""] else []
        indexes = [at for at, name in enumerate(self._names) if name.startswith(ROW_INDEXES)]
        return (given or self._theirs(self._like.id) or self._named("id"))[:1] + unnamed + indexes

    def _given_text(self, is_theirs: bool) -> list[int]:
        """The columns that --text names, unless it is meant for another input."""
        theirs = self._theirs(*self._like.text)
        if is_theirs and len(theirs) == len(self._like.text):
            return theirs
        may_lack = is_theirs or self._layout.is_shared
        each = [self._given("--text", name, may_lack=may_lack) for name in self._layout.text]
        return list(dict.fromkeys(chain(*each))) if all(each) or self._may_lack_any else []

    def _only(self, candidates: list[int]) -> int:
        if len(candidates) > 1:
            both = f"{self._titles(candidates[:-1])} and {self._titles(candidates[-1:])}"
            raise self._error(f"columns {both} could each be the label; name one with --label")
        if not candidates:
            advice = f"name it with --label, from {self._titles()}"
            raise self._error(f"cannot tell which column is the label; {advice}")
        return candidates[0]

    def _is_named_label(self, at: int) -> bool:
        """Whether a column is named like a label.

        If labels are optional, only `PLAIN_LABELS` count, unless the references have labels.
        """
        name, layout = self._names[at], self._layout
        if layout.labels is not Labels.OPTIONAL:
            return is_label_name(name)
        if name in LABEL_NAMES and layout.known and at not in self._theirs(*self._like.text):
            return True
        return name in PLAIN_LABELS

    def _named_labels(self, free: list[int], is_needed: bool) -> list[int]:
        """Find labels by --label, the references' label, or name. Prefer a nested `name`."""
        layout, like = self._layout, self._like
        may_lack = not is_needed and (layout.is_shared or like.width > 0)
        may_lack |= like.label is not None and like.find(layout.label or "") == like.label
        named = self._given("--label", layout.label, may_lack=may_lack)
        named = named or self._theirs(like.label)
        named = named or [at for at in free if self._is_named_label(at)]
        named = named or self._named(*layout.like.label_names)
        for ending in ("labels.name", "label.name", "label", "labels"):
            if best := [at for at in named if self._names[at].endswith(ending)]:
                return [min(best, key=lambda at: len(self._names[at]))]
        return named

    def _is_candidate(self, at: int) -> bool:
        """Whether a column may be the label: it varies, and repeats or is named like one."""
        values = self._sample.values(at)
        is_named = self._names[at].split(".")[-1] in LABEL_NAMES
        return len(set(values) - {b""}) > 1 and (is_named or repeats(values))

    def _label(self, free: list[int], has_text: bool) -> int | None:
        layout, table, like = self._layout, self._table, self._like
        is_needed = self._is_training and table.labels is None
        if named := self._named_labels(free, is_needed):
            return self._only(named) if is_needed else named[0]
        is_pair = len(free) == table.width == 2 and not (table.header or layout.attributes)
        if is_pair and (is_needed or layout.labels is Labels.OPTIONAL):
            known = [at for at in free if table.column(at)[0] in layout.known]
            if known or (like.width == 2 and not like.header and not is_needed):
                return known[0] if known else like.label
            return self._sample.label_of_two(is_needed)
        if not is_needed:
            return None
        if layout.attributes:
            return self._only([x for x in free if self._names[x] in ATTRIBUTE_LABELS] or free[-1:])
        others = [at for at in free if self._names[at] not in TEXT_NAMES + HEADINGS]
        if len(others) == 1 and (has_text or len(free) > 1 or not table.header):
            return others[0]
        return self._only(list(filter(self._is_candidate, others)))

    def _beside_label(self, free: list[int], label: int | None) -> list[int]:
        """Drop the label and columns that leak it, as `kind.url` does for `kind.name`."""
        name = "" if label is None else self._names[label]
        parent = name.removesuffix("name") if name.endswith(".name") else None
        is_training_on_other = self._is_training and label is not None and not is_label_name(name)
        hides_labels = self._layout.labels is not Labels.OPTIONAL and not is_training_on_other

        def leaks_label(own: str) -> bool:
            return bool(parent and own.startswith(parent)) or (hides_labels and is_label_name(own))

        return [at for at in free if at != label and not leaks_label(self._names[at])]

    def _text_by_names(self, free: list[int]) -> list[int]:
        """Return the columns with text-like names, or else all. The references' come first."""
        text, names = free, (*TEXT_NAMES, *self._layout.like.text_names)
        if not self._layout.attributes and any(self._names[at] in names for at in free):
            text = []
            for at in free:
                is_spill = not self._names[at] and at - 1 in text  # a stray comma split the text
                if self._names[at] in names + HEADINGS or is_spill:
                    text.append(at)
        ranks = {at: rank for rank, at in enumerate(self._theirs(*self._like.text))}
        if self._layout.labels is Labels.HIDDEN:  # hide label columns that training lacks too
            text = [x for x in text if x in ranks or self._names[x] not in LABEL_NAMES] or text
        return sorted(text, key=lambda at: ranks.get(at, len(ranks)))

    def _text_by_rule(self, free: list[int]) -> list[int] | None:
        """Choose text columns, the references' if those are binding. None means ambiguous."""
        like = self._like
        if not self._is_bound:
            return self._text_by_names(free)
        found = [at for at in self._theirs(*like.text) if at in free or self._names[at]]
        wanted = {plain_name(like.header[at]) for at in like.text if like.header} - {""}
        if found and wanted <= set(self._names):
            return found
        unused = set(self._theirs(*range(like.width))) - set(found)
        text = self._text_by_names([at for at in free if at not in unused])
        is_named = any(self._names[at] in TEXT_NAMES for at in text) and set(found) <= set(text)
        if self._table.is_sparse and not is_named and (found or not text):
            return found
        had_choice = like.is_chosen or (len(like.text) > 1 and bool(like.header))
        is_plain = is_named or len(free) == 1 or set(text) <= set(found) or not had_choice
        return text if text and is_plain and not like.are_attributes else None

    def _by_position(self) -> Columns | None:
        """Match columns to the references' by position, if either table has no header."""
        table, like = self._table, self._like
        if table.header and not like.are_attributes:
            may_match = like.is_chosen and not (like.header or self._named(*TEXT_NAMES))
        else:
            may_match = like.width > 0 and not (table.header and like.header)
        if not may_match:
            return None
        places = self._layout.known.places([table.column(at)[0] for at in range(table.width)], like)
        if places is None or (self._is_training and like.label not in places):
            if like.are_attributes:
                problem = f"{table.width} cells, where the training table has {like.width}"
                raise self._error(f"{problem}; give the same columns")
            return None
        own: dict[int | None, int] = {theirs: at for at, theirs in enumerate(places)}
        given = self._ids() if self._layout.id else []
        return replace(
            self._own,
            text=[own[at] for at in like.text],
            id=given[0] if given else own.get(like.id),
            label=own.get(like.label),
            is_chosen=like.is_chosen,
            are_attributes=like.are_attributes,
        )

    def _text(self, given: list[int], free: list[int], label: int | None) -> tuple[list[int], bool]:
        """Return the text columns, and whether --text overrode the default choice."""
        text = self._text_by_rule(self._beside_label(sorted({*free, *given}), label))

        def is_code(at: int) -> bool:
            return self._is_training and not self._is_bound and self._sample.renames(at, label)

        if given:
            has_them = text is not None and [at for at in text if at in given] == given
            is_usual = has_them and all(is_code(at) for at in text or () if at not in given)
            return given, not is_usual or self._layout.meets_files
        if text is None:
            raise self._error(
                f"has the columns {self._titles()}, where the references were read by "
                f"{_listed(self._like.text_titles())}; give those, or name others with --text"
            )
        return [at for at in text if len(text) > 1 and not is_code(at)] or text, False

    def choice(self) -> Choice:
        layout, like, table = self._layout, self._like, self._table
        group = next(iter(self._given("--group", layout.group, may_lack=False)), None)
        if group is not None and self._names[group] == "label" and not layout.label:
            raise UsageError("--group names the labels; give a column such as the author")
        is_theirs = bool(layout.text) and list(map(like.find, layout.text)) == list(like.text)
        given = self._given_text(is_theirs)
        same = None if layout.ignore and not like.is_chosen else self._by_position()
        if same and (is_theirs or not layout.text or given == same.text):
            return Choice(same, group)

        may_lack = layout.is_shared or like.is_chosen
        ignored = [
            at for x in layout.ignore for at in self._given("--ignore", x, may_lack=may_lack)
        ]
        ids = self._ids()
        taken = {*ids, group, *given, *ignored}
        free = [at for at in range(table.width) if at not in taken]
        label = self._label(free, has_text=bool(given))
        if label in given and self._is_training:
            raise self._error("--label and --text name one column; give each its own")
        label = None if label in given else label
        if self._may_lack_any and layout.text and not (given or is_theirs or layout.is_shared):
            return Choice(replace(self._own, id=next(iter(ids), None), label=label, is_chosen=True))
        text, is_chosen = self._text(given, free, label)
        text = given or [at for at in text if at not in ignored]
        if not text and layout.labels is Labels.OPTIONAL and label is not None:
            text, label = [label], None  # a list of names that are called labels
        if not (text or self._may_lack_any) and (table.header or layout.attributes):
            raise self._error(f"no column is left to compare; give --text, from {self._titles()}")
        columns = replace(
            self._own,
            text=text,
            id=ids[0] if ids else None,
            label=label,
            is_chosen=is_chosen or bool(ignored),
            are_attributes=layout.attributes,
        )
        are_others = not (is_chosen or set(text) <= set(self._theirs(*like.text)))
        return Choice(columns, group, are_others and layout.labels is Labels.HIDDEN)

    def _option(self, own: Sequence[int | None], theirs: int | None = None) -> list[str] | None:
        """Name just these columns for an option. If there are none, use the references' name."""
        columns = [at for at in own if at is not None]
        titles = list(map(self._own.title, columns))
        if theirs is not None and not columns:
            titles = [self._like.title(theirs)]
        found = list(dict.fromkeys(chain(*map(self._find, titles))))
        return titles if titles and found == columns else None

    def record(self, columns: Columns) -> None:
        """Record the options that would choose these columns. Attributes take no --text."""
        text = None if columns.are_attributes else self._option(columns.text)
        label = self._option([columns.label], self._like.label)
        id = self._option([columns.id], self._like.id)
        self._layout.record(text=text and tuple(text), label=label and label[0], id=id and id[0])
