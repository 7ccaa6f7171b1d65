"""Which of the planner's paths belong to the running goal.

A path has no goal id, may come before or after the goal's status, and may be for somebody else.
"""

import math
from dataclasses import dataclass

from .paths import NavPath

_EARLY_SECONDS = 2.0  # by which a goal's path may come before its status
_PATIENCE_SECONDS = 3.5  # the stock trees plan again within 3
_SAME_END_M = 1.0


@dataclass
class GoalPaths:
    """Its methods give the path that now counts, if that is news. Times are in our seconds."""

    taken: NavPath | None = None
    _ended: NavPath | None = None  # of the goal before, which may send one more
    _has_goal: bool = False
    _is_sure: bool = False  # a path of its own has come since the goal's status
    _taken_at: float = -math.inf
    _other: NavPath | None = None  # the latest that was not taken
    _other_at: float = -math.inf
    _is_insistent: bool = False  # the one before it had the same end

    def begin(self, now: float) -> NavPath | None:
        self.taken, self._has_goal, self._is_sure = None, True, False
        return self._take(self._other, now) if now - self._other_at <= _EARLY_SECONDS else None

    def end(self) -> None:
        self._ended, self.taken, self._has_goal = self.taken, None, False

    def hear(self, path: NavPath, starts_at_the_robot: bool, now: float) -> NavPath | None:
        is_expected = not self._is_sure or (starts_at_the_robot and ends_alike(path, self.taken))
        if self._has_goal and is_expected:
            self._is_sure, self._ended = not ends_alike(path, self._ended), None
            return self._take(path, now)
        self._is_insistent = ends_alike(path, self._other)
        self._other, self._other_at = path, now
        return None

    def wait(self, now: float) -> NavPath | None:
        """Once the goal's own paths have stopped, it has moved. One short path proves nothing."""
        other, taken = self._other, self.taken
        if not (other and taken) or now - self._taken_at < _PATIENCE_SECONDS:
            return None
        return self._take(other, now) if self._is_insistent or other.metres > taken.metres else None

    def _take(self, path: NavPath | None, now: float) -> NavPath | None:
        self.taken, self._taken_at, self._other = path, now, None
        return path


def ends_alike(path: NavPath, other: NavPath | None) -> bool:
    return other is not None and abs(path.places[-1] - other.places[-1]) <= _SAME_END_M
