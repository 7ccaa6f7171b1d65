"""The figures behind the report's charts, gathered in fixed memory."""

from collections import defaultdict
from itertools import islice
from typing import Any

import numpy as np

from ..arrays import Array
from ..audit.clocks import Clocks
from ..audit.figures.batches import Batch
from ..audit.figures.outcomes import RobotWear
from ..audit.times import moment, widened
from ..codes import Status
from ..spec.model import UNPLANNED, WAITING

_BINS = 160


class Slices:
    """Sums of some series in each slice of a period."""

    def __init__(self, period: tuple[float, float], series: int) -> None:
        self._start, self._span = period[0], period[1] - period[0]
        self._counts, self._sums = np.zeros(_BINS + 1), np.zeros((series, _BINS + 1))

    def add(self, seconds: Array, series: Array) -> Array:
        """Gives each one's slice."""
        shares = (seconds - self._start) / self._span if self._span else np.full(len(seconds), 0.5)
        bins = np.round(shares.clip(0, 1) * _BINS).astype(int)
        self._counts += np.bincount(bins, minlength=_BINS + 1)
        self._sums += [np.bincount(bins, values, _BINS + 1) for values in series]
        return bins

    def means(self) -> tuple[Array, Array]:
        """The slices that hold something, and a row of means for each series."""
        (bins,) = self._counts.nonzero()
        return bins, self._sums[:, bins] / self._counts[bins]

    @property
    def ticks(self) -> list[tuple[float, str]]:
        shares = (0, 0.5, 1) if self._span else (0.5,)
        return [(share, moment(self._start + share * self._span, "minutes")) for share in shares]


class Charts:
    """Of the verified missions that were within range."""

    def __init__(self, period: tuple[float, float]) -> None:
        self.missions = self._clockless = 0
        self.waited_minutes = 0.0
        self._period, self._slices = period, Slices(period, 1)
        self._lowest, self._highest = np.full(_BINS + 1, np.inf), np.zeros(_BINS + 1)
        self._lost: dict[str, float] = defaultdict(float)
        self._gained: dict[str, float] = defaultdict(float)

    def add(self, batch: Batch) -> None:
        numbers = batch.numbers
        is_shown = numbers["status"] == Status.OK
        is_shown[[*batch.faults]] = False
        rows = batch.believed[is_shown[batch.believed]]
        self.missions += len(rows)
        for place, (name, minutes) in enumerate(zip(batch.units, numbers["minutes"][:, rows])):
            if (
                name in (WAITING, UNPLANNED)
                and batch.legs
                and np.isnan(batch.legs.values[place]).all()
            ):
                # A battery lasts longer standing still, but no wait gains a robot anything.
                self.waited_minutes += np.nansum(numbers["values"][place, rows])
            elif not np.isnan(minutes).all():
                self._lost[name] -= minutes[minutes < 0].sum()
                self._gained[name] += minutes[minutes > 0].sum()
        seconds = numbers["milliseconds"][rows] / 1000
        is_dated = (seconds >= self._period[0]) & (seconds <= self._period[1])
        self._clockless += int((~is_dated).sum())
        predicted = numbers["predicted_minutes"][rows][is_dated].clip(1e-9, 1e15)  # fits an axis
        bins = self._slices.add(seconds[is_dated], predicted[None])
        np.minimum.at(self._lowest, bins, predicted)
        np.maximum.at(self._highest, bins, predicted)

    def features(self) -> list[dict[str, Any]]:
        """Minutes lost and gained to each feature, costliest first. `scale` makes them 0 to 1."""
        longest = max([*self._lost.values(), *self._gained.values()], default=0) or 1
        return [
            {"name": name, "lost": lost, "gained": self._gained[name], "scale": 1 / longest}
            for name, lost in sorted(self._lost.items(), key=lambda item: -item[1])
        ]

    def timeline(self) -> dict[str, Any] | None:
        """The lowest, mean and highest prediction in each slice of time, placed from 0 to 1."""
        bins, (means,) = self._slices.means()
        if not len(bins):
            return None
        top, levels = _levels(self._highest.max())
        heights = np.array([self._lowest[bins], means, self._highest[bins]]) / top
        slices = np.vstack([bins / _BINS, heights]).T.tolist()
        return {
            "slices": slices,
            "levels": levels,
            "ticks": self._slices.ticks,
            "clockless": self._clockless,
        }


def wear_chart(robot: RobotWear, clocks: Clocks) -> dict[str, Any]:
    """The mean predicted and delivered minutes and the health in each slice, placed from 0 to 1."""
    period = widened(None, (mission.seconds for mission in robot.dated(clocks))) or (0, 0)
    finished = (m for m in robot.in_order if period[0] <= m.seconds <= period[1])
    slices = Slices(period, 3)
    rows = ((m.seconds, m.predicted_minutes, m.delivered_minutes, m.health) for m in finished)
    while some := [*islice(rows, 10_000)]:
        columns = np.nan_to_num(np.array(some)).clip([[-1e10, 0, 0, 0]], 1e10).T
        slices.add(columns[0], columns[1:])
    bins, means = slices.means()
    top, levels = _levels(max(means[:2].max(), 1e-9))
    means[:2] /= top
    return {
        "slices": np.vstack([bins / _BINS, means]).T.tolist(),
        "levels": levels,
        "ticks": slices.ticks,
    }


def _levels(highest: float) -> tuple[float, list[tuple[float, str]]]:
    """A round top of at least `highest`, and the share and label of each grid line up to it."""
    step = 10.0 ** np.floor(np.log10(highest / 2))
    step *= next(factor for factor in (1, 2, 5) if highest / (step * factor) <= 7)
    levels = np.arange(np.ceil(highest / step) + 1) * step
    return levels[-1], [(level / levels[-1], f"{level:g}") for level in levels]
