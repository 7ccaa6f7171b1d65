"""What was really driven, in a bounded number of stretches, and how that lines up with the plan."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..answers.model_info import ModelInfo
from ..arrays import Array
from ..rules.debrief import METRES, MINUTES, MOST_MEASURED, WAIT, Comparison
from .plan import Plan

_MOST = 256
# A stretch is these totals, and then the mean of each feature as it was planned or sensed.
_END, _METRES, _SECONDS, _STANDING, _RISE, _SLOPED_M, _PLANNED_RISE, _INPUTS = range(8)


@dataclass
class Stretches:
    rows: list[list[float]] = field(default_factory=list)
    span: float = 20.0  # [m] or [s]. Over less, noise in a slope would look like hills.
    planned: list[float] = field(default_factory=list)  # the inputs of the last stretch
    last_cost: float = 0.0  # as planned
    planned_cost: float = 0.0  # of the stretches before the last
    driven_cost: float = 0.0

    @property
    def course(self) -> float:
        """What the driving has cost over what the plan gave for it."""
        return self.driven_cost / self.planned_cost if self.planned_cost else 1.0

    def is_due(self, planned: list[float]) -> bool:
        """Whether the last stretch is long enough, or was planned with other inputs."""
        last = self.rows[-1] if planned == self.planned else None
        return not last or min(last[_METRES], last[_SECONDS]) >= self.span

    @np.errstate(all="ignore")
    def price_last(self, plan: Plan) -> None:
        if self.last_cost:
            inputs = _inputs(np.array(self.rows[-1:]).T, plan.model, 0.0)[0]
            cost = self.rows[-1][_SECONDS] / 60 / plan.predict(inputs)[0]
            self.driven_cost += float(cost) if 0 < cost < np.inf else self.last_cost
            self.planned_cost, self.last_cost = self.planned_cost + self.last_cost, 0.0

    def start(self, planned: list[float], readings: Mapping[int, float]) -> None:
        inputs = [readings.get(index, value) for index, value in enumerate(planned)]
        self.rows.append([0.0] * _INPUTS + inputs)
        self.planned = planned

    def add(
        self, metres: float, seconds: float, slopes: tuple[float, float], end: float, cost: float
    ) -> None:
        """`slopes` are as measured, or NaN, and as planned. `end` is on the first plan."""
        self.last_cost += cost
        last = self.rows[-1]
        last[_END] = end
        last[_METRES] += metres
        last[_SECONDS] += seconds
        if slopes[0] == slopes[0]:
            last[_RISE] += metres * slopes[0]
            last[_PLANNED_RISE] += metres * slopes[1]
            last[_SLOPED_M] += metres

    def stand(self, seconds: float) -> None:
        if self.rows:
            self.rows[-1][_STANDING] += seconds

    def thin(self, categorical: Collection[int]) -> None:
        """Once there are too many, join neighbours into half as many of about equal time."""
        if len(self.rows) < _MOST:
            return
        table = np.array(self.rows).T
        seconds = table[_SECONDS] + 1e-9
        group = (seconds.cumsum() - seconds / 2) // (2 * seconds.sum() / _MOST)
        (starts,) = np.diff(group, prepend=-1).nonzero()
        joined = np.add.reduceat(table, starts, axis=1)
        joined[_END] = table[_END, np.append(starts[1:], 0) - 1]
        weighted = np.add.reduceat(table[_INPUTS:] * seconds, starts, axis=1)
        joined[_INPUTS:] = weighted / np.add.reduceat(seconds, starts)
        for index in categorical:
            joined[_INPUTS + index] = table[_INPUTS + index, starts]
        self.rows, self.planned = joined.T.tolist(), []
        self.span = max(self.span, float(np.median(joined[_SECONDS])) / 2)

    @property
    def has_slopes(self) -> bool:
        return any(row[_SLOPED_M] for row in self.rows)

    @property
    def planned_rise(self) -> float:
        """In per cent times metres, where the slope was measured."""
        return sum(row[_PLANNED_RISE] for row in self.rows)

    @np.errstate(all="ignore")
    def beside(
        self, plan: Plan, model: ModelInfo, changed: Sequence[int], tilt: float = 0.0
    ) -> Comparison:
        """Cut into pieces wherever a stretch or a row of the plan ends.

        `changed` has the features that a sensor or a later plan may have changed, and `tilt` is
        taken off the IMU's slopes.
        """
        table, ends = np.array(self.rows).T, np.array(plan.ends)
        # Where the position was taken back, the way beyond was a detour, as is any past the plan.
        stops = np.minimum.accumulate(table[_END][::-1])[::-1].clip(max=plan.length)
        lengths = np.diff(stops, prepend=0)
        cuts = np.union1d(np.append(stops, 0), ends)
        (detours,), (waits,) = (lengths == 0).nonzero(), plan.waits.nonzero()
        widths, stretch = np.diff(cuts), stops.searchsorted(cuts[1:])
        is_driven, stretch = stretch < len(stops), np.minimum(stretch, len(stops) - 1)
        row = ends.searchsorted(cuts[1:])
        planned_share, driven_share = (
            widths / plan.spans[row],
            is_driven * widths / lengths[stretch],
        )

        row = np.r_[row, [plan.row_before(stops[each]) for each in detours], waits].astype(int)
        stretch = np.r_[stretch, detours, 0 * waits]
        planned_share = np.r_[planned_share, 0 * detours, 0 * waits]
        driven_share = np.r_[np.where(is_driven, driven_share, 0), 1 + 0 * detours, 0 * waits]
        amounts = plan.minutes[row] * planned_share, plan.metres[row] * planned_share
        planned = np.array([*plan.inputs[:, row], *amounts, plan.unplanned[row] * planned_share])
        of_detours = slice(len(widths), len(widths) + len(detours))
        planned[:MINUTES, of_detours] = plan.detour_inputs[:, row[of_detours]]
        planned[WAIT, len(row) - len(waits) :] = plan.waits[waits]

        inputs, measured = _inputs(table, model, tilt)
        driven, has_metres = planned.copy(), plan.metres[row] > 0
        driven[:MINUTES] = np.where(driven_share > 0, inputs[:, stretch], planned[:MINUTES])
        driven[MINUTES] = ~has_metres * driven_share * table[_SECONDS, stretch] / 60
        driven[METRES] = has_metres * driven_share * table[_METRES, stretch]
        driven[WAIT] = driven_share * table[_STANDING, stretch] / 60
        differs = ~np.isclose(driven, planned, rtol=1e-9, atol=0)[:MINUTES].all(axis=1)
        players = [*dict.fromkeys([*measured, *(index for index in changed if differs[index])])]
        players = sorted(players[:MOST_MEASURED])
        others = np.setdiff1d(np.arange(len(inputs)), players)
        driven[others] = planned[others]
        return Comparison(planned, driven, players)


def _inputs(table: Array, model: ModelInfo, tilt: float) -> tuple[Array, list[int]]:
    """Each stretch's features, with those that odometry and the IMU measured."""
    inputs, rules, found = table[_INPUTS:].copy(), model.rules, {}
    if rules.speed is not None:
        found[rules.speed] = table[_METRES] / table[_SECONDS] * rules.seconds_a_metre
    if rules.slope is not None and table[_SLOPED_M].any():
        is_mostly_measured = table[_SLOPED_M] > table[_METRES] / 2
        slopes = table[_RISE] / table[_SLOPED_M] - tilt
        found[rules.slope] = np.where(is_mostly_measured, slopes, np.nan)
    for index, values in found.items():
        # The model is not trusted beyond its range, so what lies there stays unexplained.
        feature, is_known = model.features[index], np.isfinite(values)
        is_known &= values > 0 if index == rules.speed else True
        inputs[index, is_known] = values.clip(feature.min, feature.max)[is_known]
    return inputs, [*found]
