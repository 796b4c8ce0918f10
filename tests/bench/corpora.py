"""Large, seeded collections with a known answer, made from the public sets."""

import random
import string
from functools import cache

from harness import read_labelled

_SHORT_SETS = ("agnews", "tweet_sentiment", "mr", "banking77", "trec")
_LONG_SETS = ("20news", "ohsumed", "r8", "agnews")


@cache
def _word_lists(data, names):
    texts = (text for name in names for text in read_labelled(data / name / "train.tsv")[1])
    return [words for words in map(str.split, texts) if len(words) >= 8]


def _spliced(rng, sources, characters, run):
    """Runs of a few words from many texts, so that no two results are much alike."""
    pieces = []
    while characters > 0:
        words = rng.choice(sources)
        length = rng.randint(*run)
        start = rng.randrange(max(len(words) - length, 0) + 1)
        pieces.append(" ".join(words[start : start + length]))
        characters -= len(pieces[-1]) + 1
    return " ".join(pieces)


def with_typos(rng, text, count):
    letters = list(text)
    for _ in range(count):
        at = rng.randrange(len(letters))
        letters[at] = rng.choice(["", rng.choice(string.ascii_lowercase), letters[at] * 2])
    return "".join(letters)


def near_copy(rng, text):
    """With typos, dropped words, a prefix, another case or a cut tail."""
    words = text.split()
    edits = 1 + len(text) // 300
    match rng.randrange(5):
        case 0:
            return with_typos(rng, text, rng.randint(edits, 2 * edits))
        case 1:
            for _ in range(edits):
                del words[rng.randrange(len(words))]
            return " ".join(words)
        case 2:
            return f"{rng.choice(['RT', 'Fwd:', 'Re:', 'UPDATE:'])} {text}"
        case 3:
            return text.upper()
    return text[: len(text) * 9 // 10]


def with_copies(data, count, long=False):
    """Texts, a tenth of them near copies of others, and for each the number of its original."""
    rng = random.Random(count)
    sources = _word_lists(data, _LONG_SETS if long else _SHORT_SETS)
    lengths, run = ((1500, 6000), (10, 60)) if long else ((40, 180), (3, 7))
    originals = [_spliced(rng, sources, rng.randint(*lengths), run) for _ in range(count * 9 // 10)]
    copied = rng.choices(range(len(originals)), k=count - len(originals))
    rows = [*enumerate(originals), *((at, near_copy(rng, originals[at])) for at in copied)]
    rng.shuffle(rows)
    return [text for _, text in rows], [family for family, _ in rows]


def real_texts(data, count, long=False):
    """A sample of the texts of the public sets, as they are."""
    names = ("20news",) if long else _SHORT_SETS
    paths = [data / name / f"{part}.tsv" for name in names for part in ("train", "test")]
    texts = [text for path in paths for text in read_labelled(path)[1]]
    return random.Random(count).sample(texts, count)


def recall_and_precision(families, kept_rows):
    """A drop is right if the record's family has one that is kept."""
    kept = {families[row] for row in kept_rows}
    dropped = set(range(len(families))) - set(kept_rows)
    right = sum(families[row] in kept for row in dropped)
    return right / (len(families) - len(set(families))), right / max(len(dropped), 1)


def names_to_join(data, references, queries):
    """Names of two or three capitalised words, damaged copies of some, and where each came from."""
    rng = random.Random(0)
    words = sorted(
        {
            w
            for ws in _word_lists(data, ("agnews",))
            for w in ws[1:]
            if w.istitle() and w.isalpha() and len(w) > 3
        }
    )
    accents = str.maketrans("aeiouncs", "áéíöüñçš")
    names = set()
    while len(names) < references:
        name = " ".join([rng.choice(words[::20]), *rng.choices(words, k=rng.randint(1, 2))])
        names.add(name.translate(accents) if rng.random() < 0.1 else name)
    names = sorted(names)
    rng.shuffle(names)
    plain = {accented: letter for letter, accented in accents.items()}

    def damaged(name):
        parts = with_typos(rng, name.translate(plain), rng.randint(1, 2)).split()
        if rng.random() < 0.2:
            parts = [f"{parts[-1]},", *parts[:-1]]
        if rng.random() < 0.2:
            parts.append(rng.choice(["Ltd", "Inc.", "Jr"]))
        return rng.choice([str, str.upper, str.lower])(" ".join(parts))

    truth = rng.sample(range(references), queries)
    return names, [damaged(names[row]) for row in truth], truth
