"""The help, the options that each command offers, stated defaults, and the last line of `-v`."""

import os
import random
import re
import shlex
import signal
import subprocess
import sys

import psutil
import pytest
from click.testing import CliRunner
from support import QUERIES, TEST, TRAIN, wait_for

from ncdcli.cli.main import ncd as group

JOBS = {
    "classify": ["--train", TRAIN, QUERIES],
    "train": ["--train", TRAIN, "-o", "-"],
    "evaluate": ["--train", TRAIN, "--test", TEST],
    "distance": [TRAIN, TEST],
    "nearest": [QUERIES],
    "uniq": [QUERIES],
    "cluster": [QUERIES],
    "matrix": [QUERIES],
    "index": [QUERIES, "-o", "index"],
    "ablate": ["--train", TRAIN, "--vary", "compressor=lz4", "--per-item"],
    "compressors": [],
    "compile": [],
}
CLASSIFY = ["classify", *JOBS["classify"]]
PREFIX = "ncd: options: "
every_command = pytest.mark.parametrize("command", group.commands)
every_quick_command = pytest.mark.parametrize("command", sorted(set(JOBS) - {"compile"}))


def help_of(command):
    """As a terminal of 80 columns shows it."""
    return CliRunner().invoke(group, [command, "--help"], terminal_width=78).output


def entries(command):
    """The text of each option in the help, by its first flag."""
    found = re.findall(
        r"(?m)^  (-[\w-]+)(.*\n(?: {20}.*\n)*)", help_of(command).partition(":\n")[2]
    )
    return {flag: " ".join(text.split()) for flag, text in found}


def stated_defaults(command):
    found = {flag: re.search(r"\[default: (.*)\]", x) for flag, x in entries(command).items()}
    return {flag: match[1] for flag, match in found.items() if match}


def test_the_first_screen_shows_the_main_job(ncd):
    screen = "\n".join(
        ncd("classify", "-h", env=os.environ | {"COLUMNS": "80"}).out.split("\n")[:24]
    )
    assert "ncd classify --train train.tsv < test.txt" in screen and "label<TAB>text" in screen
    assert re.findall(r"(?m)^  (--[\w-]+)", screen) == ["--train", "--model", "--top", "--explain"]


@every_command
def test_help_fits_the_screen_and_has_whole_sentences(command):
    lines = help_of(command).splitlines()
    assert max(map(len, lines)) <= 80
    assert any(line.startswith(f"    ncd {command} ") for line in lines[:16])
    assert len(entries(command)) == len(group.commands[command].options) + 1  # and --help
    assert all(re.search(r"\.( \[default: \S+\])?$", text) for text in entries(command).values())


def test_no_help_loads_anything_heavy():
    script = (
        "import sys, click; from ncdcli.cli.main import ncd\n"
        "for command in ncd.commands.values(): command.get_help(click.Context(command))\n"
        "print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"numpy", "numba", "rich", "tqdm", "zstandard", "multiprocessing"}


LEARNERS = {"classify", "train", "evaluate"}
COMPARERS = {"distance", "nearest", "uniq", "cluster", "matrix", "index"}


@pytest.mark.parametrize(
    ("option", "value", "commands"),
    [
        ("--label-separator", "", LEARNERS),
        ("--metric", "heom", LEARNERS | {"ablate", "nearest"}),
        ("--metric", "hamming", LEARNERS | {"ablate", "nearest"}),
        ("-i", "lines", COMPARERS | {"classify"}),
        ("-i", "paths", COMPARERS | {"classify", "ablate"}),
        ("-0", "", COMPARERS | {"classify", "ablate"}),
        ("-j", "", COMPARERS | LEARNERS | {"ablate", "compile"}),
    ],
)
def test_a_command_offers_only_what_it_uses(ncd, option, value, commands):
    def offers(command):
        text = entries(command).get(option)
        return text is not None and value in text.partition("Choose from")[2]

    assert set(filter(offers, group.commands)) == commands
    for command in sorted(set(group.commands) - commands):
        refusal = ncd.fails(command, *JOBS[command], option, value or "1", status=2)
        assert "No such option" in refusal or "is not one of" in refusal


@pytest.mark.parametrize(("command", "offered"), [("nearest", ["hamming", "heom"]), ("uniq", [])])
def test_completion_offers_the_same(ncd, command, offered):
    words = {"COMP_WORDS": f"ncd {command} --metric h", "COMP_CWORD": "3"}
    out = ncd(env=os.environ | words | {"_NCD_COMPLETE": "bash_complete"}).out
    assert out.replace("plain,", "").split() == offered


@every_quick_command
def test_typing_every_stated_default_changes_nothing(ncd, command):
    def outcome(*more):
        done = ncd.run(command, *JOBS[command], "-v", *more)
        return done, [path.read_bytes() for path in ncd.folder.iterdir()]

    typed = []
    for flag, value in stated_defaults(command).items():
        typed += [value] if value == flag else [flag, value]
    plain = outcome()
    assert typed or command == "compressors"  # which has no default to state
    assert plain[0].status == 0 and outcome(*typed) == plain


def test_the_stated_defaults_are_the_jobs_own():
    """A typed default never reaches the job, so one that is stated wrongly would go unnoticed."""
    from ncdcli import jobs
    from ncdcli.classifiers import dictionaries
    from ncdcli.classifiers.ppm import model as ppm
    from ncdcli.classifiers.trees import forest
    from ncdcli.core.settings import Settings
    from ncdcli.evaluation import axioms

    own = {
        "-f": "tsv",
        "-c": "auto",
        "--metric": "auto",
        "--seed": Settings.seed,
        "--cut": "--cut" if Settings.cut else "--no-cut",
        "--order": ppm.ORDER,
        "--trees": forest.TREES,
        "--dictionaries": dictionaries.DICTIONARIES,
        "--level": dictionaries.LEVEL,
        "--folds": jobs.FOLDS,
        "--trials": jobs.TRIALS,
        "--largest": axioms.LARGEST,
        "--bytes-per-phrase": jobs.BYTES_PER_PHRASE,
    }
    for command in group.commands:
        own["-m"] = "auto" if command == "cluster" else Settings.method
        stated = stated_defaults(command)
        assert stated == {flag: str(own[flag]) for flag in stated}
    assert not {"-m", "-c"} & stated_defaults("ablate").keys()


@pytest.mark.parametrize(
    ("options", "same_as"),
    [
        ("-c auto -c gzip", "-c gzip"),
        ("-c gzip -c auto -c gzip", "-c gzip"),
        ("--columns id,margin --columns id,margin", "--columns id,margin"),
        ("-m ppm --order 04 --trees 100", "-m ppm"),
    ],
)
def test_a_repeated_value_counts_once(ncd, options, same_as):
    assert ncd(*CLASSIFY, *options.split()).out == ncd(*CLASSIFY, *same_as.split()).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("matrix -f json -f tsv", "--format is given twice"),
        ("matrix -c gzip -c lz4", "--compressor is given twice"),
        ("matrix --input-header --no-input-header", "--no-input-header is given twice"),
        ("classify --train t --order 3", "--order does not apply to -m knn"),
        ("classify --model m --no-cut", "--cut does not apply to --model, which is already"),
        ("classify --model m --unlabelled u", "--unlabelled does not apply to --model"),
        ("evaluate --model m --test t -k 3", "-k does not apply to --model"),
        ("evaluate --model m --test t --folds 3", "--folds does not apply to --model"),
        ("distance a b --shortest 9", "--shortest does not apply without --passages"),
        ("distance a b --passages --raw", "--raw does not apply to --passages"),
        ("distance a b --strings -i csv", "--input does not apply to --strings"),
        ("distance --pairs --given g", "--given does not apply to --pairs"),
        ("ablate --axioms a -m ppm", "--method does not apply to --axioms"),
        ("ablate --train t --largest 9", "--largest does not apply without --axioms"),
        ("cluster --summary --columns id", "--columns does not apply to --summary"),
        ("uniq --count --against a", "--count does not apply to --against"),
        ("uniq --columns id", "--columns does not apply without --duplicates"),
    ],
)
def test_options_that_do_not_go_together(ncd, arguments, message):
    assert message in ncd.fails(*arguments.split(), status=2)


def options_line(err):
    *before, last = err.splitlines()
    assert last.startswith(PREFIX) and not any(line.startswith(PREFIX) for line in before)
    return last.removeprefix(PREFIX)


# The real command line, with a job that only records some choices.
CHOOSING = """
from ncdcli.cli import invocation, main
from ncdcli.core import progress
def job(*args, **options):
    for choices in {choices}:
        progress.chose(**choices)
invoke = invocation._invoke
invocation._invoke = lambda function, *rest, **values: invoke(job, *rest, **values)
main.run()
"""


@pytest.mark.parametrize(
    ("arguments", "choices", "line"),
    [
        ("matrix a b -o out -j 1 -q --checkpoint c --plot p.svg", [], ""),
        (
            "matrix -f json",
            [{"metric": "ncd", "compressor": "lz4:1"}],
            "-f json -c lz4:1 --metric ncd",
        ),
        ("matrix -c gzip", [{"compressor": "zstd"}], "-c gzip"),
        ("matrix -c auto", [{"compressor": "zstd"}] * 2, "-c zstd"),
        ("matrix", [{"compressor": name} for name in ("zstd", "lz4", "zstd")], ""),
        ("matrix", [{"text": None}, {"text": ("a",)}, {"id": "b"}, {"id": None}], ""),
        ("matrix", [{"method": "knn", "metric": "heom", "compressor": "bit-packing"}], ""),
        ("matrix", [{"text": ("a b", 2), "ignore": ()}], "--text 'a b' --text 2"),
        ("matrix", [{"input_header": False, "as_bytes": False}], "--no-input-header"),
        ("matrix --ignore a,b --ignore a", [], "--ignore a --ignore b"),
        ("cluster", [{"linkage": "graph", "shortlist": 50}], "-m graph --shortlist 50"),
        ("evaluate -k 1,3 --no-cut", [{"input_format": "lines"}], "-k 1,3 --no-cut"),
        ("classify --model m", [{"method": "ppm", "input_format": "csv"}], "-i csv"),
        (
            "cluster --from-matrix m",
            [{"linkage": "nj", "metric": "ncd", "input_format": "tsv"}],
            "-m nj",
        ),
    ],
)
def test_the_line_has_what_was_typed_and_then_what_was_chosen(tmp_path, arguments, choices, line):
    command = [sys.executable, "-c", CHOOSING.format(choices=choices), *arguments.split(), "-v"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, f"{PREFIX}{line}\n")


@every_quick_command
def test_the_line_repeats_the_run_when_it_is_appended(ncd, command):
    first = ncd.run(command, *JOBS[command], "-v")
    again = ncd(command, *JOBS[command], *shlex.split(options_line(first.err)))
    assert again.raw == first.raw


@pytest.mark.parametrize("name", ["it's $HOME", "tab\tand\nnewline", os.fsdecode(b"\xff1"), "é\\n"])
def test_a_shell_reads_the_line_back(ncd, name):
    line = options_line(ncd.run(*CLASSIFY, "--label-separator", name, "-v").err)
    words = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {line}"]).split(b"\0")
    assert words[:2] == [b"--label-separator", os.fsencode(name)]


@pytest.mark.parametrize("arguments", [["gone"], ["-k", 0], [QUERIES, QUERIES, "gone"]], ids=str)
def test_a_failure_has_no_line(ncd, arguments):
    done = ncd.run("nearest", "-v", *arguments)
    assert done.status in (1, 2) and PREFIX not in done.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGPIPE])
def test_an_endless_stream_ends_with_the_line(ncd, number):
    with ncd.start("classify", "--train", TRAIN, "-v", bufsize=0) as process:
        process.stdin.write(b"refund my card\n")
        assert process.stdout.readline().startswith(b"billing")
        if number == signal.SIGPIPE:
            process.stdout.close()
            process.stdin.write(b"where is my parcel\n")
        else:
            process.send_signal(number)
        assert process.wait(20) in (-number, 128 + number)
        assert "-c phrase" in options_line(process.stderr.read().decode())


def test_so_does_a_long_compression_that_a_signal_ends(ncd, write):
    big = write("big", random.Random(0).randbytes(60_000_000))  # lzma needs most of a minute
    with ncd.start("distance", big, big, "-c", "lzma", "-j", 1, "-v") as process:
        wait_for(lambda: sum(psutil.Process(process.pid).cpu_times()[:2]) > 1)
        process.terminate()
        assert process.wait(5) == 143
        assert options_line(process.stderr.read().decode()).startswith("-c lzma")
