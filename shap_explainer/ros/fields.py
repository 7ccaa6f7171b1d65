"""Message types and fields that parameters name, checked before any message arrives."""

import re
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from rosidl_parser.definition import (
    AbstractGenericString,
    AbstractNestedType,
    Array,
    BasicType,
    NamespacedType,
)

from ..errors import InputError, printable, quoted

Getter = Callable[[Any], Any]  # gives None when a list is too short
_TYPE = re.compile(r"([a-z]\w*)/(?:msg/)?(\w+)")
_INDEX = re.compile(r"\[(\d{1,9})\]")
_CHOICES_LENGTH = 1500


def message_type(name: str) -> type:
    match = _TYPE.fullmatch(name)
    try:
        module = import_module(f"{match[1]}.msg") if match else None
    except ImportError:
        module = None
    if not match or not module:
        from ament_index_python import get_resources

        try:
            packages = sorted(get_resources("rosidl_interfaces"))
        except OSError:  # no workspace is sourced
            packages = []
        among = f", of: {_listed(packages)}" if packages else ""
        raise InputError(
            f"{quoted(name)} is no installed type; write PACKAGE/msg/TYPE, as in "
            f"std_msgs/msg/Float64MultiArray, with a package that is sourced{among}"
        )
    types = {key: value for key, value in vars(module).items() if hasattr(value, "SLOT_TYPES")}
    if match[2] not in types:
        raise InputError(f"{match[1]} has no {quoted(match[2])}; use one of: {_listed([*types])}")
    return types[match[2]]


def type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


def has_field(kind: type, path: str, is_text: bool = False) -> bool:
    """Whether `path`, such as pose.position.x or data[0], leads to a number.

    With `is_text`, a string field counts too.
    """
    indices = [int(index) for index in _INDEX.findall(path)]
    return any(
        shape == _INDEX.sub("[i]", path)
        and len(indices) == len(sizes)
        and all(size is None or index < size for index, size in zip(indices, sizes))
        for shape, sizes in _leaves(kind, is_text)
    )


def getter(kind: type, path: str, is_text: bool = False) -> Getter:
    if not has_field(kind, path, is_text):
        wanted = "field" if is_text else "number"
        raise InputError(
            f"{type_name(kind)} has no {wanted} {quoted(path)}; {choices(kind, is_text)}"
        )
    steps = [int(step) if step.isdigit() else step for step in re.findall(r"\w+", path)]

    def get(message: Any) -> Any:
        try:
            for step in steps:
                message = message[step] if isinstance(step, int) else getattr(message, step)
        except IndexError:
            return None
        return message[0] if isinstance(message, bytes) else message

    return get


def choices(kind: type, is_text: bool = False) -> str:
    shapes = []
    for shape, sizes in _leaves(kind, is_text):
        for size in sizes:
            shape = shape.replace("[i]", "[N]" if size is None else f"[0 to {size - 1}]", 1)
        shapes.append(shape)
    return f"use one of: {_listed(shapes)}" if shapes else "it has none"


def _leaves(kind: Any, is_text: bool) -> Iterator[tuple[str, list[int | None]]]:
    """Each usable field's path with [i] for an index, and the size of each list if it is fixed."""
    for name, slot in zip(kind.get_fields_and_field_types(), kind.SLOT_TYPES):
        sizes: list[int | None] = []
        if isinstance(slot, AbstractNestedType):
            sizes.append(slot.size if isinstance(slot, Array) else None)
            name, slot = f"{name}[i]", slot.value_type
        if isinstance(slot, NamespacedType):
            inner = getattr(import_module(".".join(slot.namespaces)), slot.name)
            yield from ((f"{name}.{path}", sizes + more) for path, more in _leaves(inner, is_text))
        elif isinstance(slot, BasicType) or (is_text and isinstance(slot, AbstractGenericString)):
            yield name, sizes


def _listed(names: list[str]) -> str:
    return printable(", ".join(names), _CHOICES_LENGTH)
