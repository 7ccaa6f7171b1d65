"""Reads a serialized nav_msgs/Path. Making its thousands of poses takes rclpy far too long."""

import struct
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...errors import InputError

_POSE_BYTES = 56
_SPACING_M = 0.5
_LARGEST_COORDINATE = 1e9


class NavPath(NamedTuple):
    places: Array  # complex numbers, about half a metre apart
    frame: str
    stamp: float = 0.0  # [s]

    @property
    def metres(self) -> float:
        return float(abs(np.diff(self.places)).sum())


def path_of(data: bytes) -> NavPath:
    """Raises `InputError` unless it has points, and all of them are on some map."""
    order, body = "<" if data[1:2] == b"\1" else ">", memoryview(data)[4:]
    header, count = struct.Struct(f"{order}iII"), struct.Struct(f"{order}I").unpack_from
    try:
        seconds, nanoseconds, length = header.unpack_from(body)
        frame = str(body[header.size : header.size + length], "utf-8").strip("/\0")
        at, starts = ((header.size + length + 3) & -4) + 4, []
        for _ in range(*count(body, at - 4)):
            at = (at + header.size + count(body, at + 8)[0] + 7) & -8  # past the pose's own header
            starts.append(at // 8)
            at += _POSE_BYTES
        numbers, rows = np.frombuffer(body, f"{order}f8", len(body) // 8), np.array(starts, int)
        x, y = numbers[rows], numbers[rows + 1]
    except (struct.error, UnicodeDecodeError, IndexError):
        raise InputError("the plan does not decode") from None
    if not (len(x) and (abs(np.array([x, y])) < _LARGEST_COORDINATE).all()):
        raise InputError("the plan has no points, or one that is off any map")
    return NavPath(_thinned(x + 1j * y), frame or "map", seconds + nanoseconds / 1e9)


def _thinned(places: Array) -> Array:
    marks = abs(np.diff(places, prepend=places[0])).cumsum() // _SPACING_M
    is_kept = np.diff(marks, prepend=-1) > 0
    is_kept[-1] = True
    return places[is_kept]
