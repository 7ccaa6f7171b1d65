"""Decompression that never trusts a declared size."""

import bz2
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import IO, Any

import lz4.frame
import zstandard

from ..errors import InputError, quoted
from ..limits import MB

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_READERS: dict[str, Callable[[IO[bytes]], Any]] = {
    "zstd": lambda file: zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True),
    "lz4": lz4.frame.open,
    "bz2": bz2.open,  # in ROS 1 bags
}


def expand(source: IO[bytes], method: str, limit: int) -> Iterator[bytes]:
    """The expanded stream in pieces. A stream that is cut short just ends early."""
    if method not in _READERS:
        raise InputError(f"the compression {quoted(method)} is unknown")
    reader, size = _READERS[method](source), 0
    try:
        while piece := reader.read1(2**16):
            size += len(piece)
            if size > limit:
                raise InputError(f"it expands past the limit of {limit // MB:,} MB")
            yield piece
    except EOFError:
        return
    except (zstandard.ZstdError, RuntimeError) as error:
        raise InputError(f"it does not decompress ({error})") from None


def expanded(data: bytes, method: str, limit: int) -> bytes:
    return b"".join(expand(BytesIO(data), method, limit))
