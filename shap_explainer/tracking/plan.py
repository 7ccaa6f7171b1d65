"""A request as a line to follow. A position on it is the planned minutes of driving up to there."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from copy import copy
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from .. import limits
from ..answers.explanation import Explanation
from ..answers.legs import coordinates
from ..arrays import Array
from ..battery.outcomes import AnswerSummary
from ..codes import Cause, Verdict
from ..errors import InputError
from ..explainer import Explainer
from ..planning.debrief import predictions
from ..rules.legs import Leg, Route, route_of
from ..rules.requests import NOT_GIVEN, Rejection
from ..rules.route import RouteCost
from ..rules.verdict import Need
from ..spec.model import Unplanned
from .path import Path, Point

_MOST_POINTS = 2_000  # that are kept of a route's paths
_CLIMB = 1.0  # [%] over a whole route
_LAST_BIT = 1e-6  # of the route, which is always left, so that there is a route to judge


class Job(NamedTuple):
    """A request and its answer, as plain data."""

    mission_id: str
    names: Sequence[str]
    values: Sequence[float]
    legs: Sequence[Leg]  # a mission with none is a route of one
    has_legs: bool
    answer: AnswerSummary
    is_approved: bool
    paths: Sequence[Sequence[Point]] = ()  # for each leg, if any has points
    frame: str = ""  # of those
    own_charge: float = math.nan  # that the request has stated
    unplanned: Unplanned | None = None  # as the answer allowed for
    returns_home: bool = False  # its last leg is the way home, which the robot need not drive

    @classmethod
    def of(cls, request: Any, result: Explanation, answer: AnswerSummary) -> "Job":
        job, unplanned = cls.unanswered(request), result.whole_estimate.unplanned
        return job._replace(answer=answer, is_approved=approves(result), unplanned=unplanned)

    @classmethod
    def unanswered(cls, request: Any) -> "Job":
        """The request's `legs` have stretches, and its `paths` have their points."""
        whole = Leg(distance_m=request.distance_m, required_minutes=request.required_minutes)
        legs = [
            Leg._make(each if isinstance(each, str | float | int) else [*each] for each in leg)
            for leg in request.legs or [whole]
        ]
        asked = request.mission_id, [*request.names], [*request.values], legs, bool(request.legs)
        stride = math.ceil(sum(len(leg.points) for leg in request.paths) / _MOST_POINTS)
        paths = [_thinned(leg.points, stride) for leg in request.paths] if stride else []
        own_charge = math.nan if request.charge == NOT_GIVEN else request.charge
        rest = paths, request.header[2], own_charge
        return cls(*asked, AnswerSummary(), False, *rest, returns_home=request.return_home)

    def without_the_way_home(self) -> "Job":
        legs = self.legs[: len(self.legs) - self.returns_home]
        if not legs:
            raise InputError("it is only the way home")
        return self._replace(legs=legs, paths=self.paths[: len(legs)], returns_home=False)

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Job":
        job = cls(*fields)
        legs = [*map(Leg._make, job.legs)]
        unplanned = job.unplanned and Unplanned(*job.unplanned)
        return job._replace(legs=legs, answer=AnswerSummary._make(job.answer), unplanned=unplanned)


def _thinned(points: Any, stride: int) -> list[Point]:
    return coordinates([*points[:-1:stride], points[-1]])[:, :2].tolist() if len(points) else []


def approves(result: Explanation) -> bool:
    """Lost wear is learnt again by driving, so that doubt alone is no advice against it."""
    is_only_lost = result.verdict is Verdict.UNKNOWN and result.causes == [Cause.WEAR_LOST]
    return result.verdict is Verdict.ENOUGH or is_only_lost


class Wait(NamedTuple):
    position: float
    minutes: float
    approach: float  # the driving minutes since the wait before


class Rows(NamedTuple):
    """Of a route. The last axis of each array has an entry for each row."""

    inputs: Array
    minutes: Array
    metres: Array
    waits: Array


class Plan:
    """A row of its arrays goes by its metres if it has any. Costs are of a full, new battery."""

    @np.errstate(all="ignore")
    def __init__(self, explainer: Explainer, job: Job) -> None:
        """Raises `InputError` for a job that this model cannot follow."""
        self.job, self.model, self.rules = job, explainer.info, explainer.info.rules
        self.predict = partial(predictions, explainer.model)
        route, self._legs, self.slopes = _split_route(explainer, job)
        self.inputs, (self.minutes, self.metres) = np.array(route.inputs), route.need
        self.waits = route.wait_minutes
        self.spans = self.rules.planned_minutes(route.inputs, route.need)
        self.ends: list[float] = self.spans.cumsum().tolist()
        self.length = self.ends[-1]
        if not self.length > _LAST_BIT or self.inputs.size > limits.FOLLOWED_VALUES:
            raise InputError("it has no driving, or too many stretches and features")
        self._last_row = int(np.flatnonzero(self.spans)[-1])
        self._is_outward = self._legs < len(job.legs) - job.returns_home
        self.home_at = max(compress(self.ends, self._is_outward), default=0.0)
        self.is_sloped = np.array([bool(leg.stretch_m) for leg in job.legs])[self._legs]

        predicted = self.predict(self.inputs)
        cost = RouteCost(self.rules, route._replace(unplanned=job.unplanned), predicted)
        self.unplanned = cost.unplanned + 0 * self.spans  # [min]
        self.idle_rates = self.rules.standing_cost(route.inputs, np.ones(len(self.spans)))
        self._moving_costs = cost.moving()[1]
        self._wait_costs = cost.driving_cost + cost.standing_cost - self._moving_costs
        self.cost = float(cost.total)
        level = self.inputs.copy()
        if (slope := self.rules.slope) is not None:
            feature = explainer.info.features[slope]
            level[slope] = min(max(0.0, feature.min), feature.max)
        # A detour climbs as much as it falls, so it is taken as level.
        self.detour_inputs = level
        rates = 1 / np.array([predicted, self.predict(level)])
        self.rates = np.where((rates > 0) & (rates < np.inf), rates, 0.0)  # costs of a minute
        if job.unplanned:  # or the usual slowing would pass for a drain
            self.rates += job.unplanned.slowing * self.idle_rates * (self.metres > 0)

        positions, place = np.unique(np.array(self.ends)[self.waits > 0], return_inverse=True)
        minutes = np.bincount(place, self.waits[self.waits > 0])
        columns = positions, minutes, np.diff(positions, prepend=0)
        self.stops = [*map(Wait, *(column.tolist() for column in columns))]
        self._whole_legs = [self._leg(number, 1.0, 0.0) for number in range(len(job.legs))]
        self._paths = {number: self._path(number, each) for number, each in enumerate(job.paths)}

    @property
    def ends_higher(self) -> bool:
        return bool(self.slopes @ self.metres > _CLIMB * self.metres.sum())

    def path_at(self, position: float) -> Path | None:
        path = self._paths.get(int(self._legs[self.row_at(position)])) if self._paths else None
        return path if path and path.holds(position) else None

    def place_at(self, position: float) -> complex:
        """NaN where its leg has no points."""
        path = self._paths.get(self.leg_at(position))
        return path.point_at(path.along_at(position)) if path else complex(math.nan, math.nan)

    def metres_at(self, usual_speed: float) -> Array:
        """Each row's. One that is planned in minutes has its own speed, or else this one."""
        rules, speeds = self.rules, np.nan_to_num(usual_speed, nan=1.0)
        if rules.speed is not None:
            speeds = self.inputs[rules.speed] / rules.seconds_a_metre
        return np.where(self.metres > 0, self.metres, 60 * self.spans * np.fmax(speeds, 0))

    def homeward_inputs(self, position: float) -> list[float]:
        """With what is on board there, the route's mean speed, and its slopes as climbs."""
        rules, inputs = self.rules, self.inputs[:, self.row_before(position)].copy()
        if position >= self.home_at > 0:  # the last leg may only wait, and unload
            inputs = self.inputs[:, np.flatnonzero(self._is_outward)[-1]].copy()
        if rules.speed is not None:
            inputs[rules.speed] = _mean(self.inputs[rules.speed], self.spans)
        if rules.slope is not None:
            inputs[rules.slope] = _mean(abs(self.slopes), self.spans * ~self.is_sloped)
        return [*inputs.tolist()]

    def shares_between(self, start: float, end: float) -> Array:
        return self._shares_left(start) - self._shares_left(end)

    def rows_between(self, start: float, end: float, waited: float) -> Rows:
        shares, is_before = self.shares_between(start, end), np.array(self.ends) <= end
        waits = self._waits_left(start, waited) * is_before
        rows = Rows(self.inputs, shares * self.minutes, shares * self.metres, waits)
        return Rows(*(each[..., shares * self.spans + waits > 0] for each in rows))

    def row_at(self, position: float) -> int:
        """The row that is driven next, or the last that has any driving."""
        return min(bisect_right(self.ends, position), self._last_row)

    def row_before(self, position: float) -> int:
        return self.row_at(float(np.nextafter(position, 0)))

    def leg_at(self, position: float) -> int:
        return int(self._legs[self.row_before(position)])

    def pace(self, row: int) -> float:
        """Planned minutes for each metre, or 0 for a row that is planned in minutes."""
        return float(self.spans[row] / self.metres[row]) if self.metres[row] else 0.0

    def rest(self, position: float, waited: float) -> list[Leg]:
        """The legs that are left, once the robot has `waited` at the wait that is next."""
        position = min(position, (1 - _LAST_BIT) * self.length)
        left, waits = self._shares_left(position), self._waits_left(position, waited)
        first = int(self._legs[np.flatnonzero(left * self.spans + waits)[0]])
        last = int(self._legs[(left < 1) | (waits < self.waits)].max(initial=first))
        changed = (
            self._leg(n, left, self.waits - waits) if n == first or waited else self._whole_legs[n]
            for n in range(first, last + 1)
        )
        legs = [*changed, *self._whole_legs[last + 1 :]]
        return [
            leg
            for leg in legs
            if leg.distance_m or leg.required_minutes or leg.wait_minutes or leg.stretch_m
        ]

    def cost_up_to(self, position: float, waited: float = 0.0) -> float:
        done, waits = 1 - self._shares_left(position), self._waits_left(position, waited)
        waited_share = 1 - waits / np.where(self.waits > 0, self.waits, 1)
        with np.errstate(all="ignore"):
            return float(np.nansum(done * self._moving_costs + waited_share * self._wait_costs))

    def _path(self, number: int, points: Sequence[Point]) -> Path | None:
        rows = np.flatnonzero((self._legs == number) & (self.metres > 0))
        if not (len(rows) and any(point != points[0] for point in points)):
            return None
        positions = np.append(0.0, self.ends)[np.append(rows[0], rows + 1)]
        return Path(points, np.append(0.0, self.metres[rows].cumsum()), positions)

    def _shares_left(self, position: float) -> Array:
        ahead = np.array(self.ends) - position
        return np.where(ahead >= self.spans, 1, np.maximum(ahead, 0) / np.fmax(self.spans, 1e-300))

    def _waits_left(self, position: float, waited: float) -> Array:
        waits = np.where(np.array(self.ends) >= position, self.waits, 0.0)
        return np.minimum(waits, np.maximum(waits.cumsum() - waited, 0)) if waited else waits

    def _leg(self, number: int, left: Array | float, waited: Array | float) -> Leg:
        rows, asked = slice(*self._legs.searchsorted([number, number + 1])), self.job.legs[number]
        shares, over = (np.broadcast_to(each, self.spans.shape)[rows] for each in (left, waited))
        metres = self.metres[rows] * shares
        leg = Leg(
            asked.name,
            self.rules.names,
            self.inputs[:, rows.stop - 1].tolist(),
            float(metres.sum()),
            float(self.minutes[rows] @ shares),
            float((self.waits[rows] - over).sum()),
        )
        if not (asked.stretch_m and leg.distance_m):
            return leg
        stretches = metres[metres > 0].tolist(), self.slopes[rows][metres > 0].tolist()
        return leg._replace(distance_m=0.0, stretch_m=stretches[0], stretch_slopes=stretches[1])


def _mean(values: Array, weights: Array) -> float:
    """It stays within the values, whatever the rounding."""
    if not weights.any():
        return 0.0
    return float(np.clip(values @ weights / weights.sum(), values.min(), values.max()))


def _split_route(explainer: Explainer, job: Job) -> tuple[Route, Array, Array]:
    """With minutes after metres where a row has both, each row's leg, and its slope as given."""
    rules, as_given = explainer.info.rules, copy(explainer.info.rules)
    as_given.descents_are_flat = False
    route, given = (route_of(r, job.names, job.values, Need(), job.legs) for r in (rules, as_given))
    if isinstance(route, Rejection) or isinstance(given, Rejection):
        raise InputError("the model rejects it")
    minutes, metres = route.need
    legs = np.searchsorted(route.starts, np.arange(len(metres)), "right") - 1
    is_path = np.array([bool(leg.stretch_m) for leg in job.legs])[legs]  # with its minutes along it
    rows = np.repeat(np.arange(len(metres)), 1 + ((minutes > 0) & (metres > 0) & ~is_path))
    is_first, is_last = np.diff(rows, prepend=-1) > 0, np.diff(rows, append=len(metres)) > 0
    need = Need(minutes[rows] * is_last, metres[rows] * is_first)
    inputs = [column[rows] for column in route.inputs]
    slopes = np.zeros(len(rows)) if rules.slope is None else given.inputs[rules.slope][rows]
    return Route((), [], inputs, need, route.wait_minutes[rows] * is_last), legs[rows], slopes
