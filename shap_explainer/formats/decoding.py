"""Decodes our messages by our own definitions, never a bag's: `rosbags` compiles them to code."""

import re
import struct
from contextlib import suppress
from functools import cache
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from .. import limits
from ..errors import InputError, printable
from .definitions import CARD, FORMAT_PREFIX, REQUEST, VERSION
from .versions import FORMATS, NewerFormatError

_FRAME_ID = re.compile(rf"{FORMAT_PREFIX}([1-9]\d{{0,2}})\0".encode())
_FRAME_ID_START = 16  # after CDR's own four bytes, the stamp and the string's length
_UNNAMED = (3, 2, 1)  # the formats whose records have an empty frame_id


def typestore(version: int) -> Any:
    return FORMATS[version].typestore


@cache
def standard_types() -> Any:
    """ROS's own messages. Those that we read are alike since Foxy."""
    return get_typestore(Stores.ROS2_JAZZY)


def decode(data: bytes, kind: str, version: int) -> Any:
    """A message of this format, with the inputs that later formats added at their defaults."""
    if len(data) > limits.BAG_EXPLANATION_BYTES:
        limit = limits.BAG_RECORD_BYTES if kind == CARD else limits.BAG_EXPLANATION_BYTES
        limits.enforce(len(data), limit, "bytes in a message", "it cannot be one of ours")
    if kind not in (store := typestore(version)).types:
        raise InputError(f"it claims format {version}, which has no such message")
    try:
        message = store.deserialize_cdr(data, kind)
    except SerdeError as error:
        raise InputError(f"it does not decode ({printable(str(error), 200)})") from None
    for older in range(version, VERSION):
        FORMATS[older].upgrade(kind, message)
    return message


def decode_record(data: bytes, kind: str) -> Any:
    """Any message but a request, of any format."""
    if not (named := _FRAME_ID.match(data, _FRAME_ID_START)):
        for version in _UNNAMED:
            with suppress(InputError):
                if (record := decode(data, kind, version)).format_version == version:
                    return record
        raise InputError("it does not decode in any format")
    if (version := int(named[1])) > VERSION:
        raise NewerFormatError(version)
    if (record := decode(data, kind, version)).format_version != version:
        raise InputError(f"it claims both format {version} and format {record.format_version}")
    return record


def decode_request(data: bytes) -> Any:
    """A request's header is its sender's, so it names no format."""
    for version in sorted(FORMATS, reverse=True):
        with suppress(InputError):
            return decode(data, REQUEST, version)
    raise InputError("it does not decode in any format")


def without_spare_bytes(request: bytes) -> bytes:
    """rclpy's `serialize_message` leaves bytes after a route, which `rosbags` refuses."""
    layout = (store := typestore(VERSION)).get_msgdef(REQUEST)
    read = layout.deserialize_cdr_le if request[1:2] == b"\x01" else layout.deserialize_cdr_be
    with suppress(SerdeError, struct.error, ValueError):
        return request[: 4 + read(request[4:], 0, layout.cls, store)[1]]
    return request


def canonical_bytes(message: Any, kind: str) -> bytes:
    """The same for all copies of a message, whose own bytes may differ in their padding."""
    return bytes(typestore(message.format_version).serialize_cdr(message, kind, little_endian=True))
