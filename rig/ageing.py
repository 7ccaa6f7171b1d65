"""A pack that fades over many missions of all sizes, with no outcome sent."""

from contextlib import closing
from typing import NamedTuple

import numpy as np

from rig.alarms import WHOLE_PER_CENTS, Case, Driver
from rig.trips import USES, delivery_using, ordinary_day, with_mishaps
from shap_explainer.codes import Verdict

LAST_HEALTH, MISSIONS = 0.8, 200
STEP_SECONDS, _LOOKS, _PARKED_STEPS = 20.0, 3, 5


class Life(NamedTuple):
    """Shares of the battery, for each mission that was told ENOUGH."""

    planned: np.ndarray  # on a new battery
    expected: np.ndarray  # at the health that had been learnt
    allowed: np.ndarray  # by the safe minutes
    used: np.ndarray

    @classmethod
    def joined(cls, lives):
        return cls(*np.hstack(lives))

    @property
    def thirds(self):
        """The places of the shortest, the middle and the longest missions."""
        return np.array_split(self.planned.argsort(), 3)

    @property
    def too_high(self):
        return [np.mean((self.used > self.allowed)[third]) for third in self.thirds]

    @property
    def held_back(self):
        return np.mean(self.allowed - self.expected)

    def with_one_share(self, too_high):
        """The least margin that is one share for all and misses so often, chosen in hindsight."""
        share = np.quantile(self.used / self.expected, 1 - too_high)
        return self._replace(allowed=share * self.expected)


def life(explainer, random, missions=MISSIONS, **mishaps):
    with closing(Driver(explainer, 1.0, STEP_SECONDS)) as driver:
        return missions_of(driver, random, missions, **mishaps)


def missions_of(driver, random, missions, **mishaps):
    """Sizes are spread evenly on a log scale, and the robot charges before each mission."""
    explainer, rows = driver.explainer, []
    for number, health in enumerate(np.linspace(1, LAST_HEALTH, missions)):
        use = health * np.exp(random.uniform(*np.log(USES)))
        delivery, charge = delivery_using(explainer, use, random), random.uniform(0.95, 1)
        day = with_mishaps(ordinary_day(delivery, random), random, **mishaps)
        trip = day.trip().times(1 / health).every(STEP_SECONDS)
        readings = WHOLE_PER_CENTS.readings(trip, charge, random)
        _park(driver, readings[0])
        answer = driver.plan(delivery.mission, delivery.legs, f"job {number}")
        if answer.verdict == Verdict.ENOUGH:
            _drive(driver, Case(delivery.mission, delivery.legs, trip, charge, readings))
            usable = answer.charge - explainer.info.rules.reserve
            allowed = usable * answer.needed_minutes / answer.safe_minutes
            rows.append([use, answer.charge - answer.charge_at_end, allowed, trip.used[-1]])
    return Life(*np.array(rows).T)


def _drive(driver, case):
    steps = len(case.readings) - 1
    list(driver.looks(case, np.linspace(0, steps, _LOOKS + 1).astype(int)[1:].tolist()))
    _park(driver, case.readings[-1])


def _park(driver, reading):
    for _ in range(_PARKED_STEPS):
        driver.step(STEP_SECONDS, 0.0, float(reading))
    driver.look()
