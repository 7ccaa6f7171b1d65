"""What the battery's gauge shows of a mission, beside what the plan expects.

A coarse gauge is exact only at the moment when it falls, so the drain is measured from one fall to
the next, and the plan fills in between. All amounts are shares of this robot's battery.
"""

import math
from dataclasses import dataclass

from ..battery.wear import GAUGE_STEP
from ..sensors.charge import GAUGE_JUMP, STUCK_USE

_COARSE_STEPS = 0.05, 0.1
_FULL, _EMPTY = 0.995, 0.005
_PLATEAU = 0.1  # of a battery, for which a sound gauge may hold at full
_TRICKLE = 0.005 / 60  # of a battery each second: what a slow charger adds
_STUCK_STEPS = 2.5  # of a coarse gauge, which may rightly stay unmoved for longer
_LASTS_SECONDS = 10.0  # a jump that lasts this long is no stray value
_TIMING = 0.2  # of a step, by which a reading may be early or late


@dataclass
class Gauge:
    start: float = math.nan  # it moves with each jump, which is no use
    low: float = math.nan  # the lowest reading that is believed
    finest: float = math.inf  # the smallest fall that it has shown
    jitter: float = 0.0  # the most that it has risen, short of a top-up
    since_fall: float = 0.0  # expected since it last fell
    driven_since_fall: float = 0.0  # the same, without standing
    carried: float = 0.0  # of those, from the missions before
    is_at_a_fall: bool = False  # whether those are from the moment of a fall
    used: float = 0.0  # by driving, up to the last fall
    expected: float = 0.0  # over the same time
    fresh_starts: float = 0.0  # how often those were counted from somewhere between two falls
    hidden: float = 0.0  # expected while it stood still, as on a plateau at full or on a dock
    unseen: float = 0.0  # used while the odometry was silent
    was_stuck: bool = False
    was_charging: bool = True  # some drivers always say so, and only a change counts
    odd_seconds: float = 0.0  # for which the reading has been a jump away from `low`
    has_jumped: bool = False  # by a top-up, a swap or a slip
    gained: float = 0.0  # by those jumps, since the robot last drove
    slipped_from: float = math.nan  # while `low` is where a jump down left it
    highest: float = 0.0  # reading, before the mission set off

    @property
    def step(self) -> float:
        return (
            min(max(self.finest, GAUGE_STEP), max(_COARSE_STEPS)) if self.finest < 1 else GAUGE_STEP
        )

    @property
    def is_stuck(self) -> bool:
        allowed = max(STUCK_USE, _STUCK_STEPS * self.step) + _PLATEAU * self.is_full
        return self.driven_since_fall > allowed and not math.isnan(self.low)

    @property
    def is_full(self) -> bool:
        return self.low >= _FULL

    @property
    def fall(self) -> float:
        fall = round(self.start - self.low, 9)
        return fall if fall <= 1 else math.nan

    @property
    def uncredited(self) -> float:
        """What was expected and did not show. To believe in it would flatter the battery."""
        return self.hidden + self.since_fall - self._shown_by(self.step)

    def for_next_mission(self, charge: float) -> "Gauge":
        """For one that would set off now. NaN is for the charge that was last believed."""
        charge = self.low if math.isnan(charge) else charge
        gauge = Gauge(charge, charge, self.finest, self.jitter, highest=max(self.highest, charge))
        if charge == self.low:  # a gauge can stay stuck through many short missions
            gauge.since_fall = gauge.driven_since_fall = gauge.carried = self.driven_since_fall
        return gauge

    def has_run_down_to(self, charge: float) -> bool:
        """By use, and not by a slip."""
        return self.low <= charge + _EMPTY and self.start > self.low and not self.slipped_from > 0

    def charge(self, reading: float, drain: float) -> float:
        """It sinks evenly, where the reading falls in steps. An odd fall counts at once."""
        since = drain * min(self.since_fall, self.driven_since_fall + self.step)
        estimate = max(self.low - max(since - self.step / 2, 0.0), 0.0)  # NaN if it was never read
        if self.is_at_a_fall and reading >= self.low > 0:
            # As a coarse gauge falls, the charge is between its readings. Jitter hastens a fall.
            above = (self.step - GAUGE_STEP + self.jitter) / 2
            return min(max(self.low + above - max(since - GAUGE_STEP / 2, 0.0), 0.0), 1.0)
        return estimate if estimate < reading else reading

    def expect(self, use: float, is_driving: bool) -> None:
        self.since_fall += use
        if is_driving:
            self.driven_since_fall, self.gained = self.driven_since_fall + use, 0.0

    def rest(self, seconds: float) -> None:
        """A robot that stands with a full gauge may be on a charger, which nothing would show."""
        if self.is_full:
            self.driven_since_fall = max(self.driven_since_fall - seconds * _TRICKLE, 0.0)

    def start_afresh(self) -> None:
        self.hidden = self.uncredited
        self.since_fall, self.driven_since_fall, self.is_at_a_fall = 0.0, 0.0, False
        self.carried = 0.0

    def see(
        self,
        charge: float,
        seconds: float,
        is_unseen: bool,
        is_still: bool = False,
        is_charging: bool = False,
    ) -> bool:
        """Returns whether it has jumped for good, which `jump_to` then takes up.

        `is_unseen` says that the robot may have done anything since the last reading.
        """
        if math.isnan(charge):
            return False
        if math.isnan(self.low):
            self.low, self.since_fall, self.driven_since_fall = charge, 0.0, 0.0
        if is_charging and is_still and not self.was_charging:
            self.start_afresh()  # a top-up may be too small to show
        fall, self.was_charging = round(self.low - charge, 9), is_charging
        # In a stop, a rise beyond the jitter is a top-up or a recovery.
        usual_rise = self.jitter if is_still else math.inf
        usual_fall = 2 * (self.step + self.jitter) + 3 * self.since_fall
        if self.finest == math.inf and fall in _COARSE_STEPS and not round(charge / fall, 6) % 1:
            usual_fall = fall
        is_odd = -fall >= GAUGE_JUMP or not -usual_rise <= fall <= usual_fall
        is_new = not self.odd_seconds  # nobody knows for how long it had lasted before
        self.odd_seconds = (1e-9 if is_new else self.odd_seconds + seconds) if is_odd else 0.0
        is_refuted = is_odd and fall < 0 and abs(charge - self.slipped_from) <= GAUGE_JUMP
        has_lasted = self.odd_seconds >= _LASTS_SECONDS
        if not (is_odd or is_still):
            self.jitter = max(self.jitter, -fall)
        if fall > 0 and (not is_odd or (has_lasted and is_unseen and charge > _EMPTY)):
            self._fall_to(charge, fall, is_unseen, is_still)
            has_lasted = False
        self.was_stuck |= self.is_stuck
        is_charged = is_odd and is_charging and is_still and -GAUGE_JUMP < fall < 0
        return has_lasted or is_refuted or is_charged

    def jump_to(self, charge: float, is_after_the_end: bool = False) -> None:
        """A jump is no use. One after the mission's end leaves what that showed as it is."""
        rise = charge - self.low
        self.slipped_from = self.low if rise < 0 else math.nan
        self.start, self.low, self.gained = self.start + rise, charge, self.gained + rise
        self.has_jumped |= round(abs(rise), 9) > self.step and not is_after_the_end
        self.odd_seconds = 0.0
        self.start_afresh()

    def _shown_by(self, fall: float) -> float:
        """How much of what was expected this fall bears out. Only driving can be good news."""
        step = self.step if self.low < 1 else 0.0
        driving = min(self.driven_since_fall, fall + step)
        return min(self.since_fall, max(driving, fall + _TIMING * step))

    def _fall_to(self, charge: float, fall: float, is_unseen: bool, is_still: bool) -> None:
        self.finest = min(self.finest, fall)
        shown = self._shown_by(fall)
        self.hidden += self.since_fall - shown
        if is_unseen:
            self.unseen += max(fall - shown, 0.0)
        else:
            # A wait says nothing of the driving that is left, so its share is taken out.
            share = self.driven_since_fall / self.since_fall if self.since_fall else 1 - is_still
            self.used += share * fall
            self.expected += share * max(shown - self.carried, 0.0)
            self.fresh_starts += 0.0 if self.is_at_a_fall else share
        self.low, self.is_at_a_fall, self.odd_seconds = charge, not is_unseen, 0.0
        self.since_fall, self.driven_since_fall, self.slipped_from = 0.0, 0.0, math.nan
        self.carried = 0.0
