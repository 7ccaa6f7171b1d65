"""What passes between the robot's logic and whatever carries its messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ..formats.definitions import Fields, Header, Stamp
from ..rules.legs import Leg
from ..rules.requests import NOT_GIVEN


@dataclass
class Request:
    """The fields of `MissionFeatures`."""

    header: Header
    mission_id: str
    names: Sequence[str]
    values: Sequence[float]
    required_minutes: float = 0.0
    distance_m: float = 0.0
    charge: float = NOT_GIVEN
    legs: Sequence[Leg] = ()

    def fields(self) -> Fields:
        """For the record, which has each path's stretches in place of its points."""
        return vars(self) | {"legs": [leg._asdict() | {"points": []} for leg in self.legs]}


class Link(Protocol):
    """`kind` is a message type of `formats.definitions`."""

    def topic(self, kind: str) -> str: ...

    def now(self) -> Stamp: ...

    def encode(self, kind: str, fields: Fields) -> bytes: ...

    def publish(self, kind: str, message: Fields | bytes) -> None: ...

    def publish_battery_at_end(self, spare_charge: float) -> None: ...
