import subprocess
from dataclasses import dataclass

import pytest
from support import NCD

import ncdcli


@dataclass
class Outcome:
    status: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode()

    @property
    def rows(self):
        return [line.split("\t") for line in self.out.split("\n")[:-1]]

    def column(self, at):
        return [row[at] for row in self.rows]


class Command:
    """Runs the installed `ncd` in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder

    def run(self, *args, input=b"", **options):
        data = input.encode() if isinstance(input, str) else input
        done = subprocess.run(
            [NCD, *map(str, args)],
            input=data,
            capture_output=True,
            cwd=self.folder,
            timeout=180,
            **options,
        )
        return Outcome(done.returncode, done.stdout, done.stderr.decode())

    def __call__(self, *args, **options):
        """A good run: status 0 and nothing on standard error."""
        outcome = self.run(*args, **options)
        assert (outcome.status, outcome.err) == (0, ""), outcome.err
        return outcome

    def fails(self, *args, status=1, **options):
        """A refusal: returns its one line."""
        outcome = self.run(*args, **options)
        assert outcome.status == status, outcome
        assert outcome.err.startswith("ncd: ") and outcome.err.count("\n") == 1, outcome.err
        assert "internal error" not in outcome.err
        return outcome.err

    def start(self, *args, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([NCD, *map(str, args)], cwd=self.folder, **pipes | options)


@pytest.fixture
def ncd(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def write(tmp_path):
    """Writes a file in the scratch folder, and returns its name."""

    def write(name, data):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return name

    return write


@pytest.fixture
def read(write, tmp_path):
    """Writes a file, and reads it back as rows of a label and a text."""

    def read(name, data, **layout):
        records = ncdcli.read(tmp_path / write(name, data), **layout)
        return [
            [label, item.decode()]
            for label, item in zip(records.labels, records.items, strict=True)
        ]

    return read
