"""Reads the files that people write: model files and tables of missions."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, BytesIO, TextIOWrapper
from os.path import expanduser
from pathlib import Path
from typing import Any, TextIO

from ..errors import InputError, NotInstalledError, located, needs_extra
from ..limits import CSV_BYTES, MB

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how .xlsx and the older .xls start
_PLAIN_SIGNS = dict.fromkeys(map(ord, "\xa0°§\u2013\u2014\u2019"))  # which western text does hold


def read_bytes(path: Path, limit: int) -> bytes:
    with _opened(path) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(
            f"{path}: it is larger than the limit of {limit // MB} MB; make it smaller"
        )
    return data


def read_text(path: Path, limit: int) -> str:
    data = read_bytes(path, limit)
    return data.decode(_encoding(data, path)).removeprefix("\ufeff")


def read_lines(path: Path, limit: int) -> TextIO:
    """Those of a table, which may be a workbook."""
    data = read_bytes(path, limit)
    if data.startswith(_WORKBOOKS):
        with needs_extra("xlsx", f"{path}: a workbook"):
            from .workbook import as_csv
        with located(path):
            return TextIOWrapper(BytesIO(as_csv(data)), "utf_8", newline="")
    return TextIOWrapper(BytesIO(data), _encoding(data, path), newline="")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Opens a file of any size, and tells its encoding from its first lines."""
    with _opened(path) as file:
        if (head := file.peek()).startswith(_WORKBOOKS):
            yield read_lines(path, CSV_BYTES)
            return
        end = max(head.rfind(b"\n"), head.rfind(b"\r"))
        lines = head[: end + end % 2] if end > 0 else head  # no character is cut, even in UTF-16
        try:
            yield TextIOWrapper(file, _encoding(lines, path), newline="")
        except UnicodeDecodeError:
            raise InputError(
                f"{path}: its encoding changes further down; save it as UTF-8"
            ) from None


def could_be_garbled(word: str, encoding: str) -> bool:
    """Whether a word that was read as Windows-1252 may be another word in another code page.

    Nothing in a file says which it has. Other scripts come out with few ASCII letters, and other
    Latin code pages with signs inside words.
    """
    if encoding != "cp1252" or word.isascii():
        return False
    data = word.translate(_PLAIN_SIGNS).encode(encoding)
    readings = {data.decode(latin, "replace") for latin in (encoding, "cp1250", "cp1254")}
    is_foreign = re.search(rb"[\x80-\xbf]|[\xc0-\xff]{3}", data)
    return len(readings) > 1 or bool(is_foreign) or (bool(data) and min(data) > 127)


def home_expanded(path: str) -> Path:
    return Path(expanduser(path))  # noqa: PTH111 (pathlib raises for ~typo)


def _opened(path: Path) -> "BufferedReader[Any]":
    try:
        return BufferedReader(path.open("rb", buffering=0), 4 * MB)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{path}: cannot be read ({cause}); check the path") from None


def _encoding(data: bytes, path: Path) -> str:
    try:
        from charset_normalizer import from_bytes
    except ImportError as error:
        fix = "run apt install python3-charset-normalizer, or pip install charset-normalizer"
        raise NotInstalledError(f"{error}; {fix}") from None
    # Given no sample, the library goes by what decodes, as a table has no language to judge.
    options: dict[str, Any] = {"steps": 1, "chunk_size": 0, "preemptive_behaviour": False}
    if (match := from_bytes(data, cp_isolation=_ENCODINGS, **options).best()) is None:
        raise InputError(
            f"{path}: its encoding is not UTF-8, UTF-16 or Windows-1252; save it as UTF-8"
        )
    return match.encoding
