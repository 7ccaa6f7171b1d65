"""A robot's folder under `state_dir`: files of JSON lines, each line with its own checksum."""

import fcntl
import json
import os
import time
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from urllib.parse import quote

from ..bags.folders import make_folder, sync_folder
from ..errors import InputError

_FIRST_VERSION = 2  # release 0.2.0 brought these files, and gave them the number of its format


class StateFile(NamedTuple):
    """Each kind of file has its own version, which rises only when its lines change."""

    name: str
    # Each takes a line's data from one version to the next, starting at the first.
    migrations: Sequence[Callable[[Any], Any]] = ()

    @property
    def version(self) -> int:
        return _FIRST_VERSION + len(self.migrations)


class Lines(NamedTuple):
    data: list[Any]
    is_torn: bool = False  # the last line is unfinished, as a power cut leaves it
    is_damaged: bool = False


class StateFolder:
    """Methods that write belong to the disk's thread, and raise `OSError`."""

    def __init__(self, state_dir: Path, robot: str) -> None:
        name = quote(robot, safe="").replace(".", "%2E")
        if len(name) > 200:  # escapes can make it longer than a file name may be
            name = f"{name[:190]}{zlib.crc32(name.encode()):08x}"
        self.robot, self.path = robot, state_dir / name
        self._lock: int | None = None
        self._appending: dict[str, FileIO] = {}

    def read(self, kind: StateFile) -> Lines:
        return read_lines(self.path, kind)

    def replace(self, kind: StateFile, data: Iterable[Any]) -> None:
        """After any crash, the file is the old one or the new one."""
        name = kind.name
        self._claim()
        if name in self._appending:
            self._appending.pop(name).close()
        draft = self.path / f"{name}.new"
        with draft.open("wb") as file:
            _fill(file, kind, data)
        draft.replace(self.path / name)
        sync_folder(self.path)

    def create_secret(self, kind: StateFile, data: Iterable[Any]) -> None:
        """A file that only its owner can read. If another process makes it first, theirs stays."""
        make_folder(self.path)
        draft = self.path / f"{kind.name}.{os.urandom(4).hex()}.new"
        try:
            draft.touch(0o600, exist_ok=False)
            with draft.open("wb") as file:
                _fill(file, kind, data)
            with suppress(FileExistsError):
                os.link(draft, self.path / kind.name)
        finally:
            draft.unlink(missing_ok=True)
        sync_folder(self.path)

    def append(self, kind: StateFile, data: Iterable[Any], sync: bool) -> None:
        """Add lines to a file that `replace` has made."""
        name = kind.name
        if name not in self._appending:
            self._appending[name] = FileIO(self.path / name, "a")
        file, text = self._appending[name], b"".join(_line(kind, each) for each in data)
        if file.write(text) < len(text):
            raise OSError("the disk is full")
        if sync:
            os.fsync(file.fileno())
            if not os.fstat(file.fileno()).st_nlink:
                raise OSError(f"{self.path / name} was deleted")

    def set_aside(self, kind: StateFile) -> None:
        """Keep a damaged file under a second name. Its first goes when it is replaced."""
        self._claim()
        moment = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        path = self.path / kind.name
        aside = path.with_name(f"{kind.name}.damaged-{moment}-{os.urandom(2).hex()}")
        try:
            aside.write_bytes(path.read_bytes())
        except (PermissionError, IsADirectoryError):
            path.rename(aside)

    def is_marked(self, name: str) -> bool:
        return os.path.lexists(self.path / name)

    def mark(self, name: str, is_set: bool = True) -> None:
        """Make or remove an empty file, which even a full disk has room for."""
        if self.is_marked(name) != is_set:
            self._claim()
            if is_set:
                (self.path / name).touch()
            else:
                (self.path / name).unlink()
            sync_folder(self.path)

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


def read_lines(folder: Path, kind: StateFile) -> Lines:
    """Read a state file, and migrate its lines to today's version."""
    path = folder / kind.name
    try:
        *lines, rest = path.read_bytes().split(b"\n")
    except (FileNotFoundError, NotADirectoryError):
        return Lines([])
    except OSError:
        return Lines([], is_damaged=True)
    parsed = [_parsed(line, path, kind) for line in lines]
    data = [each for each in parsed if each is not None]
    is_torn = b'{"format":'.startswith(rest.rstrip(b"\0")[:10])
    # A file is made whole, with at least one line, before anything is added to it.
    return Lines(data, bool(rest), not data or len(data) < len(lines) or not is_torn)


def _parsed(line: bytes, path: Path, kind: StateFile) -> Any:
    try:
        entry = json.loads(line)
        is_sound = entry["crc"] == _checksum(entry["format"], line[line.index(b'"data":') + 7 : -1])
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    if not is_sound or entry["format"] < _FIRST_VERSION:
        return None
    if entry["format"] > kind.version:
        raise InputError(f"{path} is in format {entry['format']}; upgrade shap_explainer")
    data = entry["data"]
    for migrate in kind.migrations[entry["format"] - _FIRST_VERSION :]:
        data = migrate(data)
    return data


def _fill(file: BinaryIO, kind: StateFile, data: Iterable[Any]) -> None:
    file.writelines(_line(kind, each) for each in data)
    file.flush()
    os.fsync(file.fileno())


def _line(kind: StateFile, data: Any) -> bytes:
    text = json.dumps(data).encode()
    checksum = _checksum(kind.version, text).encode()
    return b'{"format":%d,"crc":"%s","data":%s}\n' % (kind.version, checksum, text)


def _checksum(version: int, text: bytes) -> str:
    return f"{zlib.crc32(text, version):08x}"
