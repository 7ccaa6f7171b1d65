"""Reads every intact record of an MCAP file, and reports the damage.

The library's readers stop at the first fault and trust declared sizes, so the framing is ours.
"""

import io
import re
import struct
import zlib
from collections.abc import Generator
from contextlib import suppress
from typing import IO

from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Channel, Metadata, Schema
from mcap.writer import MCAP0_MAGIC

from .. import limits
from ..errors import InputError
from . import lengths
from .compression import expanded
from .records import NAME_LENGTH, Contents, Damage, Record, Wanted

MAGIC = MCAP0_MAGIC
_RECORD = struct.Struct("<BQ")  # opcode, length
_MESSAGE = struct.Struct("<HIQ8x")  # channel, sequence, log time
_CHUNK = struct.Struct("<16xQII")  # expanded size, CRC, length of the compression's name
_CHUNK_START = re.compile(
    rb"\x06(?!\0{4}).{4}\0{4}.{16}(?!\0{4}).{4}\0{4}.{4}(\0{4}|\x04\0{3}zstd|\x03\0{3}lz4).{4}\0{4}",
    re.DOTALL,
)
# Plain numbers, which compare far sooner than an enum's members.
_IS_MESSAGE, _IS_CHUNK = int(Opcode.MESSAGE), int(Opcode.CHUNK)
_CONTENT = {_IS_MESSAGE, int(Opcode.SCHEMA), int(Opcode.CHANNEL)}
_INDEXES = {int(Opcode.MESSAGE_INDEX), int(Opcode.CHUNK_INDEX)}
_KNOWN = {*map(int, Opcode)}
_ADDED_FIELDS = 256  # bytes by which a later MCAP version may lengthen a chunk's record
_OPEN_CHUNK_LENGTH = 2**64 - 1  # the Rust writer's placeholder until it closes a chunk
_FEWEST_ZEROS = 32  # that count as a blank tail, since an intact record can end in fewer
_INDEX_BYTES = 128  # of the index that follows each chunk in the node's files
_BLOCK = 2**16


class _TornError(Exception):
    """The record runs past the end of the file's data."""


class McapReader:
    def __init__(self, file: IO[bytes], is_wanted: Wanted | None = None) -> None:
        self._file, self._is_wanted = file, is_wanted
        self._size = file.seek(0, io.SEEK_END)
        zeros = self._trailing_zeros()
        self._end = self._size - (zeros if zeros >= _FEWEST_ZEROS else 0)
        self._types: dict[int, str] = {}
        self._channels: dict[int, tuple[str, str]] = {}
        self._unwanted: set[bytes] = set()  # channels, as the first two bytes of their messages
        self._position = len(MAGIC)
        self._messages = self._declared_messages = self._unlabelled = 0
        self._last_write = 0
        self._stated: lengths.Lengths | None = None  # in the node's files, from format 2 on

    def __iter__(self) -> Contents:
        while True:
            try:
                yield from self._records()
            except (_TornError, InputError) as fault:
                start = self._position
                if self._skip_to_next_chunk():
                    yield Damage(f"bytes {start:,} to {self._position:,} are unreadable: {fault}")
                    continue
                yield self._tail(fault)
            break
        if self._unlabelled:
            yield Damage(f"{self._unlabelled:,} messages are on a topic whose record is lost")
        if self._messages < self._declared_messages:
            counts = f"{self._declared_messages:,} messages, but {self._messages:,} are readable"
            yield Damage(f"its index counts {counts}")

    def _records(self) -> Contents:
        """Read on to the footer. After a fault, `_position` is where the bad record starts."""
        seek, read, unpack, head = self._file.seek, self._file.read, _RECORD.unpack, _RECORD.size
        while True:
            body = self._position + head
            if body > self._end:
                raise _TornError("a record is cut short")
            seek(self._position)
            opcode, length = unpack(read(head))
            if opcode in _INDEXES and body + length <= self._end:
                pass
            elif opcode == _IS_CHUNK:
                yield from self._chunk(length)
            elif opcode not in _KNOWN:
                if not opcode or body + length > self._end:
                    raise InputError("no record starts there")
                yield Damage(f"a record of unknown kind {opcode} was skipped", is_harmless=True)
            elif body + length > self._end:
                raise _TornError("a record is longer than the rest of the file")
            elif opcode in _CONTENT:
                self._last_write = length
                if record := self._content(opcode, self._body(length), False):
                    yield record
            elif opcode == Opcode.METADATA and length < _BLOCK:
                self._note_lengths(self._file.read(length))
            elif opcode == Opcode.STATISTICS:
                self._declared_messages = int.from_bytes(self._file.read(8), "little")
            elif opcode == Opcode.FOOTER:
                if (ending := self._read(body + length, len(MAGIC) + 1)) == MAGIC:
                    return
                is_cut = MAGIC.startswith(ending.rstrip(b"\0"))
                raise (
                    _TornError("it is cut short") if is_cut else InputError("more follows a footer")
                )
            self._position = body + length

    def _chunk(self, length: int) -> Contents:
        available = self._end - self._position - _RECORD.size
        body = self._body(min(length, available + _FEWEST_ZEROS))
        is_torn = length > available
        try:
            _, crc, name_length = _CHUNK.unpack_from(body)
            start = _CHUNK.size + name_length + 8
            (stored,) = struct.unpack_from("<Q", body, start - 8)
        except struct.error:
            raise (_TornError if is_torn else InputError)("a chunk is cut short") from None
        is_open = length == stored == _OPEN_CHUNK_LENGTH
        if not is_open and start <= available and not 0 <= length - start - stored <= _ADDED_FIELDS:
            raise InputError("a chunk disagrees with its own length")

        data = body[start : start + stored]
        # A chunk that ends in zeros only seems torn, and its checksum then shows that it is whole.
        if is_torn and not (crc and len(data) == stored and zlib.crc32(data) == crc):
            data = data[: max(0, available - start)]
        if name_length and data:
            method = body[_CHUNK.size : start - 8].decode(errors="replace")
            data = expanded(data, method, limits.BAG_RECORD_BYTES)
        is_suspect = not is_torn and crc != 0 and zlib.crc32(data) != crc
        if is_suspect:
            yield Damage(f"the chunk at byte {self._position:,} fails its checksum")
        leftover = yield from self._chunk_records(data, is_suspect)
        if is_torn:
            self._last_write = max(self._last_write, 0 if is_open else length // 2)
            raise _TornError("a chunk is longer than the rest of the file")
        if leftover and not is_suspect:
            raise InputError("a chunk ends inside a record")
        self._last_write = length

    def _chunk_records(self, data: bytes, is_suspect: bool) -> Generator[Record, None, int]:
        """Yield the whole records, and return how many bytes are left over."""
        position = 0
        while (body := position + _RECORD.size) <= len(data):
            opcode, length = _RECORD.unpack_from(data, position)
            if body + length > len(data) or not opcode:
                break
            position = body + length
            if opcode == _IS_MESSAGE and data[body : body + 2] in self._unwanted:
                self._messages += 1
            elif opcode in _CONTENT and (
                record := self._content(opcode, data[body:position], is_suspect)
            ):
                yield record
        return len(data) - position

    def _content(self, opcode: int, body: bytes, is_suspect: bool) -> Record | None:
        try:
            if opcode != _IS_MESSAGE:
                self._define(opcode, ReadDataStream(io.BytesIO(body[: limits.MB])))
                return None
            channel, sequence, time = _MESSAGE.unpack_from(body)
        except (struct.error, McapError, UnicodeDecodeError):
            raise InputError("a record is malformed") from None
        self._messages += 1
        if channel not in self._channels:
            self._unlabelled += 1
            return None
        if body[:2] in self._unwanted:
            return None
        topic, kind = self._channels[channel]
        progress = self._position / self._size
        return Record(topic, kind, body[_MESSAGE.size :], time, sequence, progress, is_suspect)

    def _define(self, opcode: int, stream: ReadDataStream) -> None:
        if opcode == Opcode.SCHEMA:
            schema = Schema.read(stream)
            self._types[schema.id] = schema.name[:NAME_LENGTH]
        else:
            channel = Channel.read(stream)
            kind = self._types.get(channel.schema_id, "")
            if kind or not channel.schema_id:
                self._channels[channel.id] = (channel.topic[:NAME_LENGTH], kind)
                if self._is_wanted and not self._is_wanted(*self._channels[channel.id]):
                    self._unwanted.add(channel.id.to_bytes(2, "little"))

    def _note_lengths(self, body: bytes) -> None:
        with suppress(struct.error, McapError, ValueError, KeyError):
            record = Metadata.read(ReadDataStream(io.BytesIO(body)))
            if record.name == lengths.RECORD:
                self._stated = lengths.Lengths.parse(record.metadata[lengths.KEY])

    def _tail(self, fault: Exception) -> Damage:
        where = f"byte {min(self._position, self._size):,}"
        has_footer = self._size > 2 * len(MAGIC) and self._read(self._size - len(MAGIC), 8) == MAGIC
        if has_footer or isinstance(fault, InputError):
            return Damage(f"it is unreadable from {where}: {fault}")
        if self._stated and self._stated.closed:
            return Damage(
                f"it was closed at {self._stated.closed:,} bytes, but ends at {self._end:,}"
            )
        if zeros := self._size - self._end:
            # The node syncs each write, so a power cut can blank the last one at most.
            longest = self._stated.unsynced if self._stated else 2 * self._last_write + _INDEX_BYTES
            is_one_write = zeros <= longest or not self._end
            return Damage(f"its last {zeros:,} bytes are zeros", is_harmless=is_one_write)
        if self._position == self._size:
            return Damage("it was never closed, but ends after a whole record", is_harmless=True)
        return Damage(f"its last record, from {where}, is torn", is_harmless=True)

    def _skip_to_next_chunk(self) -> bool:
        for start in range(self._position + 1, self._end, _BLOCK):
            if match := _CHUNK_START.search(self._read(start, _BLOCK + 64)):
                self._position = start + match.start()
                return True
        return False

    def _trailing_zeros(self) -> int:
        for stop in range(self._size, 0, -_BLOCK):
            start = max(0, stop - _BLOCK)
            if kept := len(self._read(start, stop - start).rstrip(b"\0")):
                return self._size - start - kept
        return self._size

    def _body(self, length: int) -> bytes:
        if length > limits.BAG_RECORD_BYTES:
            things, fix = "bytes in a record", "record smaller chunks"
            raise InputError(limits.past(length, limits.BAG_RECORD_BYTES, things, fix))
        return self._file.read(length)

    def _read(self, position: int, length: int) -> bytes:
        self._file.seek(position)
        return self._file.read(length)
