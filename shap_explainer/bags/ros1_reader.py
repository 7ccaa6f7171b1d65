"""Reads a ROS 1 bag with `rosbags`, and gives its messages as ROS 2 would have encoded them."""

import struct
from contextlib import suppress
from functools import partial
from pathlib import Path

from rosbags.interfaces import Connection
from rosbags.rosbag1.reader import Reader, ReaderError, decompressors
from rosbags.serde import SerdeError

from .. import limits
from ..errors import printable
from ..formats.decoding import standard_types, typestore
from ..formats.definitions import TYPES, VERSION
from .compression import expanded
from .records import Contents, Damage, Record, Wanted

ROS1_SUFFIXES = (".bag", ".bag.active")
_LIMITED = {
    decompressors[method]: partial(expanded, method=method, limit=limits.BAG_RECORD_BYTES)
    for method in ("bz2", "lz4")
}
# `rosbags` meets damage with whatever its parsing raises.
_FAULTS = ReaderError, OSError, ValueError, LookupError, AssertionError, MemoryError, struct.error


def read_ros1(path: Path, is_wanted: Wanted) -> Contents:
    try:
        with Reader(path) as reader:
            for place, chunk in reader.chunks.items():
                limited = _LIMITED.get(chunk.decompressor, chunk.decompressor)
                reader.chunks[place] = chunk._replace(decompressor=limited)
            wanted = [each for each in reader.connections if is_wanted(each.topic, each.msgtype)]
            count = sum(each.msgcount for each in wanted)
            for done, (source, time, data) in enumerate(reader.messages(wanted) if wanted else ()):
                yield Record(
                    source.topic, source.msgtype, _as_cdr(data, source), time, 0, done / count
                )
    except _FAULTS as error:
        cause = printable(str(error), 200).rstrip(".") or "it is damaged"
        yield Damage(f"it cannot be read to its end ({cause}); `rosbag reindex` may mend it")


def _as_cdr(data: bytes, source: Connection) -> bytes:
    """Empty if it does not fit our own definition. The bag's would have to be compiled to code."""
    kind = source.msgtype
    with suppress(SerdeError, struct.error):
        if kind.endswith("/BatteryState") and "cell_temperature" not in source.msgdef.data:
            data = _with_temperatures(data)
        store = typestore(VERSION) if kind in TYPES else standard_types()
        return bytes(store.ros1_to_cdr(data, kind))
    return b""


def _with_temperatures(data: bytes) -> bytes:
    """Before Noetic, a BatteryState had no `temperature` and no `cell_temperature`."""
    after_voltage = 20 + struct.unpack_from("<12xI", data)[0]  # which is the frame_id's length
    after_cells = after_voltage + 28 + 4 * struct.unpack_from("<24xI", data, after_voltage)[0]
    parts = data[:after_voltage], data[after_voltage:after_cells], data[after_cells:]
    return bytes(4).join(parts)
