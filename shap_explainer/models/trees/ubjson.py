"""Reads Universal Binary JSON, which XGBoost saves by default. Lists of numbers become arrays."""

import struct
from typing import Any

import numpy as np

_NUMBERS = {b"i": "b", b"U": "B", b"I": "h", b"l": "i", b"L": "q", b"d": "f", b"D": "d", b"C": "B"}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def is_ubjson(source: bytes) -> bool:
    """An object's first key starts with the type of its length, and in JSON with a quote."""
    return source[:1] == b"{" and source[1:2] in _NUMBERS


def loads(source: bytes) -> Any:
    """Raises `ValueError` or `LookupError` for what is damaged."""
    try:
        return _Reader(source).value()
    except struct.error as error:
        raise ValueError(error) from None


class _Reader:
    def __init__(self, source: bytes) -> None:
        self._source, self._position = source, 0

    def value(self) -> Any:
        marker = self._take(1)
        if marker in _CONSTANTS:
            return _CONSTANTS[marker]
        if marker == b"S":
            return self._text()
        if marker == b"[":
            return self._list()
        if marker == b"{":
            return dict(
                iter(lambda: None if self._skips(b"}") else (self._text(), self.value()), None)
            )
        return self._number(marker)

    def _list(self) -> Any:
        kind = np.dtype(">" + _NUMBERS[self._take(1)]) if self._skips(b"$") else None
        if not self._skips(b"#"):
            values = []
            while not self._skips(b"]"):
                values.append(self.value())
            return values
        count = self._length()
        if kind is not None:
            return np.frombuffer(self._take(count * kind.itemsize), kind)
        return [self.value() for _ in range(count)]

    def _text(self) -> str:
        return self._take(self._length()).decode()

    def _length(self) -> int:
        length = self._number(self._take(1))
        if not isinstance(length, int) or length < 0:
            raise ValueError("a length is no count")
        return length

    def _number(self, marker: bytes) -> Any:
        form = ">" + _NUMBERS[marker]
        return struct.unpack(form, self._take(struct.calcsize(form)))[0]

    def _skips(self, marker: bytes) -> bool:
        is_there = self._source.startswith(marker, self._position)
        self._position += is_there
        return is_there

    def _take(self, count: int) -> bytes:
        start, self._position = self._position, self._position + count
        if self._position > len(self._source):
            raise ValueError("it ends early")
        return self._source[start : self._position]
