"""Moves a position along a plan. In doubt the robot has come less far, so that more is left."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .plan import Plan, Wait

_EARLY = 0.05  # of the way to a stop, by which the robot may get there sooner than planned
_FAR = 0.2  # of that way: more than a detour
_SLACK = 0.2  # [min] beside that, for short ways
_LEAST_STOP = 10.0  # [s] that can be a planned wait
_MANOEUVRE_M = 20.0  # more than this in reverse is travel, and not backing up
_FORGETTING = 0.2  # metres in reverse that a metre forward makes up for, so that a shuttle travels


class Part(NamedTuple):
    """Of a step, on one row of the plan."""

    row: int
    is_detour: bool
    metres: float
    seconds: float
    cost: float  # as the plan prices that row


@dataclass
class Tracker:
    """Plain data, so its methods take the plan."""

    reached: float = 0.0  # the position by odometry alone
    next_stop: int = 0  # of the plan's stops
    waited: float = 0.0  # [min] near that stop
    longest_wait: float = 0.0  # [s] of those that `waited` adds up
    has_skipped_a_stop: bool = False
    reversed_m: float = 0.0  # of late
    taken_back: float = 0.0  # from the position, since it last drove forward

    def position(self, plan: Plan) -> float:
        """A robot that has not stopped for a planned wait may still be on a detour before it."""
        stop = self._stop(plan)
        is_held = stop and not self._has_stopped(stop)
        return min(self.reached, stop.position if stop and is_held else plan.length)

    def waited_here(self, plan: Plan) -> float:
        stop = self._stop(plan)
        return min(self.waited, stop.minutes) if stop and self.reached <= stop.position else 0.0

    def waits_left(self, plan: Plan) -> float:
        position = self.position(plan)
        ahead = sum(each.minutes for each in plan.stops if each.position >= position)
        return ahead - self.waited_here(plan)

    def is_far_past(self, plan: Plan) -> bool:
        return self.reached > (1 + _FAR) * plan.length + _SLACK

    def stand(self, plan: Plan, seconds: float, stood: float) -> None:
        """`stood` is the whole stop so far. The longest near a planned wait says where that is."""
        stop = self._stop(plan)
        if not stop or self.reached < stop.position - _EARLY * stop.approach:
            return
        self.waited += seconds / 60
        if stood >= max(self.longest_wait, min(_LEAST_STOP, 30 * stop.minutes)):
            self.longest_wait, self.reached = stood, min(self.reached, stop.position)

    def drive(self, plan: Plan, metres: float, seconds: float) -> Iterator[Part]:
        """`metres` is negative in reverse."""
        change = -metres if metres < 0 else -_FORGETTING * metres
        self.reversed_m = min(max(self.reversed_m + change, 0.0), 2 * _MANOEUVRE_M)
        pace = plan.pace(plan.row_before(self.position(plan)))
        if metres < 0 and self.reversed_m <= _MANOEUVRE_M and pace:
            yield from self.detour(plan, metres, seconds)
            back = min(-metres * pace, self.reached)
            self.reached, self.taken_back = self.reached - back, self.taken_back + back
            return
        if metres < 0:
            self.reached += 2 * self.taken_back  # it was travel all along
        self.taken_back = 0.0
        yield from self._forward(plan, abs(metres), seconds)

    def detour(self, plan: Plan, metres: float, seconds: float) -> Iterator[Part]:
        """Driving that uses up none of the route."""
        row, metres = plan.row_before(self.position(plan)), abs(metres)
        minutes = metres * plan.pace(row) or seconds / 60
        yield Part(row, True, metres, seconds, minutes * plan.rates.item(1, row))

    def _forward(self, plan: Plan, metres: float, seconds: float) -> Iterator[Part]:
        left = 1.0
        while left > 0:
            stop, position = self._stop(plan), self.position(plan)
            is_held = stop and not self._has_stopped(stop) and position >= stop.position
            is_detour = bool(is_held) or position >= plan.length
            row = plan.row_before(position) if is_detour else plan.row_at(position)
            minutes = metres * plan.pace(row) or seconds / 60
            room = plan.ends[row] - position
            is_within = is_detour or left * minutes < room
            share = left if is_within else room / minutes
            self.reached = self.reached + share * minutes if is_within else plan.ends[row]
            cost = share * minutes * plan.rates.item(int(is_detour), row)
            yield Part(row, is_detour, share * metres, share * seconds, cost)
            left -= share
            self._leave_stop(plan)

    def _leave_stop(self, plan: Plan) -> None:
        if not (stop := self._stop(plan)) or self.reached <= stop.position:
            return
        limit, following = stop.position + _FAR * stop.approach + _SLACK, self._stop(plan, 1)
        if following and self._has_stopped(stop):
            limit = min(limit, (stop.position + following.position) / 2)
        if self.reached > limit:
            self.has_skipped_a_stop |= not self._has_stopped(stop)
            self.next_stop, self.waited, self.longest_wait = self.next_stop + 1, 0.0, 0.0

    def _has_stopped(self, stop: Wait) -> bool:
        return self.longest_wait > 0 or stop.position == 0

    def _stop(self, plan: Plan, ahead: int = 0) -> Wait | None:
        index = self.next_stop + ahead
        return plan.stops[index] if index < len(plan.stops) else None
