"""Learns templates from shapes, one shape at a time.

A shape that no template covers becomes a template. Where several differ in one place, it is shorter
to write one template and a list of values, so they merge. Two words in one place are usually two
events, and many are a value. A place becomes a value in three ways:

- **Siblings.** Templates that are the same but for this word have enough words there.
- **Near siblings.** They have many words there, and agree before it and mostly after it. This
  finds the first of several values, and siblings then find the rest.
- **A key** has been followed by enough different words, in any templates.

A word also fits where an earlier template has a value. So add the commonest shapes first: a rare
word among many numbers is one more value, but a rare number among words is another event.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ncdcli.compressors.template.shapes import END_OF_QUOTE, LEVEL_WORDS, STAR, Shape

# Tuned on Loghub's samples: see `tests/bench/bench_logs.py`.
_SIBLINGS = 4  # different words that make a place a value; a masked value counts as two
_NEAR_SIBLINGS = 6
_KEY_VALUES = 4
_MIN_CONTEXT = 2  # fixed words that a template must keep; "<*> failed" would cover too much
_MIN_CONTEXT_TO_GUESS = 3  # for a word to fit where only numbers and the like have been

_NAME_CUES = frozenset([b"user", b"username", b"host", b"hostname"])  # then two siblings suffice
_EVENT_KEY = re.compile(rb"(?i)msg|mess|event|action|text|log=|body|^op|type|kind|desc")
_MAX_QUOTED_VALUE = 2  # words; more are a message
_ANY_WORD = 12  # with so many words in one place, even those that look like verbs are values
MAX_TEMPLATES = 50_000  # later ones are not compared with siblings, which takes 5 KB each

# Gaps that have held one word, and two. STAR < _SLOT < _WIDE_SLOT, so `max` picks the wider gap.
_SLOT, _WIDE_SLOT = b"?", b"@"
_ROOM = {None: 0, STAR: 1, _SLOT: 1, _WIDE_SLOT: 2}  # how many words fit in each kind of gap


class Template(NamedTuple):
    words: Shape
    gaps: dict[int, bytes]  # a star or a slot, keyed by the number of words before it

    @classmethod
    def of(cls, shape: Iterable[bytes]) -> "Template":
        words: list[bytes] = []
        gaps: dict[int, bytes] = {}
        for token in shape:
            if token in _ROOM:
                earlier = gaps.get(len(words), STAR)
                gaps[len(words)] = _WIDE_SLOT if earlier == token == _SLOT else max(earlier, token)
            elif token != END_OF_QUOTE:
                words.append(token)
        return cls(tuple(words), gaps)

    def tokens(self, slots: Iterable[int] = ()) -> Iterator[bytes]:
        """Yield the template as a shape, with a slot in place of each word that `slots` lists."""
        replaced = set(slots)
        for at in range(len(self.words) + 1):
            if at in self.gaps:
                yield self.gaps[at]
            if at < len(self.words):
                yield _SLOT if at in replaced else self.words[at]


@dataclass(slots=True)
class _Node:
    """A node in the trie of the templates' words."""

    children: dict[bytes, "_Node"] = field(default_factory=dict)
    has_gap: bool = False  # whether any template through this node has a gap here
    template: int | None = None  # the template that ends here


def _is_key(word: bytes) -> bool:
    return word.endswith(b"=")


def _is_verb(word: bytes) -> bool:
    return len(word) > 4 and word.lower().endswith((b"ed", b"ing"))


def _may_be_value(words: Shape, at: int) -> bool:
    """Whether a word may be a value. A key may not, nor may a word that names an event."""
    names_event = at > 0 and _is_key(words[at - 1]) and _EVENT_KEY.search(words[at - 1])
    return not (_is_key(words[at]) or names_event)


def _context(words: Shape, places: Iterable[int]) -> int:
    """Count the words at `places` that tell a line's kind: not keys, their values or levels."""

    def tells(at: int) -> bool:
        is_keyed = at > 0 and _is_key(words[at - 1]) and not _EVENT_KEY.search(words[at - 1])
        return not (is_keyed or _is_key(words[at]) or words[at].lower() in LEVEL_WORDS)

    return sum(map(tells, places))


class Miner:
    """Templates are identified by number. `root` gives the one that a template has merged into."""

    def __init__(self) -> None:
        self.templates: list[Template] = []
        self._merged_into: list[int] = []
        self._members: defaultdict[int, list[int]] = defaultdict(list)
        self._trie = _Node()
        # For each hash of a place's context: the words seen there, each with a template.
        self._places: defaultdict[int, dict[bytes, int]] = defaultdict(dict)
        self._values_of_key: defaultdict[bytes, set[bytes]] = defaultdict(set)
        self._valued_keys: set[bytes] = set()
        self._holders_of_key: defaultdict[bytes, list[int]] = defaultdict(list)

    def root(self, number: int) -> int:
        while self._merged_into[number] != number:
            number = self._merged_into[number]
        return number

    def _merge(self, number: int, into: int) -> None:
        number, into = self.root(number), self.root(into)
        if number != into:
            self._merged_into[number] = into
            self._members[into].append(number)

    def members(self, number: int) -> Iterator[int]:
        """Yield the templates that have merged into this one, directly or not."""
        for member in self._members.get(number, ()):
            yield member
            yield from self.members(member)

    def _with_keys_filled(self, shape: Shape) -> Template:
        """Make a template, joining a short quoted value into one word. A valued key gets a slot."""
        tokens = list(shape)
        for at, key in enumerate(tokens[:-1]):
            if _is_key(key) and not _EVENT_KEY.search(key):
                value = tokens[at + 1 : at + 2 + _MAX_QUOTED_VALUE]
                value = value[: value.index(END_OF_QUOTE) if END_OF_QUOTE in value else 1]
                if value and not any(map(_is_key, value)):
                    word = STAR if STAR in value else b" ".join(value)
                    word = _SLOT if key in self._valued_keys else word
                    padding = [END_OF_QUOTE] * (len(value) - 1)  # so later tokens do not move
                    tokens[at + 1 : at + 1 + len(value)] = [word, *padding]
        return Template.of(tokens)

    def _fits(self, words: Shape, number: int, skipped: list[tuple[int, int]]) -> bool:
        """Whether a template has room for the `skipped` words, each given as (gap, position)."""
        template = self.templates[number]
        gaps = [gap for gap, _ in skipped]
        guesses = [at for gap, at in skipped if template.gaps.get(gap) == STAR]
        if len(guesses) > 1 or any(gaps.count(gap) > _ROOM[template.gaps.get(gap)] for gap in gaps):
            return False
        if not guesses:
            return True
        context = _context(template.words, range(len(template.words)))
        return context >= _MIN_CONTEXT_TO_GUESS and not _is_verb(words[guesses[0]])

    def _covering(self, words: Shape, other_than: int | None = None) -> int | None:
        """Find a template that matches the words, trying equal words before gaps, or None."""
        pending: list[tuple[_Node, int, list[tuple[int, int]]]] = [(self._trie, 0, [])]
        tried = set()
        while pending:
            node, at, skipped = pending.pop()
            if at == len(words):
                number = node.template
                if number not in (None, other_than) and self._fits(words, number or 0, skipped):
                    return number
            elif (id(node), at) not in tried:
                tried.add((id(node), at))
                gap = at - len(skipped)
                in_gap = sum(earlier == gap for earlier, _ in skipped)
                if node.has_gap and in_gap < _ROOM[_WIDE_SLOT] and _may_be_value(words, at):
                    pending.append((node, at + 1, [*skipped, (gap, at)]))
                if child := node.children.get(words[at]):
                    pending.append((child, at + 1, skipped))
        return None

    def find(self, shape: Shape) -> Shape:
        """The words of the shape's template, or its own if none covers it. Nothing is learnt."""
        words = self._with_keys_filled(shape).words
        number = self._covering(words)
        return words if number is None else self.templates[self.root(number)].words

    def _insert(self, template: Template, number: int) -> None:
        node = self._trie
        for at, word in enumerate(template.words):
            node.has_gap |= at in template.gaps
            node = node.children.get(word) or node.children.setdefault(word, _Node())
        node.has_gap |= len(template.words) in template.gaps
        node.template = number

    def add(self, shape: Shape) -> int:
        """The number of the shape's template, which is a new one if no earlier one covers it."""
        template = self._with_keys_filled(shape)
        number = self._covering(template.words)
        if number is not None:
            known = self.templates[number]
            if known.words == template.words:
                for gap, kind in template.gaps.items():
                    known.gaps[gap] = max(known.gaps.get(gap, STAR), kind)
                self._insert(known, number)
            return self.root(number)
        number = len(self.templates)
        self.templates.append(template)
        self._merged_into.append(number)
        self._insert(template, number)
        if number < MAX_TEMPLATES:
            self._count_values_of_keys(number)
            self._compare_with_siblings(number)
        return self.root(number)

    def _count_values_of_keys(self, number: int) -> None:
        words, gaps = self.templates[number]
        for at, key in enumerate(words[:-1]):
            has_word = _is_key(key) and at + 1 not in gaps and _may_be_value(words, at + 1)
            if has_word and key not in self._valued_keys:
                self._values_of_key[key].add(words[at + 1])
                self._holders_of_key[key].append(number)
                if len(self._values_of_key[key]) == _KEY_VALUES:
                    self.make_valued(key)

    def make_valued(self, key: bytes) -> None:
        """Treat every word after this key as a value, in earlier templates and in later ones."""
        self._valued_keys.add(key)
        for holder in self._holders_of_key.pop(key, ()):
            self._merge(holder, self.add(tuple(self.templates[holder].tokens())))

    def _compare_with_siblings(self, number: int) -> None:
        words, gaps = self.templates[number]
        context = _context(words, range(len(words)))
        for gap in list(gaps) if context >= _MIN_CONTEXT else ():
            self._meet_siblings(words[:gap], words[gap:], STAR, number)
        for at, word in enumerate(words if context > _MIN_CONTEXT else ()):
            if self.root(number) == number and _may_be_value(words, at):
                self._meet_siblings(words[:at], words[at + 1 :], word, number)
                for ahead in (at + 1, at + 2):  # a name may have two words
                    place = words[:at], len(words), ahead, words[ahead : ahead + 1]
                    self._meet_near_siblings(self._places[hash(place)], at, number)

    def _meet_siblings(self, before: Shape, after: Shape, word: bytes, number: int) -> None:
        siblings = self._places[hash((before, after))]
        siblings[word] = number
        if len(siblings) < 2:
            return
        values = [word for word in siblings if len(siblings) >= _ANY_WORD or not _is_verb(word)]
        needed = 2 if before and before[-1].lower() in _NAME_CUES else _SIBLINGS
        if len(values) + (STAR in siblings) >= needed:
            members = [siblings.pop(value) for value in values]
            merged = self.add((*before, _SLOT, *after))
            for member in members:
                self._merge(member, merged)

    def _meet_near_siblings(self, near_siblings: dict[bytes, int], at: int, number: int) -> None:
        words = self.templates[number].words
        if _is_verb(words[at]):
            return
        near_siblings[words[at]] = number
        if len(near_siblings) < _NEAR_SIBLINGS:
            return
        members = list(near_siblings.values())
        del near_siblings[next(iter(near_siblings))]  # the oldest, so that unrelated ones age out
        columns = zip(*(self.templates[member].words for member in members), strict=True)
        kinds = [len(set(column)) for column in columns]
        slots = [place for place, count in enumerate(kinds) if count > _NEAR_SIBLINGS // 2]
        agreed = _context(words, (place for place, count in enumerate(kinds) if count == 1))
        varied = _context(words, (place for place, count in enumerate(kinds) if count > 1))
        if agreed >= max(varied, _MIN_CONTEXT):
            near_siblings.clear()
            for member in members:
                self._merge(member, self.add(tuple(self.templates[member].tokens(slots))))

    def settle(self) -> None:
        """Merge each template into any that came later and covers it with slots."""
        for number, (words, _) in enumerate(self.templates):
            if self.root(number) == number:
                other = self._covering(words, other_than=number)
                if other is not None and self._has_slots_for(other, words):
                    self._merge(number, other)

    def _has_slots_for(self, number: int, words: Shape) -> bool:
        own, gaps = self.templates[number]
        return sum(_ROOM[kind] for kind in gaps.values() if kind != STAR) >= len(words) - len(own)
