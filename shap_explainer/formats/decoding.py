"""Decodes our messages by our own definitions, never a bag's: `rosbags` compiles them to code."""

from contextlib import suppress
from functools import cache
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from .. import limits
from ..errors import InputError, printable
from .definitions import CARD, DEBRIEF, EXPLANATION, PROGRESS, definition
from .markers import debrief_version, explanation_marker, progress_version, version_after_header
from .versions import NEWEST, format_numbered

_VERSION_OF = {PROGRESS: progress_version, DEBRIEF: debrief_version}


@cache
def typestore(version: int) -> Any:
    stored, store = format_numbered(version), get_typestore(Stores.EMPTY)
    for kind in (f"shap_explainer/msg/{name}" for name in stored.RECORDS):
        store.register(get_types_from_msg(definition(kind, stored.MESSAGES), kind))
    return store


@cache
def standard_types() -> Any:
    """ROS's own messages. Those that we read are alike since Foxy."""
    return get_typestore(Stores.ROS2_JAZZY)


def decode(data: bytes, kind: str, version: int) -> Any:
    if len(data) > limits.BAG_EXPLANATION_BYTES:
        limit = limits.BAG_RECORD_BYTES if kind == CARD else limits.BAG_EXPLANATION_BYTES
        limits.enforce(len(data), limit, "bytes in a message", "it cannot be one of ours")
    try:
        return typestore(version).deserialize_cdr(data, kind)
    except SerdeError as error:
        raise InputError(f"it does not decode ({printable(str(error), 200)})") from None


def canonical_bytes(message: Any, kind: str, version: int) -> bytes:
    """The same for all copies of a message, whose own bytes may differ in their padding."""
    return bytes(typestore(version).serialize_cdr(message, kind, little_endian=True))


class Decoder:
    """Decodes any record but a request or a card, of any format.

    It first tries the format of the message before, which is quicker than looking for the version.
    """

    def __init__(self) -> None:
        self._likely = NEWEST

    def decoded(self, data: bytes, kind: str) -> tuple[int, Any]:
        """The version and the message. A newer answer is cut to the fields of format 1."""
        with suppress(InputError):
            message = decode(data, kind, self._likely)
            if message.format_version == self._likely:
                return self._likely, message
        if kind != EXPLANATION:
            version = _VERSION_OF.get(kind, version_after_header)(data)
            if kind not in typestore(version).types:
                raise InputError(f"it claims format {version}, which has no such message")
        else:
            version, format_1_size = explanation_marker(data[: limits.BAG_EXPLANATION_BYTES])
            if version == 1 or version > NEWEST:
                return version, decode(data[:format_1_size], kind, 1)
        message, self._likely = decode(data, kind, version), version
        return version, message
