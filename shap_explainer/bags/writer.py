"""One rosbag2 MCAP file, in which every write is a chunk with its own checksum."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from .. import __version__
from ..errors import NotInstalledError
from ..formats.definitions import PROGRESS, REQUEST, Message, definition
from . import lengths
from .folders import new_file

_FRAMING_BYTES = 200  # at least what a message's record, chunk and index add to it


class LogClock:
    """Times that always rise, so that a tool which sorts a run by time keeps its order."""

    def __init__(self) -> None:
        self._next = 0

    def take(self, count: int) -> range:
        start = max(time.time_ns(), self._next)
        self._next = start + count
        return range(start, self._next)


class BagFile:
    def __init__(
        self, path: Path, topics: Mapping[str, str], first: Sequence[Message], clock: LogClock
    ) -> None:
        """Start a new file. `topics` maps each message type to its topic."""
        fix = "run rosdep install, or pip install mcap --upgrade"
        try:
            from mcap.writer import CompressionType, Writer
        except ImportError as error:
            raise NotInstalledError(f"{error}; {fix}") from None
        if not hasattr(Writer, "flush"):  # rosdep cannot ask for a version
            raise NotInstalledError(f"this mcap is too old to flush a chunk; {fix}")

        self._path, self._clock = path, clock
        self._lengths, self._unsynced = lengths.Lengths(), 0
        with new_file(path) as self._file:
            self._writer = Writer(self._file, compression=CompressionType.NONE)
            self._writer.start(profile="ros2", library=f"shap_explainer {__version__}")
            self._writer.add_metadata(lengths.RECORD, {lengths.KEY: self._lengths.text})
            self._lengths_at = self._file.tell() - len(self._lengths.text)
            # Without this record, rosbag2 would expect the QoS policies as words.
            self._writer.add_metadata("rosbag2", {"serialized_metadata": ""})
            self._channels = {kind: self._register(kind, topic) for kind, topic in topics.items()}
            self._write_chunk(first)
        self._preamble = self._file.tell()
        self.descriptor = os.dup(self._file.fileno())  # stays open after the file is closed
        self._identity = os.fstat(self.descriptor)

    @property
    def size(self) -> int:
        """Bytes after the first chunk, whose model card alone may exceed the size limit."""
        return self._file.tell() - self._preamble

    @property
    def is_in_place(self) -> bool:
        """Whether nobody has moved, deleted or shortened it."""
        try:
            found = self._path.stat()
        except OSError:
            return False
        return os.path.samestat(found, self._identity) and found.st_size >= self._file.tell()

    @property
    def is_shortened(self) -> bool:
        return os.fstat(self.descriptor).st_size < self._file.tell()

    @property
    def free_bytes(self) -> int:
        disk = os.fstatvfs(self.descriptor)
        return disk.f_bavail * disk.f_frsize

    def write(self, messages: Sequence[Message], sync: bool) -> None:
        self._unsynced += sum(len(data) + _FRAMING_BYTES for _, data in messages)
        if self._unsynced > self._lengths.unsynced:
            self._store_lengths(self._lengths._replace(unsynced=2 * self._unsynced))
        self._write_chunk(messages)
        if sync and self._unsynced:
            os.fsync(self.descriptor)
            self._unsynced = 0

    def close(self) -> int:
        """Add the index. A file is readable without it, so a failure here loses nothing."""
        with suppress(OSError):
            self._writer.finish()
            self._file.flush()
            os.fsync(self.descriptor)
            self._store_lengths(self._lengths._replace(closed=self._file.tell()))
        return self.abandon()

    def abandon(self) -> int:
        """Write no more. Gives a descriptor of the file, which the caller must close."""
        with suppress(OSError):
            self._file.close()
        return self.descriptor

    def _write_chunk(self, messages: Sequence[Message]) -> None:
        for (kind, data), now in zip(messages, self._clock.take(len(messages))):
            self._writer.add_message(self._channels[kind], now, data, now)
        self._writer.flush()

    def _store_lengths(self, new: lengths.Lengths) -> None:
        os.pwrite(self.descriptor, new.text.encode(), self._lengths_at)
        os.fsync(self.descriptor)
        self._lengths = new

    def _register(self, kind: str, topic: str) -> int:
        schema = self._writer.register_schema(kind, "ros2msg", definition(kind).encode())
        metadata = {"offered_qos_profiles": _VOLATILE if kind in (REQUEST, PROGRESS) else _LATCHED}
        return self._writer.register_channel(topic, "cdr", schema, metadata)


def _qos(durability: int) -> str:
    """A reliable profile. rosbag2 needs every key, and Humble reads policies only as numbers."""
    forever = "{sec: 9223372036, nsec: 854775807}"
    return (
        f"- {{history: 1, depth: 1000, reliability: 1, durability: {durability}, "
        f"deadline: {forever}, lifespan: {forever}, liveliness: 1, "
        f"liveliness_lease_duration: {forever}, avoid_ros_namespace_conventions: false}}"
    )


_LATCHED, _VOLATILE = _qos(durability=1), _qos(durability=2)
