"""The figures behind the report's charts."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Array
from .robots import Driven, moment

_BINS = 160
_CLOCK_WAS_SET = 1e9  # September 2001; a robot without a clock starts in 1970


class Charts:
    def __init__(self) -> None:
        self._times, self._predictions = array("d"), array("d")
        self._lost: dict[str, float] = defaultdict(float)
        self._gained: dict[str, float] = defaultdict(float)

    def __len__(self) -> int:
        return len(self._times)

    def add(self, message: Any) -> None:
        self._times.append(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)
        self._predictions.append(min(max(message.predicted_minutes, 1e-9), 1e15))  # fits an axis
        for item in message.contributions:
            self._lost[item.name] += max(0.0, -item.minutes)
            self._gained[item.name] += max(0.0, item.minutes)

    def features(self) -> list[dict[str, Any]]:
        """Minutes lost and gained to each feature, costliest first. `scale` makes them 0 to 1."""
        longest = max([*self._lost.values(), *self._gained.values()], default=0) or 1
        return [
            {"name": name, "lost": lost, "gained": self._gained[name], "scale": 1 / longest}
            for name, lost in sorted(self._lost.items(), key=lambda item: -item[1])
        ]

    def timeline(self) -> dict[str, Any] | None:
        """The lowest, mean and highest prediction in each slice of time, placed from 0 to 1."""
        if not self._times:
            return None
        times, minutes = np.frombuffer(self._times), np.frombuffer(self._predictions)
        if times.max() > _CLOCK_WAS_SET:
            times, minutes = times[times > _CLOCK_WAS_SET], minutes[times > _CLOCK_WAS_SET]
        start, span = times.min(), np.ptp(times)
        bins = np.round((times - start) / span * _BINS) if span else np.full(len(times), _BINS / 2)
        levels = _levels(minutes.max())
        slices = ((number, minutes[bins == number] / levels[-1]) for number in np.unique(bins))
        ticks = (0, 0.5, 1) if span else (0.5,)
        return {
            "slices": [(n / _BINS, own.min(), own.mean(), own.max()) for n, own in slices],
            "levels": [(level / levels[-1], f"{level:g}") for level in levels],
            "ticks": [(share, moment(start + share * span)) for share in ticks],
            "clockless": len(self._times) - len(times),
        }


def wear_chart(driven: Sequence[Driven]) -> dict[str, Any]:
    """The mean predicted and delivered minutes and the health in each slice, placed from 0 to 1."""
    rows = [(m.seconds, m.predicted_minutes, m.delivered_minutes, m.health) for m in driven]
    times, *curves = np.nan_to_num(np.array(rows)).clip([[-1e10, 0, 0, 0]], 1e10).T
    start, span = times.min(), np.ptp(times)
    bins = np.round((times - start) / span * _BINS) if span else np.full(len(times), _BINS / 2)
    means = np.array([[n / _BINS, *(c[bins == n].mean() for c in curves)] for n in np.unique(bins)])
    levels = _levels(max(means[:, 1:3].max(), 1e-9))
    means[:, 1:3] /= levels[-1]
    return {
        "slices": means.tolist(),
        "levels": [(level / levels[-1], f"{level:g}") for level in levels],
        "ticks": [
            (share, moment(start + share * span)) for share in ((0, 0.5, 1) if span else (0.5,))
        ],
    }


def _levels(highest: float) -> Array:
    """Round heights for grid lines, from 0 to at least `highest`."""
    step = 10.0 ** np.floor(np.log10(highest / 2))
    step *= next(factor for factor in (1, 2, 5) if highest / (step * factor) <= 7)
    return np.arange(np.ceil(highest / step) + 1) * step
