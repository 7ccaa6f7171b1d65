"""Shifts of whatever may befall a robot, in any order, with the truth to hold the node to.

The truth shares no code with the product. A robot is anything with the methods of
`shift_robots.DeskRobot`.
"""

import cmath
import json
import random
from collections import Counter
from dataclasses import dataclass
from itertools import count

from shap_explainer.codes import Ending, Verdict

SPEED, STEP_SECONDS, IDLE_MINUTES = 2.0, 5.0, 900
STEP_M = SPEED * STEP_SECONDS
_EVIDENCE = 0.1  # of a battery, and a third of the route: by then a drain must have shown


def write_model(folder):
    file = {
        "features": {
            "load": {"unit": "kg", "min": 0, "max": 10},
            "speed": {"unit": "m/s", "min": 0.5, "max": 3},
        },
        "model": {"formula": "60 / (1 + load / 10) + 0 * speed"},
        "background": {"rows": [{"load": 5, "speed": 2}]},
        "margin_minutes": 1,
        "planning": {"speed": "speed", "idle_minutes": IDLE_MINUTES},
    }
    (path := folder / "shift_robot.yaml").write_text(json.dumps(file), encoding="utf-8")
    return path


@dataclass
class Trip:
    """What the robot has been sent on. Places are complex numbers."""

    mission_id: str
    corners: list  # that are still to come
    load: float
    has_points: bool
    metres: float = 0.0  # that it has driven
    used: float = 0.0
    is_known: bool = True  # the node is bound to allow for it

    def left(self, place):
        return sum(abs(b - a) for a, b in zip([place, *self.corners], self.corners))


class Shift:
    """An event is a public method, which returns whether it may turn a no into a go."""

    def __init__(self, seed, start_robot):
        self.draw, self.counts, self.story = random.Random(seed), Counter(), []
        self._hunger = self.draw.choice([1, 1, 1.4, 1.7])
        self._charge, self._place, self._serial = self.draw.uniform(0.2, 0.95), 50 + 50j, "A"
        self._ids = (f"m{number}" for number in count())
        self._trip = None  # what the robot drives
        self._asked = None  # the latest good request, until its debrief
        self._is_rejected = self._is_unclear = False
        self.robot = start_robot(self._gauge)
        self._stand(30)

    def work(self, events):
        kinds = [self.drive] * 7 + [self.ask] * 3 + [self.ask_again, self.ask_for_more]
        kinds += [self.ask_and_drive_on, self.be_rejected, self.cancel, self.detour, self.top_up]
        kinds += [self.swap, self.hold, self.drop_out, self.slip, self.restart, self.ask_and_die]
        self._happen(self.ask)
        for _ in range(events):
            self._happen(self.draw.choice(kinds))
        self._recover()
        return self.counts

    def ask(self):
        self._ask(trip := self._new_trip())
        self._trip = trip
        return True

    def ask_and_drive_on(self):
        """The planner asks about another job, and the robot carries on with the one before."""
        if (trip := self._trip) and trip is self._asked and trip.metres >= 100:
            self._ask(self._new_trip())
            return True
        return False

    def ask_again(self):
        if (trip := self._trip) and trip is self._asked and trip.corners:
            trip.load = self.draw.choice([trip.load, 0])
            self._ask(trip)
            return True
        return False

    def ask_for_more(self):
        if (trip := self._trip) and trip is self._asked and trip.corners:
            was_rejected = self._is_rejected
            trip.corners.append(trip.corners[-1] + 600j)
            self._ask(trip)
            return was_rejected
        return False

    def ask_and_die(self):
        self._trip = self._new_trip()
        self._ask(self._trip, is_last_word=True)
        self._stand(20)
        return True

    def be_rejected(self):
        self.robot.ask(self.draw.choice(["bad", "m0"]), {}, [{"distance_m": 500}])
        self._is_rejected = True

    def cancel(self):
        trip, self._trip = self._trip, None
        assert self.robot.end("") == bool(self._asked or self._is_rejected)
        if trip and trip is not self._asked:
            self.robot.end(trip.mission_id)
        self._is_rejected = False
        return True

    def drive(self, is_heard=True):
        for _ in range(self.draw.choice([5, 15, 30, 60] if is_heard else [3, 10])):
            if self._trip and self._trip.corners:
                self._go(self._trip, is_heard)
        self._stand(self.draw.choice([0, 10, 70]))
        return True

    def detour(self):
        """Out to one side and back, which only a path can show."""
        trip = self._trip
        if trip and trip is self._asked and trip.has_points and trip.corners:
            ahead, here = trip.corners[0] - self._place, self._place
            trip.corners[:0] = [here + 1j * ahead / abs(ahead) * 150, here]
            for _ in range(30):
                self._go(trip)
            return True
        return False

    def drop_out(self):
        self.drive(is_heard=False)
        self._stand(20)
        # Only a path shows how far the robot has come round a corner.
        self._is_unclear = True
        return True

    def top_up(self):
        gain = self.draw.choice([0.01, 0.06, 0.3])
        is_flagged = self.draw.random() < 0.5
        for _ in range(4):
            self._charge = min(self._charge + gain / 4, 1.0)
            self._stand(5, is_charging=is_flagged)
        self._stand(20)
        self._outdate_the_replaced()
        return True

    def swap(self):
        self._charge, self._serial = self.draw.uniform(0.15, 0.9), self.draw.choice("ABC")
        self._stand(20)
        self._outdate_the_replaced()
        return True

    def hold(self):
        self._stand(self.draw.choice([70, 70, 700]), rest=10)
        return self._charge > 0.98

    def slip(self):
        """The driver reports 0% for 15 s."""
        for _ in range(3):
            self.robot.sense(0.0, self._place, 0.0, self._serial)
        self._stand(20)

    def restart(self):
        self.robot.restart(is_killed=self.draw.random() < 0.5)
        self._stand(20)

    def _happen(self, event):
        was_go, heard, before = self.robot.spare() > 0, len(self.robot.debriefs), self._asked
        self.story.append(event.__name__)
        may_turn = event()
        self._stand(STEP_SECONDS)
        is_go, debriefs = self.robot.spare() > 0, self.robot.debriefs[heard:]
        self.counts["events"] += 1
        for debrief in debriefs:
            self._check_ending(debrief, event, before)
        if self._asked:
            assert self.robot.running == self._asked.mission_id, "another mission is followed"
        assert was_go or not is_go or may_turn or debriefs, "a no became a go"
        assert not (self._is_rejected and is_go), "a rejected request is no doubt"
        if self._is_doomed:
            self.counts["doomed"] += 1
            assert not is_go, "a doomed mission has a go"
        if self._is_sound:
            self.counts["sound"] += 1
            assert is_go, "a sound mission has no go"

    def _check_ending(self, debrief, event, before):
        ending = Ending(debrief.ending)
        self.counts[ending.name.lower()] += 1
        trip = before if before and before.mission_id == debrief.mission_id else self._asked
        assert trip and trip.mission_id == debrief.mission_id, "a mission ended twice"
        is_own = trip.metres == debrief.driven_m or trip is self._trip or event != self.drive
        is_there = trip.left(self._place) <= 0.06 * debrief.driven_m + STEP_M or not is_own
        is_right = {
            Ending.REPLACED: trip is not self._asked,
            Ending.CANCELLED: event == self.cancel,
            Ending.STRANDED: self._was_low,
            Ending.ARRIVED: is_there or trip.metres < debrief.driven_m - 2 * STEP_M,
        }
        assert is_right.get(ending), f"a mission ended as {ending.name} for no reason"
        if trip is self._asked:
            # As in `_outdate_the_replaced`, for a stranding that only the top-up has shown.
            is_cared_for = ending is Ending.STRANDED and event != self.top_up
            self._asked, trip.is_known = None, trip.is_known and is_cared_for

    @property
    def _was_low(self):
        return self.counts["empty"] > 0 or self._charge < 0.06

    @property
    def _is_doomed(self):
        if not ((trip := self._trip) and trip.is_known and trip.corners):
            return False
        need = trip.left(self._place) * self._rate(trip.load)
        if need / self._hunger > self._charge + 0.02:
            return True
        has_shown = trip.used >= max(_EVIDENCE, need / 2) and not self._is_unclear
        return has_shown and 0.85 * need > self._charge + 0.02

    @property
    def _is_sound(self):
        """With twice the charge that it needs, and no other mission in question."""
        trip = self._trip
        is_alone = not (self._is_rejected or self.counts["replaced"] or self.counts["stranded"])
        if not (trip and trip is self._asked and is_alone):
            return False
        return 2 * trip.left(self._place) * self._rate(trip.load) + 0.1 < self._charge

    def _recover(self):
        """Whatever has happened, a charge and a good request get the robot going again."""
        self.story.append("recover")
        self._charge = 0.97 if self._charge < 0.8 else 1.0
        self._stand(700, rest=10)
        self.robot.spare()
        self._trip = Trip("last", [self._place + 500], 0, False)
        assert self._ask(self._trip) == Verdict.ENOUGH, "a sound robot is refused"
        while self._trip.corners:
            assert self._trip.metres % 250 or self.robot.spare() > 0, "a sound robot is grounded"
            self._go(self._trip)
        self._stand(70)
        self.robot.spare()
        last = self.robot.debriefs[-1]
        assert (last.mission_id, last.ending) == ("last", Ending.ARRIVED), "it is not debriefed"
        self.counts["recovered"] += 1

    def _new_trip(self):
        draw, heading = self.draw, cmath.exp(1j * self.draw.uniform(0, 6.28))
        corner = self._place + heading * draw.choice([200, 400, 700])
        corners = [corner, corner + 1j * heading * draw.choice([100, 300])]
        corners += [corner, self._place] * (draw.random() < 0.4)
        return Trip(next(self._ids), corners, draw.choice([0, 5, 10]), draw.random() < 0.5)

    def _ask(self, trip, is_last_word=False):
        places, mission = [self._place, *trip.corners], {"load": trip.load, "speed": SPEED}
        legs = [
            {"points": [(a.real, a.imag, 0), (b.real, b.imag, 0)]}
            if trip.has_points
            else {"distance_m": abs(b - a)}
            for a, b in zip(places, trip.corners)
        ]
        verdict = self.robot.ask(trip.mission_id, mission, legs, is_last_word)
        if self._trip and self._trip is not self._asked:
            self._trip.is_known = False
        self._is_unclear &= trip is self._trip
        self._asked, self._is_rejected = trip, False
        return verdict

    def _outdate_the_replaced(self):
        """A top-up may end the node's care for a mission that it no longer follows."""
        if self._trip and self._trip is not self._asked:
            self._trip.is_known = False

    def _go(self, trip, is_heard=True):
        if self._charge <= 0:
            self._stand(STEP_SECONDS)
            return
        ahead = trip.corners[0] - self._place
        metres = min(abs(ahead), STEP_M)
        is_at_corner = abs(ahead) < STEP_M + 1e-6
        self._place = (
            trip.corners.pop(0) if is_at_corner else self._place + ahead / abs(ahead) * metres
        )
        trip.metres, trip.used = (
            trip.metres + round(metres),
            trip.used + metres * self._rate(trip.load),
        )
        self._use(metres * self._rate(trip.load))
        speed, heading = metres / STEP_SECONDS, cmath.phase(ahead)
        self.robot.sense(speed, self._place, self._gauge, self._serial, heading, is_heard=is_heard)

    def _stand(self, seconds, is_charging=False, rest=1):
        """It is looked at after each `rest` steps."""
        for number in range(round(seconds / STEP_SECONDS)):
            self._use(STEP_SECONDS / 60 / IDLE_MINUTES)
            fields = {"is_charging": is_charging, "must_look": number % rest == 0}
            self.robot.sense(0.0, self._place, self._gauge, self._serial, **fields)

    def _use(self, share):
        self._charge = max(self._charge - share, 0.0)
        self.counts["empty"] |= self._charge < 0.06

    def _rate(self, load):
        """The share of the battery that a metre really takes."""
        return self._hunger * (1 + load / 10) / 60 / (60 * SPEED)

    @property
    def _gauge(self):
        return round(self._charge, 2)
