"""What each language pays for a word, and for a text.

A word costs its spelling, under a PPM model of the language's distinct words, less a discount if it
is one of the language's common words. Any text may hold names and foreign words, so no word costs a
language much more than it costs the language that suits it best.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ncdcli.classifiers.base import Context, Model, Scores
from ncdcli.classifiers.class_table import ClassTable
from ncdcli.classifiers.languages.words import (
    IS_CAPITAL,
    Letters,
    SpeltWords,
    has_letters,
    prose,
    standard,
)
from ncdcli.classifiers.ppm import model as ppm
from ncdcli.compressors.phrase.quoting import MAX_QUOTED
from ncdcli.compressors.phrase.vocabulary import Vocabulary
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item, content
from ncdcli.core.jit import kernel, u64
from ncdcli.core.kinds import is_binary
from ncdcli.core.stored import ANY, Fields, Stored
from ncdcli.parallel.workers import Workers

_UNWRITTEN = 30.0  # nats behind the rest, for a language in whose scripts a text has no word
_HEAD_BYTES = 4096  # of a file, which show whether it is text
_MAX_WORD_LETTERS = 40  # letters; a longer run is a sequence or a code
_USUAL_NATS = 3.0  # for each letter; real words cost less, and random letters more


class Limits(NamedTuple):
    """In nats, the most that a word costs a language beyond its least cost in any."""

    word: float  # if the language is written in the word's script
    name: float  # the same, for a word with a capital that does not begin the text
    stray: float  # if it is not
    stray_letter: float  # the same, for each letter
    least_stray: float  # its whole cost is at least this, since "the" is seldom borrowed


@kernel
def _add_savings(
    nats: Array, ceilings: Array, strays: Array, texts: Array, languages: Array, savings: Array
) -> None:
    """Add what each of a script's languages saves on each word, against one that lacks the script.

    nats: float64 (words, languages of the script)
    ceilings, strays: float64, for each word; texts: int64, for each word
    languages: int32, a column of `savings` for each column of `nats`
    """
    for word in range(len(nats)):
        row = savings[u64(texts[word])]
        for column in range(len(languages)):
            row[u64(languages[column])] += strays[word] - min(nats[word, column], ceilings[word])


@dataclass
class Script:
    languages: Array  # int32: the classes that are written in it
    spelling: ppm.Ppm
    common_words: Array  # their keys
    discounts: ClassTable
    limits: Limits

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self.common_words)

    def add_savings(self, words: SpeltWords, rows: Array, texts: Array, savings: Array) -> Array:
        """Of the words in these rows. Returns how familiar each is."""
        nats, lengths, _ = self.spelling.code_lengths_of(words.spellings.pick(rows))
        ids = self.vocabulary.ids(words.keys[rows])
        nats -= self.discounts.rows(ids)
        least, letters, limits = nats.min(axis=1), lengths - 1, self.limits
        is_name = (words.entries[rows] & IS_CAPITAL > 0) & (texts[rows] == texts[rows - 1])
        ceilings = least + np.where(is_name & (rows > 0), limits.name, limits.word)
        strays = least + np.minimum(limits.stray, limits.stray_letter * letters)
        strays = np.maximum(strays, limits.least_stray * (letters > 1))
        _add_savings(nats, ceilings, strays, texts[rows], self.languages, savings)
        if len(self.languages) == 1:  # the script alone names it
            return np.ones(len(rows))
        likeness = np.exp(_USUAL_NATS - least / lengths).clip(max=1) * (
            letters <= _MAX_WORD_LETTERS
        )
        return np.where(ids >= 0, 1, likeness)

    def store(self) -> Fields:
        return {
            "languages": self.languages,
            "spelling": self.spelling.store(),
            "common_words": self.common_words,
            "discounts": self.discounts.store(),
            "limits": self.limits._asdict(),
        }

    @classmethod
    def restore(cls, stored: Stored, context: Context) -> "Script":
        languages = stored.bounded("languages", np.int32, ANY, least=0, below=context.classes)
        stored.require("languages", len(languages) > 0)
        keys = stored.array("common_words", np.uint64, ANY)
        return cls(
            languages=languages,
            spelling=ppm.restore(stored.part("spelling"), context._replace(classes=len(languages))),
            common_words=keys,
            discounts=ClassTable.restore(stored.part("discounts"), len(keys), len(languages)),
            limits=Limits(*map(stored.part("limits").positive, Limits._fields)),
        )


@dataclass
class Languages(Model):
    alphabet: Letters  # a letter whose script is not in `scripts` is of no language that we know
    scripts: list[Script]
    priors: Array  # in nats

    @property
    def confidence_feature_count(self) -> int:
        return 1

    def are_queries(self, texts: Sequence[Item], are_files: Sequence[bool]) -> Sequence[object]:
        return [
            has_letters(text) and not (is_file and is_binary(content(text, _HEAD_BYTES)))
            for text, is_file in zip(texts, are_files, strict=True)
        ]

    def prepare(self, workers: Workers) -> None:
        """Of the largest script, which nearly every text has some words in."""
        script = max(self.scripts, key=lambda script: len(script.common_words))
        if "vocabulary" not in vars(script):  # so that later calls start no threads
            tables = [script, script.spelling]
            list(workers.map(attrgetter("vocabulary"), tables, "loading", releases_gil=True))

    def estimated_ns(self, nbytes: int) -> int:
        return 4000 + 100 * nbytes

    def _score(self, words: SpeltWords, texts: Array, count: int) -> Scores:
        savings = np.tile(self.priors, (count, 1))
        is_written = np.zeros(savings.shape, bool)
        familiarity = np.zeros(len(texts))
        numbers = words.scripts
        for number, script in enumerate(self.scripts):
            if len(rows := np.flatnonzero(numbers == number)):
                familiarity[rows] = script.add_savings(words, rows, texts, savings)
                is_written[np.ix_(np.unique(texts[rows]), script.languages)] = True
        last = savings.min(axis=1, keepdims=True) - _UNWRITTEN
        counts = np.bincount(texts, minlength=count).clip(1)
        return Scores(
            by_class=np.where(is_written, savings, last),
            confidence_features=1 / np.sqrt(counts)[:, None],
            familiarity=np.bincount(texts, familiarity, count) / counts,
        )

    def score(self, items: Sequence[Item]) -> Scores:
        texts = [standard(prose(item)) for item in items]
        return self._score(*self.alphabet.cut(texts), len(items))

    def explain(self, item: Item, label: int, neighbours: Array) -> list[str]:
        """The words on which the label leads the mean language most."""
        text = standard(prose(item))
        words, _ = self.alphabet.cut([text])
        count = len(words.keys)
        alone = self._score(words, np.arange(count), count).by_class
        leads: Counter[str] = Counter()
        for (start, end), lead in zip(words.spans, alone[:, label] - alone.mean(1), strict=True):
            leads[text[start:end]] += lead
        return [word for word, lead in leads.most_common(MAX_QUOTED) if lead > 0]

    def store(self) -> Fields:
        return {
            "alphabet": self.alphabet.store(),
            "scripts": [script.store() for script in self.scripts],
            "priors": self.priors,
        }


def restore(stored: Stored, context: Context) -> Languages:
    stored.require("scripts", stored.parts("scripts"))
    return Languages(
        alphabet=Letters.restore(stored.part("alphabet")),
        scripts=[Script.restore(part, context) for part in stored.parts("scripts")],
        priors=stored.finite("priors", np.float64, context.classes),
    )
