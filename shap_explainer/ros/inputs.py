"""Turns a fleet's own message into a request."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from ..errors import InputError, located, quoted, suggestion
from ..robot.link import Request
from ..robot.readings import ReadingRules
from ..rules.requests import NOT_GIVEN
from .fields import choices, getter, has_field, type_name
from .link import to_header

Convert = Callable[[Any], Request]
_ID = "mission_id"
_NUMBERS = ("required_minutes", "distance_m", "charge")


def converter(
    kind: type,
    pairs: Sequence[str],
    features: Sequence[str],
    sensed: Collection[str],
    rules: ReadingRules,
) -> Convert:
    """`pairs` are NAME=FIELD. A name that they leave out takes the field of that name, if any."""
    names = [*features, *(name for name in (*_NUMBERS, _ID) if name not in features)]
    paths = {name: name for name in names if has_field(kind, name, name == _ID)}
    with located("input_fields"):
        paths |= _parsed_pairs(pairs, names)
        getters = {name: getter(kind, path, name == _ID) for name, path in paths.items()}
        if absent := [name for name in features if name not in getters and name not in sensed]:
            raise InputError(
                f"{type_name(kind)} has no field for {', '.join(absent)}; add a sensor, or a pair "
                f"such as {absent[0]}=FIELD; for the field, {choices(kind)}"
            )
    has_header = has_field(kind, "header.stamp.sec") and has_field(kind, "header.frame_id", True)

    def convert(message: Any) -> Request:
        found = {
            name: value for name, get in getters.items() if (value := get(message)) is not None
        }
        mission = {name: float(found.pop(name)) for name in features if name in found}
        if found.get("charge", NOT_GIVEN) != NOT_GIVEN:
            found["charge"] = float(found["charge"]) / rules.battery_full
        return Request(
            to_header(message.header) if has_header else (0, 0, ""),
            str(found.get(_ID, "")),
            list(mission),
            list(mission.values()),
            float(found.get("required_minutes", 0)),
            float(found.get("distance_m", 0)),
            float(found.get("charge", NOT_GIVEN)),
        )

    return convert


def _parsed_pairs(pairs: Sequence[str], names: list[str]) -> dict[str, str]:
    paths: dict[str, str] = {}
    for pair in pairs:
        name, _, path = (part.strip() for part in pair.rpartition("="))
        if not name:
            raise InputError(f"{quoted(pair)} is not NAME=FIELD; write it as in load=data[0]")
        if name not in names:
            raise InputError(f"{quoted(name)} is no input of this model; {suggestion(name, names)}")
        if name in paths:
            raise InputError(f"{quoted(name)} is given twice; remove one")
        paths[name] = path
    return paths
