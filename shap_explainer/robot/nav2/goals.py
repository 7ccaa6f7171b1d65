"""Which of the planner's paths belong to the running goal.

A path has no goal id, may come before or after the goal's status, and may be for somebody else.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from .paths import NavPath

_EARLY_SECONDS = 2.0  # by which a goal's path may come before its status
_PATIENCE_SECONDS = 3.5  # the stock trees plan again within 3
_SAME_END_M = 1.0


class _Heard(NamedTuple):
    path: NavPath
    at: float
    starts_at_the_robot: bool  # or else it is somebody else's, or the robot has been carried
    is_insistent: bool  # the last one that was not taken had the same end


@dataclass
class GoalPaths:
    """Its methods give the path that now counts, if that is news. Times are in our seconds."""

    taken: NavPath | None = None
    _ended: NavPath | None = None  # of the goal before, which may send one more
    _other: _Heard | None = None  # the latest that was not taken
    _is_sure: bool = False  # a path of its own has come since the goal's status
    _due_at: float = math.inf  # the goal's next path, or never while there is no goal

    def begin(self, now: float) -> NavPath | None:
        self.taken, self._is_sure, self._due_at = None, False, now + _PATIENCE_SECONDS
        if self._other and now - self._other.at > _EARLY_SECONDS:
            self._other = None
        early = self._other
        return self._take(early.path, now) if early and early.starts_at_the_robot else None

    def end(self) -> None:
        self._ended, self.taken, self._due_at = self.taken, None, math.inf

    def hear(self, path: NavPath, starts_at_the_robot: bool, now: float) -> NavPath | None:
        is_insistent = ends_alike(path, self._other and self._other.path)
        if starts_at_the_robot:
            is_expected = not self._is_sure or ends_alike(path, self.taken)
        else:
            is_expected = is_insistent and not self.taken
        if is_expected and self._due_at < math.inf:
            self._is_sure, self._ended = not ends_alike(path, self._ended), None
            return self._take(path, now)
        self._other = _Heard(path, now, starts_at_the_robot, is_insistent)
        return None

    def wait(self, now: float) -> NavPath | None:
        """Once the goal's own paths have stopped, it has moved. One short path proves nothing."""
        other, taken = self._other, self.taken
        if not other or now < self._due_at:
            return None
        is_the_worst = not taken or (other.starts_at_the_robot and other.path.metres > taken.metres)
        return self._take(other.path, now) if other.is_insistent or is_the_worst else None

    def _take(self, path: NavPath, now: float) -> NavPath:
        self.taken, self._due_at, self._other = path, now + _PATIENCE_SECONDS, None
        return path


def ends_alike(path: NavPath, other: NavPath | None) -> bool:
    return other is not None and abs(path.places[-1] - other.places[-1]) <= _SAME_END_M
