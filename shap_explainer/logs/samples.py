"""What a robot measured, with a row for each moment."""

from collections import Counter
from dataclasses import dataclass, field

from ..arrays import Array

METERS = ("power", "current", "charge", "voltage")  # a log needs one of these
# What a log may hold besides its time and the model's features, each with its unit.
SIGNALS = {
    "speed": "m/s",  # negative when reversing
    "charge": "",  # from 0 to 1
    "power": "W",  # with either sign
    "current": "A",  # with either sign
    "voltage": "V",
    "elevation": "m",
    "slope": "%",  # positive when the robot climbs
    "charging": "",  # 1 while the battery says so
    "energy": "",  # of a per cent of the charge, over that at the nominal voltage
    "pack": "",  # a number that changes when the battery is swapped
}


@dataclass
class Samples:
    """The rows are in the order of their recording, so `time` may jump either way.

    A column is absent if it was never measured, and NaN where it is unknown or stale.
    """

    time: Array  # [s]
    columns: dict[str, Array]  # by the name of a signal or a feature; a category is its code
    trips: Array | None = None  # where the log names them: a number for each row
    notes: list[str] = field(default_factory=list)  # sentences on how the log was read
    left_out: Counter[str] = field(default_factory=Counter)  # by a plural, as in "bad rows"
