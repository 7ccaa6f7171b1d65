"""Which format a stored message is, read from its own bytes.

A bag's schemas cannot say: Humble's SQLite bags have none, and a recorder that outlives an upgrade
stores new messages under the old schema. But fields are only ever added at the end, so every
message starts with the fields of its first format, which are stepped over here.
"""

import struct
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from ..errors import InputError

# A field is a number of that many bytes, a string, or a list of items with the fields in brackets.
_Fields: TypeAlias = Sequence["int | _Fields"]
_TEXT = 0
_HEADER = (4, 4, _TEXT)
_EXPLANATION_1: _Fields = (
    *(*_HEADER, _TEXT, _TEXT, 1, _TEXT, 1, 8, 8),
    (_TEXT, 8, _TEXT, 8),
    (_TEXT, _TEXT, 8),
    *(8, 1, 8, 8, _TEXT, _TEXT, _TEXT, 8),
)
_ADVICE = (_TEXT, 8, _TEXT, _TEXT, 1)
# Each up to its `format_version`. A list of bytes is laid out as a string is.
_PROGRESS: _Fields = (*_HEADER, _TEXT, _TEXT, _TEXT, 4, 1, _TEXT, *[8] * 7, _ADVICE, 1)
_DEBRIEF: _Fields = (*_HEADER, _TEXT, _TEXT, _TEXT, 8, 8, (_TEXT,), (8,), 1)
_PROGRESS_NUMBER: _Fields = (*_PROGRESS, _TEXT, 8, 8, _TEXT, _TEXT, 8, 8, 1, 8)
_MOST_BEFORE_A_MARKER = 2**18  # bytes of those two, which bounds the work on a crafted list
_ENCAPSULATION = 4  # bytes before the first field; the second says which end of a number is first
_PADDING = 3  # the most bytes that a writer adds after the last field
_COUNT = {True: struct.Struct("<I"), False: struct.Struct(">I")}


class ExplanationMarker(NamedTuple):
    version: int
    format_1_size: int  # how many of its bytes are the fields of format 1


class CardMarker(NamedTuple):
    version: int
    model_id: str


def explanation_marker(data: bytes) -> ExplanationMarker:
    """Format 1 ends with `sequence`. Every later one goes on with `format_version`."""
    end = _end_of(_EXPLANATION_1, data)
    return ExplanationMarker(1 if len(data) - end <= _PADDING else data[end], end)


def version_after_header(data: bytes) -> int:
    """Of a card or a Wear message."""
    return data[_end_of((*_HEADER, 1), data) - 1]


def progress_version(data: bytes) -> int:
    return data[_end_of(_PROGRESS, data[:_MOST_BEFORE_A_MARKER]) - 1]


def is_change_of_verdict(progress: bytes) -> bool:
    """Any other Progress has the number 0, and is no record."""
    end = _end_of(_PROGRESS_NUMBER, progress[:_MOST_BEFORE_A_MARKER])
    return any(progress[end - 8 : end])


def debrief_version(data: bytes) -> int:
    return data[_end_of(_DEBRIEF, data[:_MOST_BEFORE_A_MARKER]) - 1]


def card_marker(data: bytes) -> CardMarker:
    """Every card starts with a header, `format_version`, `name` and `model_id`."""
    start = _end_of((*_HEADER, 1, _TEXT, 4), data)
    end = _end_of((*_HEADER, 1, _TEXT, _TEXT), data)
    return CardMarker(version_after_header(data), data[start : end - 1].decode(errors="replace"))


def _end_of(fields: _Fields, data: bytes) -> int:
    try:
        end = _skip(fields, data, _ENCAPSULATION, _COUNT[data[1:2] == b"\x01"])
    except struct.error:
        end = len(data) + 1
    if end > len(data):
        raise InputError("it does not decode (it ends early)")
    return end


def _skip(fields: _Fields, data: bytes, position: int, count: struct.Struct) -> int:
    for field in fields:
        if field and isinstance(field, int):
            position += (_ENCAPSULATION - position) % field + field  # aligned to its own size
            continue
        position += -position % 4 + 4
        (length,) = count.unpack_from(data, position - 4)
        if isinstance(field, int):
            position += length
        elif length > len(data):
            return len(data) + 1
        else:
            for _ in range(length):
                position = _skip(field, data, position, count)
    return position
