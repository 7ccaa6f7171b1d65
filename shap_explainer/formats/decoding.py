"""Decodes our messages by our own definitions, never a bag's: `rosbags` compiles them to code."""

from functools import cache
from operator import itemgetter
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from .. import limits
from ..errors import InputError, printable
from .definitions import CARD, EXPLANATION, definition
from .marks import explanation_mark, version_after_header
from .versions import NEWEST, layout_of

Plain = tuple[Any, ...]  # a message's fields in their order, which is far quicker to make
_HEADER, _TIME = "std_msgs/msg/Header", "builtin_interfaces/msg/Time"


@cache
def typestore(version: int, is_plain: bool = False) -> Any:
    store: Any = get_typestore(Stores.EMPTY)
    definitions = _definitions(version)
    if not is_plain:
        store.register(definitions)
        return store
    # In the bytes, a header is just its three fields. As such it takes two calls fewer.
    header = [*definitions[_TIME][1], *definitions[_HEADER][1][1:]]
    store.register(
        {
            kind: (constants, header + fields[1:] if fields[0][0] == "header" else fields)
            for kind, (constants, fields) in definitions.items()
        }
    )
    store.types.update(dict.fromkeys(store.types, lambda *fields: fields))
    return store


def decode(data: bytes, kind: str, version: int, is_plain: bool = False) -> Any:
    if len(data) > limits.BAG_EXPLANATION_BYTES:
        limit = limits.BAG_RECORD_BYTES if kind == CARD else limits.BAG_EXPLANATION_BYTES
        limits.enforce(len(data), limit, "bytes in a message", "it cannot be one of ours")
    try:
        return typestore(version, is_plain).deserialize_cdr(data, kind)
    except SerdeError as error:
        raise InputError(f"it does not decode ({printable(str(error), 200)})") from None


def decode_marked(data: bytes, kind: str) -> Any:
    """A wear message or a seal, which have their version after the header."""
    try:  # this is quicker than looking for the version first
        if (message := decode(data, kind, NEWEST)).format_version == NEWEST:
            return message
    except InputError:
        pass
    version = version_after_header(data)
    if kind not in layout_of(version).types:
        raise InputError(f"it claims format {version}, which has no such message")
    return decode(data, kind, version)


class AnswerDecoder:
    """Tries the version of the answer before, which is quicker than looking for it."""

    def __init__(self) -> None:
        self.version = NEWEST
        self._use(NEWEST)

    def decoded(self, data: bytes) -> tuple[bytes, Plain]:
        """One newer than ours is cut to the fields that every version has, and read as format 1."""
        try:
            fields = decode(data, EXPLANATION, self.version, True)
            if self.version == 1 or fields[self._version_at] == self.version:
                return data, fields
        except InputError:
            pass
        version, format_1_size = explanation_mark(data[: limits.BAG_EXPLANATION_BYTES])
        self._use(version if version <= NEWEST else 1)
        data = data if version <= NEWEST else data[:format_1_size]
        self.version = version
        return data, decode(data, EXPLANATION, self.layout, True)

    def _use(self, layout: int) -> None:
        names = [name for name, _ in typestore(layout, True).fielddefs[EXPLANATION][1]]
        self.layout = layout  # the version whose fields it gives
        self._version_at = names.index("format_version") if layout > 1 else 0
        # What the answers of one sheet share. Format 1 does not name its robot.
        self.origin = itemgetter(
            *(names.index(n) for n in ("run_id", "model_id", "robot") if n in names)
        )


@cache
def _definitions(version: int) -> dict[str, Any]:
    types, folder = layout_of(version)
    texts = {kind: definition(kind, folder) for kind in types}
    return {k: v for kind, text in texts.items() for k, v in get_types_from_msg(text, kind).items()}
