"""The libraries' compressors."""

import random

import pytest
from support import corpus

from ncdcli import compressors
from ncdcli.compressors.combiners import Combiner

CODECS = ["gzip", "gzip:1", "deflate", "zstd", "zstd:19", "lz4", "lz4:9", "bz2", "lzma", "ppmd"]


@pytest.mark.parametrize("spec", CODECS)
def test_joint_sizes_equal_one_shot_compression(spec):
    codec = compressors.create(spec)
    x, *ys = [text.encode() for text in corpus(6, length=70)[0]] + [b""]
    assert codec.joint_sizes(x, ys, Combiner("space")) == [codec.size(x + b" " + y) for y in ys]


@pytest.mark.parametrize("name", ["gzip", "lz4", "zstd", "lzma", "ppmd"])
def test_a_codec_sees_a_copy_within_its_stated_window(name):
    codec = compressors.create(name)
    data = random.Random(0).randbytes(min(codec.window // 2, 600_000))
    assert codec.size(data * 2) < 1.35 * codec.size(data)
