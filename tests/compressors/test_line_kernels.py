"""The kernels that read a log's lines, each beside a slow and obvious version."""

import random
import re

import numpy as np
import pytest
from logs import CHANGES, REQUESTS, TRACES, changed, entry, requests
from support import INLINE

from ncdcli.compressors.template import blanks, readings, shapes, signals, vocabulary
from ncdcli.core.arrays import pack, unpack

pytestmark = pytest.mark.kernels

WORDS = {role: set(words.lower().split()) for role, words in vocabulary.WORDS.items()}
TOKENS = """0 1 30 101 137 200 255 404 443 503 600 status httpStatus code exit_code exited rc level
    fill_level returned response got with in rows cart true INFO ERROR warn GET get /p KeyError
    onError"""


def has(role, word):
    part = re.search(r"([A-Z]?[a-z]+|[A-Z]*)$", word)[0]
    return part.lower() in WORDS[getattr(vocabulary, role)]


def is_whole(word):
    return bool(re.fullmatch(r"[A-Z]?[a-z]+|[A-Z]+", word))


def slow_signals(line):
    """Of a line whose tokens have one space or `=` between them, and that has no reason phrase."""
    tokens = line.replace("=", " ").split()
    gaps = ["", *re.findall("[ =]", line), ""]
    found, guesses, cue = [], [], ""
    method = request = None
    has_status = has_exited = False
    for at, token in enumerate(tokens):
        is_keyed = gaps[at] == "="
        cue = "" if has("VERB" if is_keyed else "LEVEL_KEY", cue) else cue
        following = tokens[at + 1] if gaps[at + 1] == " " and gaps[at + 2] != "=" else ""
        is_level = is_whole(cue) and has("LEVEL_KEY", cue)
        if token.isdigit():
            is_count = following[:1].islower() and not has("LINK", following)
            status = re.fullmatch(r"10[0-3]|(?!255|443)[2-5]\d\d", token) and f"{token[0]}xx"
            is_code = has("CODE", cue) or (has("RETURNED", cue) and not is_count)
            is_hinted = has("NOUN", cue) or has("VERB", cue)
            if is_level:
                found.append(token)
            elif is_code and (has_exited or not status):
                found.append("non-zero" if int(token) else "0")
                has_exited = False
            elif status and (is_code or (is_hinted and not is_count)):
                found.append(status)
                has_status = True
            elif status and not (is_keyed or is_count):
                guesses.append((at, status, request is not None))
            cue = ""
            continue
        is_exception = token[0].isupper() and token.endswith(("Error", "Exception"))
        is_method = token.isupper() and has("METHOD", token)
        is_value = (is_level or has("STATUS", cue)) and "/" not in token
        is_value &= not (has("CODE", token) or has("FILLER", token))
        is_listed = is_whole(token) and (has("LEVEL", token) or has("BOOLEAN", token))
        if is_exception or is_method or is_value or is_listed:
            found.append(token)
        method = at if is_method and method is None else method
        request = method if token == "/p" else request
        has_exited |= has("EXIT", token) or token == "exit_code"
        if is_exception or (token.isupper() and has("LEVEL", token)):
            cue = ""
        elif not has("FILLER", token):
            cue = token
    if request is not None and guesses and not has_status:
        after = [guess for guess in guesses if guess[2]]
        first_is_final = guesses[0][0] > request or not after
        found.append((guesses if first_is_final else after)[0][1])
    return found


def test_signals_are_those_of_the_slow_version():
    rng = random.Random(0)
    texts = [
        "".join(
            rng.choice("   =") + word for word in rng.choices(TOKENS.split(), k=rng.randint(1, 7))
        )[1:]
        for _ in range(20_000)
    ]
    found, _ = signals.signals_of(pack([x.encode() for x in texts]), np.arange(len(texts)))
    for text, own in zip(texts, found, strict=True):
        assert own.decode().split() == slow_signals(text), text


def slow_blanks(line):
    def blank(match):
        start = match.start(1) - match.start()
        return match[0][:start] + "/" * len(match[1]) + match[0][start + len(match[1]) :]

    if request := re.match(r'(\S+) - (\S+) (\[.*?\] "(?:GET )?)(.*?)(" \d{3} .*)', line):
        address, user, date, target, rest = request.groups()
        rest = rest[0] + re.sub(r'"(.*?)"', blank, rest[1:])
        return f"{'/' * len(address)} - {'/' * len(user)} {date}{'/' * len(target)}{rest}"
    line = re.sub(r'\b(?:user|path|user_agent)=(?![A-Za-z])("[^"]*"|\S*)', blank, line)
    return re.sub(r"GET (/\S*)", blank, re.sub(r"(user_agent)=", blank, line))


@pytest.mark.parametrize("style", ["combined", "logfmt", "bare"])
def test_blanks_are_those_of_regular_expressions(style):
    texts = [*requests(2000, style), 'user="a b" x', '::1 - - [1:2] "junk" 400 0 "-" "a b"']
    packed = pack([x.encode() for x in texts])
    blanks.blank_values(packed, np.arange(len(texts)))
    assert [x.decode() for x in unpack(packed)] == list(map(slow_blanks, texts))


def test_lines_are_alike_if_only_their_digits_differ():
    rng = random.Random(0)
    texts = [b"x" * rng.randrange(9) + bytes(rng.choices(b"/09:\xb5", k=3)) for _ in range(3000)]
    zeroed = [re.sub(rb"\d", b"0", text) for text in texts]
    assert readings.first_alike(pack(texts)).tolist() == list(map(zeroed.index, zeroed))


def test_a_line_is_read_among_others_as_it_is_alone(monkeypatch):
    """Even a broken one, which also tries every bound."""
    monkeypatch.setattr(readings, "_TILE_BYTES", 20_000)
    rng = random.Random(0)
    texts = [changed(pattern, value, rng) for pattern, *values in CHANGES for value in values]
    texts += [line for style in REQUESTS for line in requests(9, style)]
    texts += [line for language in TRACES for line in entry(language, "S3Error")] + ["eth0=up"]
    texts += [x[: rng.randrange(len(x) + 1)] for x in texts * 3]
    texts += [x[rng.randrange(len(x) + 1) :] + rng.choice(texts)[-9:] for x in texts]
    lines = [
        re.sub(r"\d", lambda _: rng.choice("0245"), text).encode() for text in texts for _ in "123"
    ]
    lines += [bytes(rng.choices(b'"\\n []{}=:/?\x1b1E', k=rng.randrange(20))) for _ in range(2000)]
    header = shapes.Header(1, 1)
    found = readings.read(header, lines, INLINE)
    alone = [readings.read(header, [line], INLINE) for line in lines]
    assert [found.texts[number] for number in found.numbers] == [x.texts[0] for x in alone]
    assert found.suspects == [row for row, x in enumerate(alone) if x.suspects]
