"""`-c template`, in every command."""

import json
import random
import re

import pytest
from sklearn.metrics import adjusted_rand_score
from support import TRAIN, corpus, lines, words

import ncdcli
from ncdcli.compressors.template import shapes
from ncdcli.search.duplicates import kinds_of_line

NAMES = sorted(set(words(random.Random(5), 40)) - shapes.VALUE_WORDS)
MESSAGES = [
    "connection from {ip} closed by the remote host",
    "user {name} failed to log in after {n} attempts",
    "wrote checkpoint /var/lib/{name}/{n}.db in {n} ms",
    "worker {hex} started (state change)",
    "worker {hex} paused (state change)",
    "worker {hex} resumed (state change)",
    "worker {hex} stopped (state change)",
    "moved the queue {name} to the pool {other} as planned",
    "table ready",
    "cache cleared",
]
HEADERS = {
    "none": lambda rng, text: text,
    "iso": lambda rng, text: (
        f"2026-05-{rng.randint(10, 28)}T01:02:03.{rng.random():.3} INFO {text}"
    ),
    "syslog": lambda rng, text: (
        f"{rng.choice(['May', 'Jun'])} {rng.randint(1, 28):2} 01:02:03 "
        f"{rng.choice(['alpha', 'beta', 'web7'])} "
        f"{rng.choice(['app', 'cron'])}[{rng.randrange(999)}]: {text}"
    ),
    "bars": lambda rng, text: (
        f"20260501-{rng.randrange(24)}:02|{rng.choice(['Net', 'Ui'])}|77|{text}"
    ),
    "threads": lambda rng, text: (
        f"2026-05-01 10:{rng.randrange(60)}:03,1 INFO "
        f"[{rng.choice(['main', 'pool thread 3'])}] org.shop.Cart: {text}"
    ),
    "colours": lambda rng, text: (
        f"\x1b[2m10:{rng.randrange(60)}:03\x1b[0m \x1b[32mINFO\x1b[0m {text}"
    ),
    "json": lambda rng, text: json.dumps(
        {"ts": rng.random(), "level": "info", "by": " ".join(rng.sample(NAMES, 2)), "msg": text}
    ),
    "logfmt": lambda rng, text: (
        f'ts={rng.random()} level=info msg="{text}" zone={rng.choice(NAMES)}'
    ),
}


def log(count, header="iso", seed=0, messages=MESSAGES):
    rng = random.Random(seed)
    kinds = rng.choices(range(len(messages)), k=count)

    def filled(message):
        return message.format(
            ip=f"10.0.{rng.randrange(256)}.{rng.randrange(256)}",
            name=rng.choice(NAMES),
            other=rng.choice(NAMES),
            n=rng.randrange(9999),
            hex=f"{rng.getrandbits(64):x}",
        )

    return [HEADERS[header](rng, filled(messages[kind])) for kind in kinds], kinds


@pytest.mark.kernels
@pytest.mark.parametrize("count", [200, 5000])
@pytest.mark.parametrize("header", HEADERS)
def test_cluster_finds_the_templates_by_itself(header, count):
    texts, kinds = log(count, header)
    assert adjusted_rand_score(kinds, ncdcli.cluster(texts)) == 1


def test_events_that_a_key_names_are_kept_apart():
    rng = random.Random(0)
    events = rng.choices(["login", "logout", "signup", "purchase", "refund", "view"], k=300)
    texts = [
        json.dumps({"time": rng.random(), "event": event, "who": rng.choice(NAMES)})
        for event in events
    ]
    assert adjusted_rand_score(events, ncdcli.cluster(texts)) == 1


def test_values_inside_a_script_without_spaces():
    texts, kinds = log(100, messages=["用户{n}登录成功", "订单{n}已经发货", "用户{n}登录失败"])
    assert adjusted_rand_score(kinds, ncdcli.cluster(texts)) == 1


def test_prose_and_numbers_are_no_logs():
    tickets = [item.decode() for item in ncdcli.read(TRAIN).items]
    dated = [f"2026-05-01 10:{n:02}:00 {text}" for n, text in enumerate(tickets)]
    numbers = [f"{n} {n * n} {n % 7}" for n in range(300)]
    for texts in (tickets, tickets * 9, dated, corpus(900)[0], numbers):
        assert not ncdcli.find_clusters(texts).has_templates


def slow_shape(line):
    tokens = []
    for run in re.findall(rb"[^\x00- ,;=()\[\]{}\"'|<>:]+", line):
        if token := run.strip(shapes.MARKS):
            is_value = re.search(rb"[\d/\\@]|\.[^-.*!?#+_~&%$^`]", token)
            if not (is_value and tokens[-1:] == [b"*"]):
                tokens.append(b"*" if is_value else token)
    return tokens


@pytest.mark.kernels
def test_the_kernel_masks_as_a_regular_expression_does():
    rng = random.Random(0)
    texts = [bytes(rng.choices(b"abcd  1./-_:(\xc3\xa9", k=rng.randrange(30))) for _ in range(3000)]
    assert [x.split() for x in shapes.masked(shapes.Header(), texts)] == list(
        map(slow_shape, texts)
    )
    noise = [rng.randbytes(rng.randrange(60)) for _ in range(3000)]
    assert len(shapes.masked(shapes.Header(3, 5), noise)) == len(noise)


def test_the_summary_has_each_template_with_its_count(ncd):
    texts, kinds = log(400, messages=MESSAGES[:3])
    rows = ncd("cluster", "--summary", input=lines(texts)).rows
    assert {row[-1]: int(row[1]) for row in rows} == {
        "<*> INFO connection from <*> closed by the remote host": kinds.count(0),
        "<*> INFO user <*> failed to log in after <*> attempts": kinds.count(1),
        "<*> INFO wrote checkpoint <*> in <*> ms": kinds.count(2),
    }
    each = ncd("cluster", "--columns", "template", input=lines(texts)).column(0)
    assert adjusted_rand_score(kinds, each) == 1
    assert "-c template" in ncd.fails("cluster", TRAIN, "--columns", "template", status=2)


def test_every_command_has_it():
    texts, kinds = log(150)
    are_alike = [[one == other for other in kinds] for one in kinds]
    assert (ncdcli.matrix(texts, compressor="template") == 0).tolist() == are_alike
    new, new_kinds = log(30, seed=1)
    edges = ncdcli.nearest(new, texts, compressor="template")
    assert [kinds[row] for row in edges.references] == new_kinds and not edges.distances.any()
    assert ncdcli.uniq(texts, compressor="template") == sorted(map(kinds.index, set(kinds)))
    assert ncdcli.distance("took 3 ms in all", "took 45 ms in all", compressor="template") == 0
    answers = ncdcli.train(texts, kinds, compressor="template").predict(new)
    assert [int(answer.label) for answer in answers] == new_kinds
    assert max(ncdcli.cluster(texts, 3)) == 3


@pytest.mark.parametrize("header", ["syslog", "json"])
@pytest.mark.parametrize("history", ["old.log", "auto.ncdx", "template.ncdx"])
def test_each_new_kind_of_line_is_printed_once_as_it_arrives(ncd, write, header, history):
    write("old.log", lines(log(500, header, messages=MESSAGES[:8])[0]))
    if history != "old.log":
        ncd("index", "old.log", "-c", history.partition(".")[0], "-o", history)
    with ncd.start("uniq", "-c", "template", "--against", history) as process:
        for seed in (8, 9):
            texts, kinds = log(60, header, seed, MESSAGES[: seed + 1])
            process.stdin.write(lines(texts).encode())
            process.stdin.flush()
            assert process.stdout.readline().decode() == texts[kinds.index(seed)] + "\n"
        assert process.communicate() == (b"", b"")


def test_a_stream_learns_values_that_look_like_words(ncd, write):
    texts = [f"the report for {name} is ready to read" for name in NAMES]
    kept = ncd("uniq", "-c", "template", "--against", write("none", ""), input=lines(texts))
    assert kept.column(0) == texts[:3]


def test_an_endless_variety_is_forgotten(monkeypatch):
    monkeypatch.setattr(kinds_of_line, "MAX_TEMPLATES", 500)
    texts = corpus(1000)[0]
    assert len(ncdcli.uniq(iter(texts * 2), ["known line"], compressor="template")) == 2000
