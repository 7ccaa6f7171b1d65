"""What one sensor_msgs/BatteryState says, as drivers really fill it.

Many leave an unmeasured field at 0 where the definition asks for NaN, so a 0 alone proves nothing.
"""

import math
from operator import attrgetter
from typing import Any, NamedTuple

PER_CENT = 100.0
OVERSHOOT = 1.05  # a gauge may read a little over full
DISAGREEMENT = 0.1  # of a full battery: more than lies between two sound measures of one charge
_CHARGING = 1
_COLDEST, _HOTTEST = -60, 100  # [°C]
_LAST_SOUND_HEALTH = 1  # after UNKNOWN and GOOD, every code is a fault
_FAULTS = {
    2: "is overheated",
    3: "is dead",
    4: "has an overvoltage",
    5: "has failed",
    6: "is too cold",
    7: "has let its watchdog timer expire",
    8: "has let its safety timer expire",
}
_NO_SERIAL = {"", "na", "none", "null", "nan", "unknown", "default", "notavailable", "unspecified"}

Place = tuple[str, str]  # location and frame_id
Names = tuple[str, str, str]  # location, frame_id and serial_number


class BatteryState(NamedTuple):
    """The message's fields, with its defaults."""

    percentage: float = 0.0
    voltage: float = 0.0
    temperature: float = 0.0
    current: float = 0.0
    charge: float = 0.0
    capacity: float = 0.0
    design_capacity: float = 0.0
    power_supply_status: int = 0
    power_supply_health: int = 0
    present: bool = False
    location: str = ""
    serial_number: str = ""
    frame_id: str = ""
    stamp: float = 0.0  # seconds on the driver's clock; 0 is unset

    @property
    def place(self) -> Place:
        return self.location, self.frame_id

    @property
    def names(self) -> Names:
        return self.location, self.frame_id, self.serial_number

    @property
    def serial(self) -> str:
        """The serial number, or "" for a placeholder such as 0000 or N/A."""
        letters = "".join(filter(str.isalnum, self.serial_number)).casefold()
        is_placeholder = letters in _NO_SERIAL or not letters.strip("0")
        return "" if is_placeholder else self.serial_number.strip()

    @property
    def has_only_percentage(self) -> bool:
        return not any(self[1 : self._fields.index("location")])

    @property
    def is_zeros(self) -> bool:
        return self.percentage == 0 and self.has_only_percentage

    @property
    def is_charging(self) -> bool:
        return self.power_supply_status == _CHARGING

    @property
    def celsius(self) -> float:
        """NaN if it is unset, or no temperature at which a pack could work."""
        is_measured = self.temperature and _COLDEST <= self.temperature <= _HOTTEST
        return self.temperature if is_measured else math.nan

    @property
    def fault(self) -> str:
        if (code := self.power_supply_health) <= _LAST_SOUND_HEALTH:
            return ""
        return _FAULTS.get(code, f"reports the power_supply_health {code}")

    @property
    def amp_hour_share(self) -> float:
        """`charge` over `capacity`, or NaN."""
        return _share(self.charge, self.capacity, 0, 1 + DISAGREEMENT)

    @property
    def capacity_share(self) -> float:
        """`capacity` over `design_capacity`, or NaN."""
        return _share(self.capacity, self.design_capacity, 0.01, 1.5)


_BODY = attrgetter(*BatteryState._fields[:-2])  # the last two are in the header


def state_of(message: Any) -> BatteryState:
    """The fields of a message that ROS or `rosbags` has decoded."""
    header = message.header
    stamp = header.stamp.sec + header.stamp.nanosec / 1e9
    return BatteryState._make((*_BODY(message), header.frame_id, stamp))


def _share(part: float, whole: float, low: float, high: float) -> float:
    """`part` over `whole`. Outside the bounds it is NaN: one is unmeasured or in another unit."""
    return round(part / whole, 6) if whole > 0 and low < part / whole <= high else math.nan
