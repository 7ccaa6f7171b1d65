"""What passes between the robot's logic and whatever carries its messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ..formats.definitions import Header, Stamp
from ..formats.messages import LegFields, MessageFields, RequestFields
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
    return_home: bool = False
    paths: Sequence[Leg] = ()  # its legs with their points, where those in `legs` have stretches

    def fields(self) -> RequestFields:
        """For the record, which has each path's stretches in place of its points."""
        return {
            "header": self.header,
            "mission_id": self.mission_id,
            "names": self.names,
            "values": self.values,
            "required_minutes": self.required_minutes,
            "distance_m": self.distance_m,
            "charge": self.charge,
            "legs": [_without_points(leg) for leg in self.legs],
            "return_home": self.return_home,
        }


def _without_points(leg: Leg) -> LegFields:
    return {
        "name": leg.name,
        "names": leg.names,
        "values": leg.values,
        "distance_m": leg.distance_m,
        "required_minutes": leg.required_minutes,
        "wait_minutes": leg.wait_minutes,
        "points": [],
        "stretch_m": leg.stretch_m,
        "stretch_slopes": leg.stretch_slopes,
    }


class Link(Protocol):
    """`kind` is a message type of `formats.definitions`."""

    def topic(self, kind: str) -> str: ...

    def now(self) -> Stamp: ...

    def encode(self, kind: str, fields: MessageFields) -> bytes: ...

    def publish(self, kind: str, message: MessageFields | bytes) -> None: ...

    def publish_battery_at_end(self, spare_charge: float) -> None: ...

    def publish_battery_at_home(self, spare_charge: float) -> None: ...
