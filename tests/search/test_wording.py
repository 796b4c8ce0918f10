"""The default rule of `uniq`, and the kernels that it rests on."""

import itertools
import random
import re
from collections import Counter

import numpy as np
import pytest
from support import lines, words

import ncdcli
from ncdcli.search.duplicates import table
from ncdcli.search.duplicates.words import Words, hash_of, split

pytestmark = pytest.mark.kernels

VOCABULARY = words(random.Random(2), 3000)
NEWS = "the central bank left its interest rates unchanged this morning"
HIGHWAY = "在高速公路的应急车道上停车休息或者上下乘客以及装卸货物"
FORM = " {} ".join(" ".join(VOCABULARY[at : at + 40]) for at in range(0, 160, 40))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Mayoral election, 1952", "Mayoral election, 1959"),
        ("The patient is allergic to penicillin", "The patient is not allergic to penicillin"),
        ("Net income (500)", "Net income 500"),
        ("x = (a + b) * c", "x = a + (b * c)"),
        ("The area is 10² metres", "The area is 102 metres"),
        ("Take 10 mg twice daily with food", "Take 100 mg twice daily with food"),
        ("Take 1.5 mg twice daily", "Take 15 mg twice daily"),
        ("It is 5 degrees outside", "It is -5 degrees outside"),
        ("Rooms 1 23 and 4", "Rooms 12 3 and 4"),
        ("Northern spotted marsh frog", "Southern spotted marsh frog"),
        ("The results were typical of adults", "The results were atypical of adults"),
        ("The reign of King Louis XVIII", "The reign of King Louis XVII"),
        ("We are hiring a C++ developer", "We are hiring a C# developer"),
        ("This film was something else 👍", "This film was something else 👎"),
        ("Transfer the money from Ann to Bob", "Transfer the money from Bob to Ann"),
        ("Apatinib", "Afatinib"),
        ("Grammy Award for Best Album", "Latin Grammy Award for Best Album"),
        (NEWS, f"{NEWS}, part 2"),
        (NEWS, f"Not {NEWS}"),
        (f"Good: {NEWS}", f"{NEWS}, sadly"),
        (":)", ":("),
        ("balance -$50", "balance $50"),
        ("1e-5", "1e5"),
        ("-.5", ".5"),
        ("\N{EN DASH}5 °C", "5 °C"),
        ("blood group A-", "blood group A"),
        ("if (ok) run();", "if (!ok) run();"),
        ("x = a - b", "x = a / b"),
        ("x = y", "x = -y"),
        ("karen@example.co.uk", "karin@example.co.uk"),
        ("https://example.com/a/b/c/d/e/linux", "https://example.com/a/b/c/d/e/linux/errors"),
        (f"{NEWS} by twenty", f"{NEWS} by twenty five"),
        (FORM.format(500, 1, 2), FORM.format("500 million", 1, 2)),
        ("이번 분기 우리 회사 수출실적은 좋다", "이번 분기 우리 회사 수입실적은 좋다"),
        (HIGHWAY, f"禁止{HIGHWAY}"),
        ("Пациент принимает это лекарство", "Пациент не принимает это лекарство"),
        (
            "患者对青霉素过敏，需要更换其他药物进行治疗",
            "患者对青霉素不过敏，需要更换其他药物进行治疗",
        ),
        ("明日の会議は東京の本社で開催されます", "明日の会議は京都の本社で開催されます"),
        ("ผู้ป่วยแพ้ยาเพนิซิลลินอย่างรุนแรง", "ผู้ป่วยไม่แพ้ยาเพนิซิลลินอย่างรุนแรง"),
        ("تناول ١٠ ملغ مرتين يوميا", "تناول ١٠٠ ملغ مرتين يوميا"),
        (FORM.format("Ann", 123, "yes"), FORM.format("Bob", 123, "yes")),
        (FORM.format("Ann", 123, "yes"), FORM.format("Ann", 124, "yes")),
        (FORM.format("Tim", 1, "Ann"), FORM.format("Tom", 1, "Ann")),
        (FORM.format("Ann", 1, "Bob"), FORM.format("Bob", 1, "Ann")),
        (FORM.format("[x]", 1, "[ ]"), FORM.format("[ ]", 1, "[x]")),
        (FORM.format("is", 1, 2), FORM.format("is not", 1, 2)),
        (f"{FORM} Who wrote Hamlet?", f"{FORM} What is a quasar?"),
        (f"Ann has this to say to you: {FORM}", f"{FORM} and that is all that Bob says"),
    ],
    ids=itertools.count(),
)
def test_records_that_say_something_else_are_both_kept(first, second):
    assert ncdcli.uniq([first, second]) == ncdcli.uniq([second, first]) == [0, 1]
    assert ncdcli.uniq([first], [second]) == [0]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Café São Paulo", "CAFE  sao-paulo!"),
        ("New York (city)", "NewYork, city"),
        ("Take 10 mg twice daily", "take 10mg, twice daily."),
        ("Northern spotted marsh frog", "Nothern spotted marsh frog"),
        ("Пожалуйста верните мои деньги", "пожалуста, верните мои деньги!"),
        ("明日の会議は、東京で。", "明日の会議は東京で"),
        (NEWS, f"RT @user123: {NEWS}"),
        (NEWS, f"Fwd: {NEWS} - Reuters"),
        (NEWS, f"{NEWS} https://example.com/news"),
        ("Nobel Prize 1990\N{EN DASH}1995 -- a list", "Nobel prize, 1990-1995: a list"),
        (NEWS, NEWS[:-3]),
        (FORM, FORM.replace(VOCABULARY[50], "").replace(VOCABULARY[90], VOCABULARY[90] + "x")),
        (FORM, FORM[:-90]),
        (FORM, " ".join(FORM.split("{}")[::-1])),
    ],
    ids=itertools.count(),
)
def test_records_that_say_the_same_are_one(first, second):
    assert ncdcli.uniq([first, second]) == ncdcli.uniq([second, first]) == [0]
    assert ncdcli.uniq([first], [second]) == []


def test_two_words_that_other_records_have_are_no_misspelling():
    pair = [f"the general election in {place}" for place in ("Iceland", "Ireland")]
    others = [f"{place} {word}" for place in ("Iceland", "Ireland") for word in ("moss", "sheep")]
    assert len(ncdcli.uniq(pair)) == 1 and len(ncdcli.uniq(others + pair)) == 6


def test_a_blank_form_takes_only_one_of_its_fillings_with_it():
    filled = [FORM.format(name, "", "") for name in ("Ann", "Bob", "Cy")]
    assert ncdcli.uniq([FORM.format("", "", ""), *filled]) == [0, 2, 3]


def test_labels_must_match_where_both_records_have_one():
    rows = [{"text": NEWS, "label": label} for label in ("a", "b", "A")]
    assert ncdcli.uniq(rows) == [0, 1] and ncdcli.uniq(rows, within=0.1) == [0]
    assert ncdcli.uniq([NEWS], rows) == ncdcli.uniq(rows, [f"{NEWS}!"]) == []
    assert ncdcli.uniq([{"text": NEWS, "label": ""}, *rows]) == [0, 2]


def test_a_short_cell_is_allowed_no_more_than_a_short_text():
    cells = ["Maria", "Jansen", "12 High Street, Little Snoring", "Ireland"]
    others = [[*cells[:3], "Iceland"], [*cells, "deceased"]]
    rows = [dict(zip("abcde", row, strict=False)) for row in (cells, *others)]
    assert ncdcli.uniq(rows) == [0, 1, 2]


def test_a_sample_of_phrases_drops_a_short_text_only_if_equal(tmp_path):
    texts = [f"{NEWS} and all week at {number} per cent, it said".encode() for number in (10, 100)]
    ncdcli.index([texts[0], FORM.encode()], tmp_path / "index")
    assert ncdcli.uniq(texts, ncdcli.Source(tmp_path / "index")) == [1]


def test_a_distance_lets_go_of_what_differs_little():
    pair = ["Port Ellery mayoral election, 1952", "Port Ellery mayoral election, 1959"]
    assert [len(ncdcli.uniq(pair, within=within)) for within in (0, 0.35)] == [2, 1]
    assert ncdcli.uniq(["Café  au lait", "cafe au lait", "cafe, au lait"], within=0) == [0, 2]


def test_equal_items_get_equal_answers_beside_what_is_given(ncd, write):
    job = "--given", write("signature", NEWS)
    assert ncd("uniq", *job, input=lines([f"hi {NEWS}"] * 2)).out == f"hi {NEWS}\n"
    others = write("others", lines(f"{word} {NEWS}" for word in VOCABULARY[:9]))
    found = ncd("nearest", *job, "--against", others, input=lines([f"hi {NEWS}"] * 4))
    assert len({tuple(row[1:]) for row in found.rows}) == 1


@pytest.mark.parametrize("seed", range(4))
def test_words_are_cut_as_a_regular_expression_cuts_them(seed):
    rng = random.Random(seed)
    pieces = ["ab", "é", "я", "7", "42", " ", ", ", ".", "-", "+", "東", "。", "👍", "'"]
    word = r"(?:(?<![^\W_東])[-.](?=\d)|[^\W_東])(?:[^\W_東]|(?<=\d)[-.](?=\d))*|[+東👍]"
    for _ in range(200):
        text = "".join(rng.choices(pieces, k=12))
        text = re.sub(r"(?<=[^\0-\x7f])(?=[-.]\d)", " ", text)  # a sign needs an ASCII neighbour
        text = re.sub(r"-(?!\d)", " - ", text)  # as a symbol, it has cases of its own above
        room = Words.room_for(len(text.encode()))
        count = split(np.frombuffer(bytearray(text.encode()), np.uint8), room, True)
        assert room.hashes[:count].tolist() == list(map(hash_of, re.findall(word, text))), text


@pytest.mark.parametrize("seed", range(4))
def test_a_distance_is_that_of_the_n_grams_at_their_words_rarity(seed):
    """With one record held, a word of its has half the rarity of any other: 1 bit, or log2(3)."""
    rng = random.Random(seed)
    old = rng.sample(VOCABULARY, rng.choice([4, 12, 60]))
    new = [*old[:-1], "qqqq"]
    old_text, new_text = (f" {' '.join(x)} " for x in (old, new))
    n = min(3 + min(len(old_text), len(new_text)) // 30, 8)

    def phrases(text):
        bits = [1.0] * len(text)
        if (start := text.find("qqqq")) >= 0:
            bits[start:] = [np.log2(3)] * (len(text) - start)
        grams = [
            (text[at : at + n], max(bits[at], bits[at + n - 1])) for at in range(len(text) - n + 1)
        ]
        return [*grams, (text, bits[-1])]

    a, b = phrases(old_text), phrases(new_text)
    shared = min(
        sum(cost for x, cost in own if x in dict(other)) for own, other in ((a, b), (b, a))
    )
    expected = 1 - shared / max(sum(cost for _, cost in own) for own in (a, b))
    [batch] = ncdcli.stream_uniq([old_text, new_text], within=0.7)
    assert batch.duplicates[1].distance == pytest.approx(expected, abs=1e-5)


def test_a_key_leads_to_its_last_few_records_however_the_table_grows():
    rng, slots, last = random.Random(0), np.zeros(1, np.uint64), {}
    keys, found = [rng.getrandbits(32) for _ in range(60)], np.empty(table.HOLDERS + 1, np.int64)
    for record in range(400):
        key, slots = rng.choice(keys), table.with_room(slots, int(np.count_nonzero(slots)) + 1)
        table.insert(slots, key, record)
        last[key] = [*last.get(key, ()), record][-table.HOLDERS :]
        count = table.list_holders(slots, key, found, 0)
        assert Counter(found[:count].tolist()) == Counter(last[key])
