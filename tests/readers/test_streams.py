"""From bytes to lines: compression, encodings and limits."""

import bz2
import gzip
import lzma
import random
import struct
import unicodedata
from itertools import pairwise

import lz4.frame
import pytest
import zstandard
from support import ANSWERS, QUERIES, TRAIN
from tickets import FORMS, PLAIN, ROWS

import ncdcli
from ncdcli.core import limits
from ncdcli.readers import streams

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": zstandard.compress,
    "lz4": lz4.frame.compress,
}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files_and_pipes(read, ncd, suffix):
    packed = COMPRESSORS[suffix](FORMS["swapped.csv"].encode())
    assert read(f"t.csv.{suffix}", packed) == ROWS
    with pytest.raises(ncdcli.DataError, match="cut short"):
        read(f"t.csv.{suffix}", packed[:-12])
    queries = COMPRESSORS[suffix](QUERIES.read_bytes())
    assert ncd("classify", "--train", TRAIN, input=queries).column(0) == ANSWERS


def test_one_stray_byte_changes_no_other_line(ncd):
    result = ncd(
        "classify",
        "--train",
        TRAIN,
        "--columns",
        "text",
        input="café\n".encode() + b"a\xffb\ncaf\xe9\n",
    )
    assert result.column(0) == ["café", "aÿb", "café"]
    job = ("classify", "--train", TRAIN, "--columns", "text", "--encoding", "koi8-r")
    assert ncd(*job, input="да\n".encode("koi8-r")).out == "да\n"


def test_typography_does_not_change_an_answer():
    classifier = ncdcli.train(ncdcli.read(TRAIN))
    plain, typeset = classifier.predict(["last month's invoice", "Last\u00a0month’s  INVOICE "])
    assert plain == typeset


def test_limits_are_met_while_reading(read, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1 << 20)
    with pytest.raises(ncdcli.DataError, match=r"t\.gz:2: longer than the limit"):
        read("t.gz", gzip.compress(b"a\tb\n" + bytes(9 << 20)))
    monkeypatch.setattr(limits, "LOADED_BYTES", 1 << 20)
    with pytest.raises(ncdcli.DataError, match="past the limit"):
        read("t.gz", gzip.compress(PLAIN.encode() * 5000))


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_every_stream_is_read_and_any_damage_is_refused(read, suffix):
    stream = COMPRESSORS[suffix](PLAIN.encode())
    assert read("t", stream + bytes(4) + stream + bytes(8)) == ROWS * 2
    for at in range(4 if suffix in ("gz", "zst", "lz4") else 16):
        damaged = stream[:at] + bytes([stream[at] ^ 0xE5]) + stream[at + 1 :]
        with pytest.raises(ncdcli.DataError, match="compressed data"):
            read("t", stream + damaged)
    with pytest.raises(ncdcli.DataError, match="compressed data"):
        read("t", stream + stream[:3])


def test_zstd_with_a_skippable_frame_or_a_long_window(read):
    skippable = struct.pack("<III", 0x184D2A50, 4, 0)
    assert read("t", skippable + zstandard.compress(PLAIN.encode())) == ROWS
    parameters = zstandard.ZstdCompressionParameters(window_log=30)
    stream = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    assert read("t", stream.compress(PLAIN.encode()) + stream.flush()) == ROWS


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_queries_are_answered_as_they_arrive(ncd, suffix):
    with ncd.start("classify", "--train", TRAIN) as process:
        for query, answer in zip(QUERIES.read_bytes().splitlines(True), ANSWERS, strict=True):
            process.stdin.write(COMPRESSORS[suffix](query))
            process.stdin.flush()
            assert process.stdout.readline().startswith(answer.encode())
        process.stdin.close()


@pytest.mark.parametrize("seed", range(6))
def test_records_do_not_depend_on_how_the_bytes_arrive(seed):
    rng = random.Random(seed)
    text = "".join(rng.choices(["дом", "e\u0301", "\r\n", "\r", "\n", " ", "x"], k=300)) + "x"
    data = rng.choice(list(COMPRESSORS.values()))(text.encode(rng.choice(["utf-8", "utf-16"])))
    cuts = [0, *sorted(rng.sample(range(16, len(data)), 40)), len(data)]
    chunks = streams.contents("t", (data[a:b] for a, b in pairwise(cuts)))
    found = [
        line.decode() for block in streams.blocks_of("t", chunks, None) for line in block.lines()
    ]
    assert found == unicodedata.normalize("NFC", text).splitlines()


def test_a_cut_character_changes_no_other(ncd):
    line = "Дети шли домой из школы под сильным дождём"
    job = "classify", "--model", "languages", "--columns", "label,text"
    [[label, text]] = ncd(*job, input=line.encode()[1:-1]).rows
    assert (label, text[1:-1]) == ("ru", line[1:-1])


def test_a_file_is_not_raw_bytes_for_having_lost_its_signature(ncd, write):
    write("a.gz", b"\0" + gzip.compress(PLAIN.encode())[1:])
    write("a.lzma", lzma.compress(PLAIN.encode(), lzma.FORMAT_ALONE))
    for name in ("a.gz", "a.lzma"):
        assert "--bytes" in ncd.fails("distance", TRAIN, name)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_whole_file_in_utf_16_is_its_text(ncd, write, encoding):
    text = "The café on the square closes at nine, and opens again at seven.\n"
    files = write("plain.txt", text), write("wide.txt", f"\ufeff{text}".encode(encoding))
    assert float(ncd("distance", *files).out) == 0
    assert float(ncd("nearest", *files).rows[0][2]) == 0
    assert float(ncd("distance", "--bytes", *files).out) > 0.5
