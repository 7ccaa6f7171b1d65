"""What reading a bag file yields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

NAME_LENGTH = 256  # of a topic or a type; ROS allows no more


@dataclass(slots=True)
class Record:
    topic: str
    type: str
    data: bytes
    time: int
    sequence: int  # MCAP's own counter
    progress: float  # how far into its file, from 0 to 1
    is_suspect: bool = False  # its checksum failed


@dataclass(frozen=True)
class Damage:
    text: str
    is_harmless: bool = False  # what a power cut leaves: nothing was lost that had been synced


Contents: TypeAlias = Iterator[Record | Damage]
Wanted: TypeAlias = Callable[[str, str], bool]  # whether to read a topic, by its name and type
