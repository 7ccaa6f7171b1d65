"""A robot's folder under `state_dir`: files of JSON lines, each line with its own checksum."""

import fcntl
import json
import os
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from urllib.parse import quote

from ..bags.folders import make_folder, sync_folder
from ..errors import InputError

_VERSION = 2  # of the stored formats, as in bags


class Lines(NamedTuple):
    data: list[Any]
    is_torn: bool = False  # the last line is unfinished, as a power cut leaves it
    is_damaged: bool = False


class StateFolder:
    """Only `read` may be called outside the writing thread. The others raise `OSError`."""

    def __init__(self, state_dir: Path, robot: str) -> None:
        name = quote(robot, safe="").replace(".", "%2E")
        if len(name) > 200:  # escapes can make it longer than a file name may be
            name = f"{name[:190]}{zlib.crc32(name.encode()):08x}"
        self.robot, self.path = robot, state_dir / name
        self._lock: int | None = None
        self._appending: dict[str, FileIO] = {}

    def read(self, name: str) -> Lines:
        return read_lines(self.path / name)

    def replace(self, name: str, data: Iterable[Any]) -> None:
        """After any crash, the file is the old one or the new one."""
        self._claim()
        if name in self._appending:
            self._appending.pop(name).close()
        draft = self.path / f"{name}.new"
        with draft.open("wb") as file:
            _fill(file, data)
        draft.replace(self.path / name)
        sync_folder(self.path)

    def create_secret(self, name: str, data: Iterable[Any]) -> None:
        """A file that only its owner can read. If another process makes it first, theirs stays."""
        make_folder(self.path)
        draft = self.path / f"{name}.{os.urandom(4).hex()}.new"
        try:
            draft.touch(0o600, exist_ok=False)
            with draft.open("wb") as file:
                _fill(file, data)
            with suppress(FileExistsError):
                os.link(draft, self.path / name)
        finally:
            draft.unlink(missing_ok=True)
        sync_folder(self.path)

    def append(self, name: str, data: Iterable[Any], sync: bool) -> None:
        """To a file that `replace` has made."""
        if name not in self._appending:
            self._appending[name] = FileIO(self.path / name, "a")
        file, text = self._appending[name], b"".join(map(_line, data))
        if file.write(text) < len(text):
            raise OSError("the disk is full")
        if sync:
            os.fsync(file.fileno())
            if not os.fstat(file.fileno()).st_nlink:
                raise OSError(f"{self.path / name} was deleted")

    def set_aside(self, name: str) -> None:
        """Keep a damaged file under a second name. Its first goes when it is replaced."""
        self._claim()
        moment = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        path = self.path / name
        aside = path.with_name(f"{name}.damaged-{moment}-{os.urandom(2).hex()}")
        try:
            aside.write_bytes(path.read_bytes())
        except (PermissionError, IsADirectoryError):
            path.rename(aside)

    def release(self) -> None:
        while self._appending:
            self._appending.popitem()[1].close()
        if self._lock is not None:
            os.close(self._lock)
        self._lock = None

    def _claim(self) -> None:
        if self._lock is not None and self.path.is_dir():
            return
        self.release()
        make_folder(self.path)
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            raise OSError("another node has this robot's name; give each its own `robot`") from None
        self._lock = descriptor


def read_lines(path: Path) -> Lines:
    try:
        *lines, rest = path.read_bytes().split(b"\n")
    except (FileNotFoundError, NotADirectoryError):
        return Lines([])
    except OSError:
        return Lines([], is_damaged=True)
    parsed = [_parsed(line, path) for line in lines]
    data = [each for each in parsed if each is not None]
    is_torn = b'{"format":'.startswith(rest.rstrip(b"\0")[:10])
    # A file is made whole, with at least one line, before anything is added to it.
    return Lines(data, bool(rest), not data or len(data) < len(lines) or not is_torn)


def _parsed(line: bytes, path: Path) -> Any:
    try:
        entry = json.loads(line)
        is_sound = entry["crc"] == _checksum(entry["format"], line[line.index(b'"data":') + 7 : -1])
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    if is_sound and entry["format"] != _VERSION:
        raise InputError(f"{path} is in format {entry['format']}; upgrade shap_explainer")
    return entry["data"] if is_sound else None


def _fill(file: BinaryIO, data: Iterable[Any]) -> None:
    file.writelines(map(_line, data))
    file.flush()
    os.fsync(file.fileno())


def _line(data: Any) -> bytes:
    text = json.dumps(data).encode()
    return b'{"format":%d,"crc":"%s","data":%s}\n' % (
        _VERSION,
        _checksum(_VERSION, text).encode(),
        text,
    )


def _checksum(version: int, text: bytes) -> str:
    return f"{zlib.crc32(text, version):08x}"
