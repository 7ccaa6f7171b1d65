"""When the running mission is looked at, and whether its odometry has fallen silent.

Both go by the robot's own time and by ours, whichever runs faster, so a simulator works too.
"""

import math

from ..diagnostics import Clock

_SECONDS = 1.0
_HURRIED = 3.0  # times as fast as our clock
_HURRIED_PAUSE, _PAUSE, _PAUSE_WITHOUT_ODOMETRY = 0.01, 0.1, 0.5
_IDLE_SHARE = 4  # times as long as a look took, before the next, so that answers get their turn


class Pulse:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._looked_at = self._free_at = self._heard_at = -math.inf
        self._battery_stamp = 0.0  # when odometry was last heard
        self._unread_seconds, self._grew_at, self._hurried_until = 0.0, -math.inf, -math.inf
        self.is_silent = True

    @property
    def has_heard(self) -> bool:
        return self._heard_at > -math.inf

    @property
    def since_look(self) -> float:
        return self._clock() - self._looked_at

    def hear(self, unread_seconds: float) -> float:
        """Returns our seconds until the odometry should be taken again."""
        now = self._clock()
        if (growth := unread_seconds - self._unread_seconds) > 0:
            if growth > _HURRIED * (now - self._grew_at):
                self._hurried_until = now + _SECONDS
            self._grew_at = now
        self._unread_seconds = unread_seconds
        if now < self._hurried_until:
            return _HURRIED_PAUSE
        return _PAUSE if self.has_heard or unread_seconds else _PAUSE_WITHOUT_ODOMETRY

    def is_due(self, unread_seconds: float, has_requests: bool) -> bool:
        """In real time only our clock counts, or sparse messages would add looks of their own."""
        now = self._clock()
        is_early = has_requests or (now < self._hurried_until and unread_seconds >= _SECONDS)
        return (is_early and now >= self._free_at) or self.since_look >= _SECONDS

    def look(self, is_heard: bool, battery_stamp: float, patience: float) -> float:
        """Gives our seconds since the last look."""
        now, seconds = self._clock(), self.since_look
        self._looked_at, self._unread_seconds = now, 0.0
        if is_heard:
            self._heard_at, self._battery_stamp = now, battery_stamp
        by_battery = battery_stamp - self._battery_stamp if self._battery_stamp else 0.0
        self.is_silent = max(now - self._heard_at, by_battery) > patience
        return seconds if seconds < math.inf else 0.0

    def rest(self) -> None:
        """It holds back only the looks that come early, so a stalled disk delays no warning."""
        self._free_at = self._clock() + _IDLE_SHARE * self.since_look
