"""FASTQ, whose letters and qualities may be wrapped."""

import pytest

from ncdcli.readers.fasta import is_fastq

FIRST = "@r1\nACGTACGTAC\nGTACG\n+r1\n@IIIIIIIII\n+IIII\n"
SECOND = "@r2\nAAAACCCCAA\nCC\n+\n+IIIIIIIII\n@I\n"


@pytest.mark.parametrize("name", ["r.fastq", "reads"])
def test_wrapped_reads_are_read_and_kept_whole(ncd, write, name):
    empty = "@none\n\n+\n\n"
    write(name, FIRST + empty + SECOND + FIRST)
    assert ncd("uniq", name).out == FIRST + empty + SECOND
    assert ncd("uniq", "--duplicates", name).rows[0][:2] == ["r1", "r1"]


def test_a_long_read_is_known_before_its_qualities():
    assert is_fastq(b"@r1\n" + (b"ACGT" * 15 + b"\n") * 99)
    assert not is_fastq(b"@someone\n" + b"word\n" * 999)


@pytest.mark.parametrize(
    ("rest", "fault"),
    [
        ("@r2\n", "cut short"),
        ("@r2\nACGT\n", "cut short"),
        (SECOND[:-3], "cut short"),
        (SECOND[:-3] + FIRST, "one quality for each letter"),
        ("@r2\nACGT\nIIII\n" + FIRST, "not a FASTQ read"),
        (SECOND[1:], "not a FASTQ read"),
    ],
)
def test_damage_is_named_at_its_read(ncd, write, rest, fault):
    message = ncd.fails("uniq", write("r.fastq", FIRST + rest))
    assert "r.fastq:7: " in message and fault in message
