"""The kinds of a log's lines: in the alarm, in the summary and in an index."""

import json
import random
from itertools import pairwise

import pytest
from logs import CHANGES, REQUESTS, TRACES, changed, entry, requests
from support import INLINE, lines

import ncdcli
from ncdcli.core.records import Records
from ncdcli.search.duplicates import kinds_of_line

ALARM = "uniq", "-c", "template", "--against"
ORDINARY = [f"2026-03-04 10:00:0{n} INFO opened cart {n}" for n in range(3)]


def printed(new, history):
    return [new[row] for row in ncdcli.uniq(new, history, compressor="template")]


@pytest.mark.kernels
@pytest.mark.parametrize("size", [1, 3000])
@pytest.mark.parametrize(("pattern", "usual", "alike", "other"), CHANGES)
def test_a_change_of_signal_rings_and_a_repeat_does_not(pattern, usual, alike, other, size):
    rng = random.Random(size)
    history = [changed(pattern, usual, rng) for _ in range(size)]
    new = [changed(pattern, value, rng) for value in [usual, alike] * 20 + [other] * 2]
    assert printed(new, history) == [new[-2]]


def test_no_number_of_siblings_hides_a_signal():
    levels = ["TRACE", "DEBUG", "INFO", "NOTICE", "WARN", "ERROR", "FATAL"]
    events = ["opened the cart", "sent an order", "lost a key", "read one page", "woke up early"]
    for pattern in ("10:00:01 {} {}", "level={} msg={!r}", "the job says {} and then {}"):
        texts = [pattern.format(level, event) for level in levels for event in events]
        assert printed(texts, texts[:-1]) == texts[-1:]


@pytest.mark.kernels
@pytest.mark.parametrize("style", REQUESTS)
def test_only_a_method_or_a_class_of_status_makes_a_request_new(style):
    failing = requests(50, style, statuses=[500, 503])
    posted = requests(50, style, methods=["POST"])
    new = requests(500, style, seed=1) + failing + posted
    assert printed(new, requests(1, style)) == [failing[0], posted[0]]


@pytest.mark.parametrize("style", REQUESTS)
def test_the_summary_of_requests_shows_method_and_status(ncd, write, style):
    texts = requests(900, style, methods=["GET", "HEAD"], statuses=[200, 206, 304, 404, 503])
    name = "access.jsonl" if style == "nested json" else "access.log"
    templates = ncd("cluster", write(name, lines(texts)), "--summary").column(-1)
    assert len(templates) == 8
    for method in ("GET", "HEAD"):
        for status in ("2xx", "3xx", "4xx", "5xx"):
            assert any(method in text and status in text for text in templates)


def test_further_grouping_sees_signals():
    texts = requests(40) + requests(30, statuses=[503]) + ["disk is full"] * 2
    assert ncdcli.cluster(texts, 3) == [1] * 40 + [2] * 30 + [3] * 2


@pytest.mark.parametrize("name", ["old.log", "old.jsonl"])
@pytest.mark.parametrize("compressor", [None, "auto", "template"])
def test_any_history_of_json_serves(ncd, write, name, compressor):
    def line(n, status):
        fields = {"n": n, "msg": "réponse", "res": {"status": status}}
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))

    history = write(name, lines(line(n, 404 if n == 70 else 200) for n in range(99)))
    if compressor:
        ncd("index", name, "-c", compressor, "-o", history := "old.ncdx")
    new = [line(1, 204), line(2, 410), line(3, 503)]
    assert ncd(*ALARM, history, input=lines(new)).out == lines(new[2:])


def test_an_index_of_a_table_is_refused_for_lines(ncd, write):
    ncd("index", write("old.csv", "level,text\ninfo,up and running\n"), "-o", "old.ncdx")
    error = ncd.fails(*ALARM, "old.ncdx", write("new.log", "info up\n"), status=2)
    assert "ncd index -c template" in error


@pytest.mark.parametrize("language", TRACES)
def test_a_trace_is_in_the_cluster_of_its_line(ncd, language):
    one, other = entry(language, "a.KeyError"), entry(language, "a.OSError")
    again = entry(language, "a.KeyError", "load")
    text = lines(ORDINARY * 20 + one + other + ORDINARY + again)
    clusters = "1" * 60 + "2" * len(one) + "3" * len(one) + "111" + "2" * len(one)
    assert ncd("cluster", input=text).column(0) == list(clusters)
    templates = ncd("cluster", "--summary", input=text).column(-1)
    assert "could not save cart" in templates[1] and "a.KeyError" in templates[1]
    assert ncd("uniq", "-c", "template", input=text).out == lines(ORDINARY[:1] + one + other)
    counts = ncd("uniq", "-c", "template", "--count", input=text).column(0)
    assert counts == ["63"] + ["2"] * len(one) + ["1"] * len(one)


@pytest.mark.parametrize("language", TRACES)
@pytest.mark.parametrize("compressor", [None, "auto", "template"])
def test_a_new_exception_prints_its_whole_entry(ncd, write, language, compressor):
    known, new = entry(language, "a.KeyError"), entry(language, "a.OSError")
    history = write("old.log", lines(ORDINARY + known[:1] + ORDINARY + known + known))
    if compressor:
        ncd("index", history, "-c", compressor, "-o", history := "old.ncdx")
    text = lines(entry(language, "a.KeyError", "load") + new + ORDINARY + new + known[:1])
    assert ncd(*ALARM, history, input=text).out == lines(new)


def test_a_message_of_several_lines_stays_in_its_trace():
    trace = ["java.lang.RuntimeException: no row", "Detail: it is gone", "\tat A.f(A.java:2)"]
    cause = "Caused by: java.io.EOFException"
    history = ["ERROR save failed", *trace, "ERROR could not open a file", *trace, cause]
    new = ["ERROR save failed", *trace, cause, "INFO all is well again"]
    assert printed(new, history) == new
    assert printed([x.replace("it is gone", "a lock") for x in history], history) == []


def test_an_entry_is_printed_as_soon_as_it_is_known_to_be_new(ncd, write):
    known, new = entry("java's cause", "a.KeyError"), entry("java's cause", "a.OSError")
    with ncd.start(*ALARM, write("old.log", lines(known))) as process:
        for row, line in enumerate(new):
            process.stdin.write(line.encode() + b"\n")
            process.stdin.flush()
            for expected in new[:5] if row == 4 else [line] * (row > 4):
                assert process.stdout.readline().decode() == expected + "\n"
        assert process.communicate() == (b"", b"")


def records(texts, start=0):
    return Records([str(start + n) for n in range(len(texts))], [x.encode() for x in texts])


def answers(texts, cuts, history):
    spans = pairwise([0, *cuts, len(texts)])
    batches = (records(texts[start:stop], start) for start, stop in spans)
    parts = kinds_of_line.match_kinds(batches, records(history, -999), INLINE)
    return [pair for part, found in parts for pair in zip(part.ids, found, strict=True)]


@pytest.mark.parametrize("limit", [6, 10_000])
def test_batches_change_no_answer(monkeypatch, limit):
    monkeypatch.setattr(kinds_of_line, "_MAX_HELD_LINES", limit)
    monkeypatch.setattr(kinds_of_line, "MAX_TEMPLATES", limit)
    rng = random.Random(0)
    entries = [entry(x, name) for x in TRACES for name in ("a.KeyError", "OSError", "Error")]
    pool = [*entries, *(x[1:] for x in entries), ORDINARY, requests(2)]
    texts = [line for some in rng.choices(pool, k=80) for line in some]
    whole = answers(texts, [], entries[0])
    assert [name for name, _ in whole] == list(map(str, range(len(texts))))
    assert answers(texts, range(len(texts)), entries[0]) == whole
    for _ in range(10):
        assert answers(texts, sorted(rng.choices(range(len(texts)), k=40)), entries[0]) == whole


def test_an_index_knows_every_entry_of_its_log(tmp_path):
    """Even traces with no line above them, which must not come to lie beneath another."""
    for seed in range(20):
        rng = random.Random(seed)
        entries = [entry(x, name) for x in TRACES for name in ("a.KeyError", "OSError")]
        pool = [*entries, *(x[1:] for x in entries), ORDINARY, ORDINARY, requests(2)]
        texts = [line for some in rng.choices(pool, k=60) for line in some]
        assert ncdcli.index(texts, tmp_path / "seen", compressor="template") < len(texts)
        assert printed(texts, ncdcli.Source(tmp_path / "seen")) == []


def test_indented_lines_and_lists_of_errors_are_no_trace():
    for texts in (
        ["  INFO opened the cart", "  WARN disk is full", "  sent an order"],
        ["KeyError: no cart", "OSError: disk is full", "ValueError: not a number"],
        ["Warning: disk is full", "Error: no cart"],
    ):
        assert len(set(ncdcli.cluster(texts, compressor="template"))) == len(texts)


def test_an_index_keeps_a_lone_trace_from_the_line_before_it(tmp_path):
    known, lone = entry("java", "a.KeyError"), entry("java", "a.OSError")[1:]
    ncdcli.index(known + known[:1] + known + lone, tmp_path / "seen", compressor="template")
    new = known[:1] + lone
    assert printed(new, ncdcli.Source(tmp_path / "seen")) == new
