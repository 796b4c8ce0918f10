"""Tells whether some lines are a log: a program wrote them, from few templates."""

import re
from collections.abc import Sequence

from ncdcli.core.items import Item, content
from ncdcli.core.records import Records
from ncdcli.core.schema import plain_name
from ncdcli.parallel.workers import Workers

_SAMPLED_LINES = 500
_HEAD_BYTES = 4000  # of each line, which bounds the time that long texts take
_MIN_MARKED_SHARE = 0.2  # of the lines; those of stack traces, and many messages, have no mark
_MAX_TEMPLATES_A_LINE = 0.7  # of distinct lines; logs have under 0.5, and prose over 0.95

_TIME_KEYS = ("time", "timestamp", "@timestamp", "ts")
_LEVEL_KEYS = ("level", "log.level", "severity")

# What programs write into logs, and people seldom type.
_MARKS = (
    rb"\d:\d\d?:\d\d?\b",  # a time of day, with seconds
    rb"^(?:\[ *\d+\.\d+\]|1\d{9}\b)",  # seconds since booting, or since 1970
    rb"(?<![a-z] )\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|CRITICAL|FATAL)\b",
    rb"(?i:\[(?:debug|info|notice|warn|error|fatal)|^(?:info|warning|error|fatal):)",
    rb'"(?:%b)":' % "|".join(_TIME_KEYS + _LEVEL_KEYS).encode(),
    rb"\b\d+\.\d+\.\d+\.\d+\b",  # an IP address
    rb"[a-z][.:]\d\d",  # a host and its port, or a numbered file
    rb"\b(?:0x[\da-f]|[\da-f]{12})",  # a hexadecimal number
    rb"[a-z](?:_[a-z\d]|=\S|\(\)|::)",  # snake_case, key=value, a call or a scope
)
_MARK = re.compile(b"|".join(_MARKS))
_LINK = re.compile(rb"://\S*|^[^\s{|]*$")  # or a line of one word, such as a path


def _has_time_and_level(records: Records) -> bool:
    columns = records.schema.columns
    names = set(map(plain_name, columns.header if columns else ()))
    return bool(names.intersection(_TIME_KEYS) and names.intersection(_LEVEL_KEYS))


def _are_marked(sample: Sequence[bytes]) -> bool:
    marked = sum(bool(_MARK.search(_LINK.sub(b"", line))) for line in sample)
    return marked >= _MIN_MARKED_SHARE * len(sample)


def _have_few_templates(sample: Sequence[Item]) -> bool:
    from ncdcli.compressors.template.line_kinds import LineKinds  # which other text never needs

    found = LineKinds(sample, Workers(1))
    numbers = found.numbers[sorted(set(found.heads.tolist()))].tolist()
    templates = {found.kinds[number].template for number in numbers}
    wordless = sum(not found.telling_words(number) for number in numbers)  # as a table's rows are
    return len(templates) + wordless <= _MAX_TEMPLATES_A_LINE * len(numbers)


def is_log(records: Records) -> bool:
    spread = records.items[:: len(records.items) // _SAMPLED_LINES + 1]
    sample = [content(line, _HEAD_BYTES) for line in spread]
    if _has_time_and_level(records):  # such rows are distinct, though their messages may be equal
        return _have_few_templates(sample)
    distinct = list(dict.fromkeys(sample))
    return _are_marked(distinct) and _have_few_templates(distinct)
