"""Builds the `languages` model: python scripts/build_languages.py FOLDER

The sources are fetched into FOLDER: see `language_sources.py`. A first model is built without the
Declaration, in the languages that have much else. Its words, pairs and sentences are then unseen
text, which chose the constants below and sets the confidence.
"""

import random
import re
import sys
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import language_sources
import numpy as np
from language_words import Lexicon, Sources, alphabet, lexicon, scripts_of

from ncdcli.classifiers.calibration import Calibration
from ncdcli.classifiers.class_table import ClassTable
from ncdcli.classifiers.languages.model import Languages, Limits, Script
from ncdcli.classifiers.languages.words import Letters
from ncdcli.classifiers.ppm.counts import Weights, estimate, windows_of
from ncdcli.classifiers.ppm.model import Ppm
from ncdcli.classifiers.predictor import Predictor
from ncdcli.core.arrays import Array
from ncdcli.core.destination import destination
from ncdcli.core.schema import Schema
from ncdcli.storage import container, models

ORDER = 4  # letters of context; 5 gains little for half as much again in size
MIN_COUNT = 3  # of the longest n-grams; the rarer ones would double the file
SPELT_WORDS = 30_000  # the commonest of a language teach its spelling
COMMON_WORDS = 28_000  # of a language get a discount; as many as a file of 15 MB holds
LISTED_SHARE = 0.6  # of the words that have no frequency, those that a list holds
LISTED_POWER = 0.5  # their shares go as this power of their spelling's probability
SPELLING_STEP, DISCOUNT_STEP = 1 / 4, 1  # nats; rounded weights compress
PRIOR = 0.15  # nats for each e-fold of a language's words, which go with how much it is written
RARE_PRIOR, RARE_WORDS = 0.5, 3000  # further nats for each e-fold below that many words
KANJI_NATS = 1.5  # for each Chinese character in Japanese, which would have kana among them
FAMILIAR = 0.5  # the share of a text's words, below which confidence shrinks

LIMITS = Limits(word=14, name=6, stray=10, stray_letter=2, least_stray=11)
OWN_LIMITS = {
    "LATIN": LIMITS._replace(stray=2),  # every language borrows such words
    "CJK": LIMITS._replace(stray_letter=4),  # each of these three says more than a letter does
    "HANGUL": LIMITS._replace(stray_letter=4),
    "KANA": LIMITS._replace(stray_letter=6),
}

Lexicons = dict[str, dict[str, Lexicon]]  # by script, then by language


def _rounded(keys: Array, nats: Array, step: float) -> tuple[Array, Array]:
    values = (np.round(nats / step) * step).astype(np.float32)
    return keys[values != 0], values[values != 0]


def _commonest(words: list[str], shares: Array, count: int) -> list[str]:
    return [words[at] for at in np.argsort(-shares, kind="stable")[:count]]


def _spelling(letters: Letters, words: list[str], order: int) -> Weights:
    spellings = letters.cut(words)[0].spellings
    min_count = MIN_COUNT if len(words) > SPELT_WORDS // 2 else 1
    weights = estimate(windows_of(spellings).values, order, min_count)
    keys, values = _rounded(weights.keys, weights.values, SPELLING_STEP)
    return weights._replace(keys=keys, values=values)


def _merged(order: int, spellings: list[Weights]) -> Ppm:
    return Ppm.merge(order, "bytes", spellings, np.zeros((2, len(spellings))))


def _learn(letters: Letters, own: Lexicon, order: int) -> tuple[Weights, tuple[Array, Array]]:
    """A language's spelling, and the keys and discounts of its common words."""
    words = list(dict.fromkeys([*own.shares, *own.listed]))
    cut, _ = letters.cut(words)
    assert len(cut.keys) == len(words)
    shares = own.coverage * np.array([own.shares.get(word, 0) for word in words])
    # A list is in no useful order, so a sample of it stands for its commonest.
    luck = np.random.default_rng(0).random(len(words)) * 1e-9
    weights = _spelling(letters, _commonest(words, shares + luck, SPELT_WORDS), order)
    spelt = np.exp(-_merged(order, [weights]).code_lengths_of(cut.spellings).by_class[:, 0])

    unseen = 1 - own.coverage
    if own.listed:
        listed = list(map(set(own.listed).__contains__, words)) * spelt**LISTED_POWER
        shares += unseen * LISTED_SHARE * listed / listed.sum()
        unseen *= 1 - LISTED_SHARE
    discounts = np.log1p(shares / (unseen * spelt + 1e-300))
    kept = np.argsort(-shares * discounts, kind="stable")[:COMMON_WORDS]
    keys, firsts = np.unique(cut.keys[kept], return_index=True)
    weights = weights._replace(per_text=weights.per_text + np.log(unseen))
    return weights, _rounded(keys, discounts[kept][firsts], DISCOUNT_STEP)


def _script(name: str, letters: Letters, lexicons: dict[str, Lexicon], labels: list[str]) -> Script:
    is_shared = len(lexicons) > 1  # if not, the script alone names the language
    order = ORDER if is_shared and name != "CJK" else 0
    learnt = [_learn(letters, own, order) for own in lexicons.values()]
    if name == "CJK":
        at = list(lexicons).index("ja")
        weights, discounts = learnt[at]
        learnt[at] = weights._replace(per_text=weights.per_text - KANJI_NATS), discounts
    most = None if is_shared else 0
    common_words, table = ClassTable.merge(
        [(keys[:most], values[:most]) for _, (keys, values) in learnt]
    )
    return Script(
        languages=np.array(list(map(labels.index, lexicons)), np.int32),
        spelling=_merged(order, [weights for weights, _ in learnt]),
        common_words=common_words,
        discounts=table,
        limits=OWN_LIMITS.get(name, LIMITS),
    )


def lexicons_of(sources: Sources, held_out: list[str]) -> Lexicons:
    seen = {
        label: [] if label in held_out else text for label, text in sources.declarations.items()
    }
    lexicons: Lexicons = defaultdict(dict)
    for label, declaration in sources.declarations.items():
        for script in scripts_of(declaration):
            lexicons[script][label] = lexicon(sources._replace(declarations=seen), label, script)
    return lexicons


def build(lexicons: Lexicons, labels: list[str]) -> Languages:
    letters = alphabet(lexicons)
    sizes = dict.fromkeys(labels, 1)
    for by_label in lexicons.values():
        for label, own in by_label.items():
            sizes[label] = max(sizes[label], len(own.shares), min(len(own.listed), RARE_WORDS))
    scripts = [_script(name, letters, own, labels) for name, own in lexicons.items()]
    logs = np.log(list(sizes.values()))
    return Languages(
        letters, scripts, PRIOR * logs + RARE_PRIOR * logs.clip(max=np.log(RARE_WORDS))
    )


def unseen_texts(sources: Sources, held_out: list[str]) -> dict[str, list[tuple[str, bytes]]]:
    """Labelled single words, pairs of words and clauses."""
    rng = random.Random(0)
    texts = defaultdict(list)
    for label in held_out:
        text = "\n".join(sources.declarations[label])
        words = [word for word in re.split(r"[\s.,;:\d]+", text.lower()) if len(word) >= 5]
        choices = {
            "words": sorted(set(words)),
            "pairs": list(map(" ".join, pairwise(words))),
            "clauses": [clause for clause in re.split(r"[\n.,;]", text) if len(clause) >= 30],
        }
        for kind, some in choices.items():
            texts[kind] += [
                (label, each.encode()) for each in rng.sample(some, min(len(some), 200))
            ]
    return texts


def held_out_of(sources: Sources) -> list[str]:
    """Without its Declaration, a language that has little else would be far worse than it is."""
    translated = sources.libreoffice_messages.keys() & sources.word_lists.keys()
    rich = {*sources.frequencies, *translated, "nn"}
    rich.discard("uz")  # only the Declaration has it in Cyrillic
    return [label for label in sources.declarations if label in rich]


def calibration_of(sources: Sources, labels: list[str]) -> Calibration:
    held_out = held_out_of(sources)
    model = build(lexicons_of(sources, held_out), labels)
    items, truth = [], []
    for kind, rows in unseen_texts(sources, held_out).items():
        items += [text for _, text in rows]
        truth += [labels.index(label) for label, _ in rows]
        winners = model.score(items[-len(rows) :]).by_class.argmax(axis=1)
        print(f"{kind}: {np.mean(winners == truth[-len(rows) :]):.4f}")
    return replace(Calibration.fit(model.score(items), items, np.array(truth)), familiar=FAMILIAR)


def save(sources: Sources) -> None:
    labels = list(sources.declarations)
    predictor = Predictor(
        method="ppm",
        compressor=None,
        model=build(lexicons_of(sources, held_out=[]), labels),
        calibration=calibration_of(sources, labels),
        labels=labels,
        exact_labels=False,
        reference_ids=[],
        reference_labels=np.empty(0, np.int32),
        neighbours_shown=5,
        whole_files=False,
        has_class_files=False,
        schema=Schema(),
    )
    with destination(str(models.BUILT_IN["languages"])) as stream:
        models.save(predictor, stream, container.THOROUGH)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    save(Sources(*(getattr(language_sources, name)(folder) for name in Sources._fields)))
