"""Whether the robot can still get home, and when it must turn back."""

import cmath
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..answers.estimate import for_route
from ..codes import Turn, Verdict
from ..explainer import Explainer
from ..planning.debrief import predictions
from ..rules.legs import Route
from ..rules.route import RouteCost
from ..rules.verdict import BatteryEstimate, Need, spare_charge
from ..ways.position import CORRIDOR_M
from ..ways.way import Piece, Way, cheapest, length_of
from .course import Course
from .mission import Mission
from .plan import Rows
from .state import Tracking
from .way_legs import Conditions, rows_of

AT_HOME_M = 2 * CORRIDOR_M
_RELIEF = 0.1  # of a battery to spare, which ends a "turn back" before the robot is home
_DIRECT = 1.2  # times the way home: a route that is no longer goes straight there
_HALVINGS = 8
_STANDING_SECONDS = 10.0


class Homing(NamedTuple):
    metres: float
    use: float
    spare_charge: float  # if it turns back now
    turn: Turn
    within_m: float = 0.0
    within_minutes: float = 0.0
    is_standing: bool = True
    is_placed: bool = True  # or else it is only assumed to get ever farther from home
    is_homeward: bool = False  # the rest of its mission is the way home, or it is seen to go there

    @property
    def is_away(self) -> bool:
        return bool(self.metres > AT_HOME_M)

    @property
    def advice(self) -> str:
        if self.is_homeward or not self.is_away or self.turn in (Turn.NOT_NEEDED, Turn.UNKNOWN):
            return ""
        if self.is_standing and self.within_minutes >= 1:
            return f"leave within {math.floor(self.within_minutes):,} min"
        is_later = self.within_m >= 10 and not self.is_standing
        return (
            f"turn back within {self.within_m // 10 * 10:,.0f} m" if is_later else "turn back now"
        )


class _Judged(NamedTuple):
    verdict: Verdict
    use: float
    spare_charge: float
    spare_minutes: float  # of standing


def homing_of(state: Tracking, pack: BatteryEstimate, conditions: Conditions) -> Homing:
    """`pack` allows for the drain. Once it must turn back, that holds until it is well clear."""
    mission, way = state.mission, state.atlas.way_home
    trips = mission and _Trips(state, mission, pack, way)
    on_course = trips if trips and trips.is_on_course else None
    way = on_course.way_home(on_course.start) if on_course else way
    now = _judged(state.explainer, pack, rows_of(state.explainer.info, way, conditions))
    whole = trips and trips.turning_at(trips.end)
    is_on_the_path = on_course and not on_course.astray.metres
    if whole and is_on_the_path and whole.spare_charge > now.spare_charge:
        now = whole._replace(use=now.use)  # going on is the better way, as the load comes off

    is_standing = mission.stood >= _STANDING_SECONDS if mission else not state.atlas.speed
    is_nearing = _is_nearing_home(state, length_of(way)) and not is_standing
    homing = Homing(length_of(way), now.use, 0.0, Turn.UNKNOWN)._replace(
        is_placed=cmath.isfinite(state.atlas.reckoning.place),
        is_homeward=on_course.is_homeward(length_of(way)) if on_course else is_nearing,
    )
    if now.verdict is Verdict.UNKNOWN or (pack.doubts and not state.is_turning_back):
        return homing
    is_held = state.is_turning_back and now.spare_charge < _RELIEF and homing.is_away
    state.is_turning_back = is_held or not now.spare_charge
    if state.is_turning_back:
        return homing._replace(turn=Turn.NOW)
    homing = homing._replace(spare_charge=now.spare_charge, within_minutes=now.spare_minutes)
    if not (mission and trips and whole):
        return homing._replace(turn=Turn.LATER)
    if whole.verdict is Verdict.ENOUGH:
        return homing._replace(turn=Turn.NOT_NEEDED, within_m=math.inf, within_minutes=math.inf)
    last = _last(lambda at: trips.turning_at(at).spare_charge > 0, trips.start, trips.end)
    return homing._replace(
        turn=Turn.LATER,
        within_m=trips.course.metres(trips.start, last),
        is_standing=is_standing,
        is_placed=trips.course.has_end or mission.plan.job.returns_home,
    )


def _is_nearing_home(state: Tracking, metres: float) -> bool:
    if not abs(metres - state.noted_home_m) < AT_HOME_M:
        state.is_nearing_home, state.noted_home_m = metres < state.noted_home_m, metres
    return state.is_nearing_home


class _Trips:
    """The running mission up to some position, and then home."""

    def __init__(self, state: Tracking, mission: Mission, pack: BatteryEstimate, way: Way) -> None:
        plan, course, atlas = mission.plan, state.course, state.atlas
        self._state, self._pack, self._way, self._plan = state, pack, way, plan
        self.start, self.end = mission.position, max(plan.home_at, mission.position)
        self._waited = mission.tracker.waited_here(plan)
        if not (course and course.plan is plan and course.revision == atlas.revision):
            course = state.course = Course(plan, self.start, atlas, state.pose_frame)
        self.course, self._is_over = course, self.start >= plan.home_at
        self.is_on_course = course.has_end and not mission.locator.is_given_up
        self.astray = Piece(mission.locator.off_path_m)  # by which it can get back to the path

    def is_homeward(self, home_m: float) -> bool:
        ends_at_home = length_of(self.way_home(self.end)) <= AT_HOME_M
        return ends_at_home and self.course.metres(self.start, self.end) <= _DIRECT * home_m

    def way_home(self, position: float) -> Way:
        back = self.course.back(self.start, position) + self._way
        onward = None if self._is_over else self.course.way_home(position)
        return cheapest(back, onward and [self.astray, *onward])

    def turning_at(self, position: float) -> _Judged:
        explainer, plan = self._state.explainer, self._plan
        conditions = self._state.conditions(plan.homeward_inputs(position))
        home = rows_of(explainer.info, self.way_home(position), conditions)
        out = plan.rows_between(self.start, position, self._waited)
        rows = Rows(*(np.concatenate(each, axis=-1) for each in zip(out, home)))
        return _judged(explainer, self._pack, rows)


@np.errstate(all="ignore")
def _judged(explainer: Explainer, pack: BatteryEstimate, rows: Rows) -> _Judged:
    """As an answer is, without its Shapley values and its advice."""
    model, rules = explainer.info, explainer.info.rules
    need, unplanned = Need(rows.minutes, rows.metres), pack.unplanned or model.unplanned
    route = Route((), [], [*rows.inputs], need, rows.waits, unplanned)
    cost = RouteCost(rules, route, predictions(explainer.model, rows.inputs))
    predicted, needed = float(cost.predicted_minutes), float(cost.needed_minutes)
    estimate = pack._replace(route_margin=float(cost.added_margin(pack.health)))
    estimate = for_route(model, estimate, cost)
    judgement, use = cost.decide(predicted, needed, estimate), float(cost.total / pack.health)
    if judgement.verdict != Verdict.ENOUGH:
        return _Judged(Verdict(int(judgement.verdict)), use, 0.0, 0.0)
    safe, margin = judgement.safe_minutes, rules.margin_minutes(predicted, needed, estimate)
    standing = rules.standing_cost(rows.inputs[:, 0].tolist(), 1.0) * predicted or 1.0
    spare = spare_charge(predicted, safe, needed, margin, estimate)
    return _Judged(Verdict.ENOUGH, use, float(spare), float((safe - needed) / standing))


def _last(holds: Callable[[float], bool], low: float, high: float) -> float:
    """By bisection. It holds at `low`, and not at `high`."""
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
