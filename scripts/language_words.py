"""From the sources to what each language's words are, and how often each is used."""

import re
import sys
import unicodedata
from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np

from ncdcli.classifiers.languages import words
from ncdcli.classifiers.languages.words import Letters, standard

Texts = dict[str, list[str]]
Shares = dict[str, float]

_FIRST_CODE = 12  # PPM's markers are lower
_SAME_SCRIPT = {"HIRAGANA": "KANA", "KATAKANA": "KANA", "KATAKANA-HIRAGANA": "KANA"}
_VARIANTS = str.maketrans("şţςİ", "șțσi")  # Romanian is typed with either
# Accents that have no letter of their own, Hebrew and Arabic vowels, and invisible joiners.
_SILENT = re.compile(
    r"[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670\xad\u200c\u200d]"
)
_SERBIAN_LATIN = ["lj", "nj", "dž", *"abvgdđežzijklmnoprstćufhcčš"]
_TO_CYRILLIC = dict(zip(_SERBIAN_LATIN, "љњџабвгдђежзијклмнопрстћуфхцчш", strict=True))
_TO_LATIN = str.maketrans({cyrillic: latin for latin, cyrillic in _TO_CYRILLIC.items()})
_OFTEN_UNACCENTED = {"yo": 0.5, "ig": 0.5, "ro": 0.2, "vi": 0.05}  # the share of such text
_MIN_SCRIPT_SHARE = 0.1  # of a Declaration's letters, for a script to be the language's own
_TEXT_BESIDE_FREQUENCIES = 0.03  # of the weight; our texts are on few subjects
# The frequencies of Chinese lack its traditional characters, and those of Nynorsk are borrowed.
_OWN_TEXT_WEIGHTS = {"zh": 0.4, "nn": 0.3, "bs": 0.1, "hr": 0.1, "sr": 0.1}
_FREQUENCY_COVERAGE, _TEXT_COVERAGE = 0.9, 0.35  # of new text, by the words of each kind of source

# For a language without frequencies of its own: whose it takes, and all that share them.
_KIN = dict.fromkeys(["bs", "hr", "sr"], ("sh", ["bs", "hr", "sr"])) | {"nn": ("nb", ["nb", "nn"])}
_CHANCE_SHARE = 3e-6  # about one use in a language's translations
_FOREIGN_SHARE = 0.03  # of its frequency, for the other spelling of yat
_YAT_RATIO = 8  # two spellings whose frequencies differ by more are different words
_FOREIGN_ENGLISH = 5000  # the commonest English words, which every list from the web holds


class Sources(NamedTuple):
    declarations: Texts
    keywords: Texts
    django_messages: Texts
    libreoffice_messages: Texts
    word_lists: Texts
    frequencies: dict[str, Shares]


class Lexicon(NamedTuple):
    """One language in one script."""

    shares: Shares  # of running text
    coverage: float  # how much of new text those words make up
    listed: list[str]  # further words, of unknown frequency


@cache
def script_of(letter: str) -> str:
    """Empty for what is no letter."""
    name = unicodedata.name(letter, "").partition(" ")[0]
    if unicodedata.category(letter) not in ("Lu", "Ll", "Lt", "Lo", "Mn", "Mc") and letter != "ー":
        return ""
    return "" if name in ("VARIATION", "COMBINING") else _SAME_SCRIPT.get(name, name)


@cache
def _letters() -> dict[str, str]:
    found: dict[str, str] = defaultdict(str)
    for letter in map(chr, range(sys.maxunicode + 1)):
        if script_of(letter) and not _SILENT.match(letter):
            found[script_of(letter)] += letter
    return found


def _folded(text: str) -> str:
    return _SILENT.sub("", standard(text)).translate(_VARIANTS).lower().translate(_VARIANTS)


@cache
def _word_pattern(script: str) -> re.Pattern[str]:
    return re.compile(f"[{_letters()[script]}]" + ("" if script == "CJK" else "+"))


def _words(text: str, script: str) -> list[str]:
    return _word_pattern(script).findall(_folded(text))


def _respelt(label: str, script: str, text: str) -> str:
    """Serbian's two scripts match letter for letter."""
    if label != "sr":
        return text
    if script == "LATIN":
        return text.lower().translate(_TO_LATIN)
    return re.sub("|".join(_TO_CYRILLIC), lambda match: _TO_CYRILLIC[match[0]], text.lower())


def _unaccented(word: str) -> str:
    return _SILENT.sub("", unicodedata.normalize("NFD", word)).replace("đ", "d")


def _mixed(*parts: tuple[float, Shares]) -> Shares:
    """Each part is scaled to its weight."""
    total_weight = sum(weight for weight, part in parts if part)
    mixed: Shares = defaultdict(float)
    for weight, part in parts:
        total = sum(part.values())
        for word, share in part.items():
            mixed[word] += share / total * weight / total_weight
    return mixed


def _counts(label: str, script: str, texts: list[str]) -> Shares:
    return dict(Counter(_words(_respelt(label, script, "\n".join(texts)), script)))


def _own_text(sources: Sources, label: str, script: str) -> Shares:
    """A source counts by the root of its size, so that no one subject swamps the rest."""
    texts = (
        sources.declarations,
        sources.keywords,
        sources.django_messages,
        sources.libreoffice_messages,
    )
    parts = [_counts(label, script, each.get(label, [])) for each in texts]
    return _mixed(*((sum(part.values()) ** 0.5, part) for part in parts))


def _reflexes_of_yat(frequencies: Shares) -> tuple[set[str], set[str]]:
    """Serbian has "e" in the first words, where Bosnian and Croatian have "ije" or "je"."""
    pairs = [
        (short, word)
        for word, share in frequencies.items()
        if (short := re.sub(r"(?<=[^aeiou])i?je(?=\w)", "e", word)) != word
        and 1 / _YAT_RATIO < frequencies.get(short, 0) / share < _YAT_RATIO
    ]
    return {short for short, _ in pairs}, {word for _, word in pairs}


def _borrowed_frequencies(sources: Sources, label: str) -> Shares:
    """Those of a close relative, less the words that its own translations avoid."""
    lender, kin = _KIN[label]
    frequencies = sources.frequencies[lender]
    texts = {each: _own_text(sources, each, "LATIN") for each in kin}
    foreign = _reflexes_of_yat(frequencies)[label == "sr"] if lender == "sh" else set()
    borrowed = {}
    for word, share in frequencies.items():
        most = max(text.get(word, 0) for text in texts.values())
        kept = (texts[label].get(word, 0) + _CHANCE_SHARE) / (most + _CHANCE_SHARE)
        borrowed[word] = share * (_FOREIGN_SHARE if word in foreign else kept)
    return borrowed


def _frequencies(sources: Sources, label: str, script: str) -> Shares:
    given = sources.frequencies.get(label, {})
    if label in _KIN:
        given = _borrowed_frequencies(sources, label)
    shares: Shares = defaultdict(float)
    for entry, share in given.items():
        for word in _words(_respelt(label, script, entry), script):
            shares[word] += share
    return shares


def scripts_of(declaration: list[str]) -> list[str]:
    counts = Counter(filter(None, map(script_of, _folded("".join(declaration)))))
    return [name for name, count in counts.items() if count > _MIN_SCRIPT_SHARE * counts.total()]


def lexicon(sources: Sources, label: str, script: str) -> Lexicon:
    shares, coverage = _own_text(sources, label, script), _TEXT_COVERAGE
    if frequencies := _frequencies(sources, label, script):
        weight = _OWN_TEXT_WEIGHTS.get(label, _TEXT_BESIDE_FREQUENCIES)
        shares = _mixed((1 - weight, frequencies), (weight, shares))
        coverage = _FREQUENCY_COVERAGE
    if share := _OFTEN_UNACCENTED.get(label):
        plain: Shares = defaultdict(float)
        for word in shares:
            plain[_unaccented(word)] += shares[word]
        shares = _mixed((1 - share, shares), (share, plain))
    lender = "ru" if script == "CYRILLIC" else "en"
    borrowed = (
        set(list(sources.frequencies[lender])[:_FOREIGN_ENGLISH]) if label != lender else set()
    )
    listed = [
        word
        for word in _counts(label, script, sources.word_lists.get(label, []))
        if word not in borrowed
    ]
    return Lexicon(shares, coverage, listed)


def alphabet(lexicons: dict[str, dict[str, Lexicon]]) -> Letters:
    """Scripts are numbered in the order given, and each one's letters from the commonest."""
    entries = {
        ord(mark): words.IS_SILENT for mark in _SILENT.findall("".join(map(chr, range(0x3000))))
    }
    numbers = {script: number for number, script in enumerate(lexicons)}
    for script, letters in _letters().items():
        uses: Counter[str] = Counter()
        for own in lexicons.get(script, {}).values():
            uses.update(set("".join(word for word, share in own.shares.items() if share > 1e-5)))
        ranked = sorted({_folded(letter)[:1] for letter in letters}, key=lambda a: (-uses[a], a))
        codes = {letter: min(code, 0xFFFF) for code, letter in enumerate(ranked, _FIRST_CODE)}
        for letter in letters:
            entries[ord(letter)] = (
                codes[_folded(letter)[:1]]
                | numbers.get(script, len(numbers)) << words.CODE_BITS
                | words.IS_CAPITAL * letter.isupper()
                | words.STANDS_ALONE * (script == "CJK")
            )
    code_points, values = np.array(sorted(entries.items()), np.uint32).T
    return Letters(code_points, values)
