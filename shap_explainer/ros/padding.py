"""Zeroes the padding between a serialized message's fields, where ROS leaves stray memory."""

import struct
from functools import cache
from importlib import import_module
from typing import Any, TypeAlias

from rosidl_parser.definition import AbstractSequence, AbstractString, NamespacedType

# A field is a number of that many bytes, a string, or a list of items with the fields in brackets.
_Layout: TypeAlias = tuple["int | _Layout", ...]
_TEXT = 0
_SIZES = {"boolean": 1, "octet": 1, "float": 4, "double": 8}  # the others' names say their bits
_ENCAPSULATION = 4  # bytes before the first field, from which alignment counts
_ZEROS = [bytes(count) for count in range(8)]
_count_at = struct.Struct("=I").unpack_from  # ROS serializes in the machine's own byte order


def without_stray_memory(data: bytes, kind: type) -> bytes:
    """`data` is a message of this class, as this process has just serialized it."""
    body = bytearray(data[_ENCAPSULATION:])
    end = _zero(_layout(kind), body, 0)
    # ROS overestimates the size of empty lists, and other readers refuse the spare bytes.
    return data[:_ENCAPSULATION] + body[:end]


def _zero(layout: Any, body: bytearray, position: int) -> int:
    """Gives the position after these fields."""
    for field in layout:
        is_number = field and type(field) is int
        if gap := -position % (field if is_number else 4):
            body[position : position + gap] = _ZEROS[gap]
            position += gap
        if is_number:
            position += field
            continue
        (count,) = _count_at(body, position)
        if field == _TEXT:
            position += 4 + count
        elif count and len(field) == 1 and field[0] != _TEXT and type(field[0]) is int:
            position = _zero(field, body, position + 4) + (count - 1) * field[0]
        else:
            position = _zero(field * count, body, position + 4)
    return position


@cache
def _layout(kind: Any) -> _Layout:
    return tuple(field for slot in kind.SLOT_TYPES for field in _fields(slot))


def _fields(slot: Any) -> _Layout:
    if isinstance(slot, AbstractSequence):
        return (_fields(slot.value_type),)
    if isinstance(slot, NamespacedType):
        return _layout(getattr(import_module(".".join(slot.namespaces)), slot.name))
    if isinstance(slot, AbstractString):
        return (_TEXT,)
    return (_SIZES.get(slot.typename) or int(slot.typename.rpartition("int")[2]) // 8,)
