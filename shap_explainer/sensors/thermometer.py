"""The air's temperature, from sensor_msgs/Temperature."""

from typing import Any

import numpy as np

from .series import Rows, Series

_FROM_CELSIUS = {
    "f": (1.8, 32.0),
    "fahrenheit": (1.8, 32.0),
    "k": (1, 273.15),
    "kelvin": (1, 273.15),
}


class TemperatureTopic:
    def __init__(self) -> None:
        self._rows = Rows(2)

    def add(self, message: Any, log_time: float) -> None:
        self._rows.add((log_time, message.temperature))

    @property
    def why_unusable(self) -> str:
        return "" if np.nan_to_num(self._rows.columns[1]).any() else "it is always 0 or NaN"

    def series(self, unit: str) -> Series:
        log_time, celsius = self._rows.columns
        scale, offset = _FROM_CELSIUS.get(unit.casefold().removeprefix("deg").strip("° "), (1, 0))
        return Series(log_time, {"temperature": scale * celsius + offset})
