"""Decodes our messages by our own definitions, never a bag's: `rosbags` compiles them to code."""

from functools import cache
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from .. import limits
from ..errors import InputError, printable
from .definitions import CARD, EXPLANATION, definition
from .marks import explanation_mark
from .versions import FORMATS, format_numbered


@cache
def typestore(version: int) -> Any:
    store = get_typestore(Stores.EMPTY)
    rules = format_numbered(version)
    for kind in rules.TYPES:
        store.register(get_types_from_msg(definition(kind, rules.MESSAGES), kind))
    return store


def decode(data: bytes, kind: str, version: int) -> Any:
    _check_size(data, kind)
    try:
        return typestore(version).deserialize_cdr(data, kind)
    except SerdeError as error:
        raise InputError(f"it does not decode ({printable(str(error), 200)})") from None


def decode_explanation(data: bytes, likely: int) -> tuple[int, Any]:
    """Its version and its fields. One newer than ours gives those that every version has."""
    _check_size(data, EXPLANATION)
    if likely in FORMATS:  # looking for the version takes half as long as decoding
        try:
            message = typestore(likely).deserialize_cdr(data, EXPLANATION)
        except SerdeError:
            pass
        else:
            if getattr(message, "format_version", 1) == likely:
                return likely, message
    version, format_1_size = explanation_mark(data)
    if version > max(FORMATS):
        return version, decode(data[:format_1_size], EXPLANATION, 1)
    return version, decode(data, EXPLANATION, version)


def _check_size(data: bytes, kind: str) -> None:
    limit = limits.BAG_RECORD_BYTES if kind == CARD else limits.BAG_EXPLANATION_BYTES
    limits.enforce(len(data), limit, "bytes in a message", "it cannot be one of ours")
