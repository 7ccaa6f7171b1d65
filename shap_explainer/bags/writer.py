"""One rosbag2 MCAP file, in which every write is a chunk with its own checksum."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from .. import __version__
from ..errors import NotInstalledError
from ..formats.definitions import REQUEST, definition

Message = tuple[str, bytes]  # its type, and its CDR bytes


class BagFile:
    def __init__(self, path: Path, topics: Mapping[str, str], first: Sequence[Message]) -> None:
        """Start a new file. `topics` maps each message type to its topic."""
        mend = "run rosdep install, or pip install mcap --upgrade"
        try:
            from mcap.writer import CompressionType, Writer
        except ImportError as error:
            raise NotInstalledError(f"{error}; {mend}") from None
        if not hasattr(Writer, "flush"):  # rosdep cannot ask for a version
            raise NotInstalledError(f"this mcap is too old to flush a chunk; {mend}")

        make_folder(path.parent)
        self._file = path.open("xb")
        try:
            self._writer = Writer(self._file, compression=CompressionType.NONE)
            self._writer.start(profile="ros2", library=f"shap_explainer {__version__}")
            # Without this record, rosbag2 would expect the QoS policies as words.
            self._writer.add_metadata("rosbag2", {"serialized_metadata": ""})
            self._channels = {kind: self._register(kind, topic) for kind, topic in topics.items()}
            self.write(first)
            self.sync()
            sync_folder(path.parent)
        except OSError:
            # It holds no answer, and a failing disk would collect one such stub for each try.
            self.abandon()
            path.unlink()
            raise
        self._preamble = self._file.tell()

    @property
    def size(self) -> int:
        """Bytes since the first message, which may be a model larger than a whole file's share."""
        return self._file.tell() - self._preamble

    @property
    def is_deleted(self) -> bool:
        return os.fstat(self._file.fileno()).st_nlink == 0

    def write(self, messages: Sequence[Message], sequence: int = 0) -> None:
        """Write one chunk. Its shared time and sequence tie a request to its answer."""
        now = time.time_ns()
        for kind, data in messages:
            self._writer.add_message(self._channels[kind], now, data, now, sequence % 2**32)
        self._writer.flush()

    def close(self) -> None:
        """Add the index. A file is readable without it, so a failure here loses nothing."""
        with suppress(OSError):
            self._writer.finish()
            self.sync()
        self.abandon()

    def abandon(self) -> None:
        with suppress(OSError):
            self._file.close()

    def sync(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())

    def _register(self, kind: str, topic: str) -> int:
        schema = self._writer.register_schema(kind, "ros2msg", definition(kind).encode())
        metadata = {"offered_qos_profiles": _VOLATILE if kind == REQUEST else _LATCHED}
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


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    """A new name survives a power cut only once its folder is synced."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
