"""Decodes our messages by our own definitions, never a bag's: `rosbags` compiles them to code."""

from functools import cache
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from .. import limits
from ..errors import InputError, printable
from .definitions import CARD, TYPES, definition


@cache
def typestore() -> Any:
    store = get_typestore(Stores.EMPTY)
    for kind in TYPES:
        store.register(get_types_from_msg(definition(kind), kind))
    return store


def decode(data: bytes, kind: str) -> Any:
    limit = limits.BAG_RECORD_BYTES if kind == CARD else limits.BAG_EXPLANATION_BYTES
    limits.enforce(len(data), limit, "bytes in a message", "it cannot be one of ours")
    try:
        return typestore().deserialize_cdr(data, kind)
    except SerdeError as error:
        raise InputError(f"it does not decode ({printable(str(error), 200)})") from None
