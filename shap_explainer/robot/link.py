"""What passes between the robot's logic and whatever carries its messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ..formats.definitions import Fields


class Header(NamedTuple):
    sec: int = 0
    nanosec: int = 0
    frame_id: str = ""


@dataclass
class Request:
    """The fields of `MissionFeatures`."""

    header: Header
    mission_id: str
    names: Sequence[str]
    values: Sequence[float]
    required_minutes: float = 0.0
    distance_m: float = 0.0
    charge: float = 0.0


class Link(Protocol):
    """`kind` is a message type of `formats.definitions`."""

    def topic(self, kind: str) -> str: ...

    def now(self) -> Header: ...

    def encode(self, kind: str, fields: Fields) -> bytes: ...

    def publish(self, kind: str, data: bytes) -> None: ...
