"""Replays a bag through tracking, to learn which planned values held at each row of its odometry.

Believing in more load than was carried would flatter the model. So where the robot may be on
several legs, the load is the lowest of them, and any other feature is unknown unless they agree.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..codes import Ending
from ..explainer import Explainer
from ..sensors.odometer import Step
from ..sensors.odometry import LAPSE_SECONDS, ODOMETRY_ERROR, SET_OFF_M, STANDING, Motion
from ..sensors.series import steps_of
from ..tracking.mission import Mission
from ..tracking.plan import Plan
from ..tracking.samples import Asked, Closed, Reading, Sample
from ..tracking.state import Tracking
from ..tracking.step import step
from .plans import LOAD, UNKNOWN, Recorded, RecordedPlans

_STOP_SECONDS = 30.0  # long enough to unload, which ends a request that has no distance
_STEP_M, _STEP_SECONDS = 1.0, 10.0  # up to which rows are merged

Span = tuple[int, float, float]  # a step's number, and the least and most position during it


def planned_columns(
    plans: RecordedPlans, recorded: Sequence[Recorded], motion: Motion
) -> dict[str, Array]:
    has_speed = np.isfinite(motion.speed)
    if not recorded or has_speed.sum() < 2:
        return {}
    time, log_time, speed = (a[has_speed] for a in (motion.time, motion.log_time, motion.speed))
    by_row = _by_row(plans.as_answered(recorded), time, log_time)
    starts, moves = _merged(time, speed, [*by_row])
    replay = _Replay(plans.explainer)
    for number, (row, move) in enumerate(zip(starts.tolist(), moves)):
        replay.take(number, by_row.get(row, ()), move)

    names = [feature.name for feature in plans.features]
    lowest, highest = (np.full((len(names), len(moves)), each) for each in (np.inf, -np.inf))
    for plan, spans in [*replay.spans.items(), *replay.passed_over]:
        numbers, *positions = np.array(spans).reshape(-1, 3).T
        for bounds, pick in ((lowest, np.minimum), (highest, np.maximum)):
            pick.at(bounds.T, numbers.astype(int), _along(plan, pick, *positions)[:, : len(names)])
    is_known = (lowest == highest) | [[name == LOAD] for name in names]
    values = np.where(is_known & (abs(lowest) < -UNKNOWN), lowest, np.nan)
    step_of_row = starts.searchsorted((has_speed.cumsum() - 1).clip(0), "right") - 1
    return {name: each[step_of_row] for name, each in zip(names, values) if np.isfinite(each).any()}


class _Replay:
    """Notes where on which plans the robot may be, at each step."""

    def __init__(self, explainer: Explainer) -> None:
        self.spans: defaultdict[Plan, list[Span]] = defaultdict(list)
        self.passed_over: list[tuple[Plan, list[Span]]] = []  # with the spans of the latest plan
        self._state = Tracking(explainer, has_odometry=True)
        self._offered: list[Plan] = []  # approved while it stands, so it may set off on any
        self._delays: dict[Plan, float] = {}  # how far it may have come on a leftover instead

    def take(self, number: int, samples: Sequence[Sample], move: Step) -> None:
        for mission in self._state.missions:
            if move.is_gap or _has_lapsed(mission, 0.0 if samples else _STOP_SECONDS):
                self._apply(Closed(mission.mission_id, Ending.CANCELLED))
        for sample in samples:
            self._apply(sample)
        if not (latest := self._state.mission):
            self._offered = []
        before = [(each, each.position) for each in self._state.missions]
        self._apply(move)
        if latest and not self._state.rejected:
            for mission, position in before:
                plan, reached = mission.plan, mission.tracker.reached
                least = min(position, reached) - self._delays.get(plan, 0.0)
                self.spans[plan].append((number, least, reached))
                if mission is latest and len(before) > 1:
                    self._delays[plan] = reached
        if not move.metres:
            self._apply(Reading(math.nan, move.seconds))  # at which a mission may arrive
        elif latest:
            spans = self.spans[latest.plan]
            self.passed_over += [(plan, spans) for plan in self._offered if plan is not latest.plan]
            self._offered = []

    def _apply(self, sample: Sample) -> None:
        self._state, _ = step(self._state, sample)
        mission = self._state.mission if isinstance(sample, Asked) else None
        if mission and mission.plan.job.is_approved and not mission.has_set_off:
            self._offered.append(mission.plan)


def _has_lapsed(mission: Mission, stop_seconds: float) -> bool:
    """The node keeps a mission through any stop, but the load may be gone after one."""
    plan = mission.plan
    if mission.stood and mission.has_set_off and not (plan.job.has_legs or plan.metres.any()):
        return mission.stood > stop_seconds
    return mission.stood > LAPSE_SECONDS and mission.stood > LAPSE_SECONDS + 60 * plan.waits.sum()


def _along(plan: Plan, pick: np.ufunc, least: Array, most: Array) -> Array:
    """For each span, the `pick` of each feature over the plan's rows that it may touch."""
    inputs = np.pad(plan.inputs.T, ((0, 2), (0, 0)), constant_values=UNKNOWN)  # past the route
    if not plan.job.is_approved:
        inputs[:] = UNKNOWN
    first = np.searchsorted(plan.ends, least / (1 + ODOMETRY_ERROR))
    last = np.searchsorted(plan.ends, most / (1 - ODOMETRY_ERROR), "right")
    return pick.reduceat(inputs, np.column_stack([first, last + 1]).ravel())[::2]


def _by_row(recorded: Sequence[Recorded], time: Array, log_time: Array) -> dict[int, list[Sample]]:
    """Each sample at the next row, unless the odometry does not show what followed it."""
    (seconds, _, longest), log_time = steps_of(time), np.maximum.accumulate(log_time)
    usual = np.median(seconds)
    longest_lead = longest * (np.median(np.diff(log_time)) / usual if usual > 0 else 1.0)
    by_row: dict[int, list[Sample]] = defaultdict(list)
    for when, sample in recorded:
        row = int(log_time.searchsorted(when))
        if row < len(time) and log_time[row] - when <= longest_lead:
            by_row[row].append(sample)
    return by_row


def _merged(time: Array, speed: Array, cuts: Sequence[int]) -> tuple[Array, list[Step]]:
    """The rows as longer steps, and the first row of each. A step starts at each of the `cuts`."""
    seconds, is_gap, _ = steps_of(time)
    seconds[is_gap] = 0
    metres = np.where(abs(speed) > STANDING, speed * seconds, 0)
    marks = abs(metres).clip(max=_STEP_M).cumsum() // _STEP_M, seconds.cumsum() // _STEP_SECONDS
    is_start = is_gap | np.diff([*marks, np.sign(metres)], prepend=np.nan).any(axis=0)
    is_start[cuts] = True
    (starts,) = is_start.nonzero()
    totals = (np.add.reduceat(each, starts).tolist() for each in (seconds, metres))
    moves: list[Step] = []
    unspent = driven = 0.0
    for its_seconds, its_metres, follows_a_gap in zip(*totals, is_gap[starts].tolist()):
        # A robot that stops or reverses stands until it has moved a metre, as its speed may jitter.
        unspent += its_metres
        is_moving = its_metres * driven > 0 or abs(unspent) >= SET_OFF_M
        driven, unspent = (unspent, 0.0) if is_moving else (0.0, unspent)
        moves.append(Step(its_seconds, abs(driven), is_gap=follows_a_gap))
    return starts, moves
