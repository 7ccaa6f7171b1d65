"""Whether the node warns on the way and how well it foresees the end, beside two simpler rules."""

import math
from contextlib import closing
from typing import NamedTuple

import numpy as np

from rig.following import Rover
from rig.trips import USES, Trip, delivery_using, ordinary_day
from shap_explainer.codes import Verdict

THRESHOLD, FILTER_SECONDS = 0.2, 50
MORE, SPARE = 1.4, 1.15
_MOST_STEPS, _LONGEST_STEP = 400, 10.0


class Gauge(NamedTuple):
    step: float = 0.01
    floors: bool = False
    jitter: float = 0.0  # the standard deviation of a reading, before it is rounded
    lag_seconds: float = 0.0

    def readings(self, trip, charge, random):
        charges = charge - trip.at(trip.seconds - self.lag_seconds).used
        charges[1:] += random.normal(0, self.jitter, len(charges) - 1)
        steps = np.floor(charges / self.step + 0.5 * (not self.floors) + 1e-9)
        return (steps * self.step).clip(0, 1).round(9)


WHOLE_PER_CENTS = Gauge()
OTHER_GAUGES = {
    "steps of 5%": Gauge(step=0.05),
    "a jitter of 0.5%": Gauge(jitter=0.005),
    "floor rounding": Gauge(floors=True),
    "a lag of a minute": Gauge(lag_seconds=60),
}


class Case(NamedTuple):
    mission: dict
    legs: list
    trip: Trip  # in the steps of its odometry
    charge: float  # the true one, at the start
    readings: np.ndarray
    filter_seconds: float = FILTER_SECONDS

    def row_at(self, share):
        """The last within this share of the way."""
        return int(self.trip.metres.searchsorted(share * self.trip.metres[-1], "right")) - 1

    def filtered_end(self):
        """The charge at the end as PX4 sees it, given the true current and the true time left."""
        seconds, _, used = self.trip
        before = self.trip.at(np.maximum(seconds - self.filter_seconds, 0))
        rate = (used - before.used) / np.maximum(seconds - before.seconds, 1e-9)
        return self.charge - used - rate * (seconds[-1] - seconds)


class Driver(Rover):
    """It looks only when told to, since a look each second would take too long."""

    def __init__(self, explainer, charge, step_seconds, folder=None):
        super().__init__(explainer, folder, float(charge), look_seconds=math.inf)
        for _ in range(10):  # so that the node knows the odometry's rate
            self.step(float(step_seconds), 0.0)

    def looks(self, case, rows):
        """Drives the case, and gives the latest message after each of these rows."""
        seconds, rows = np.diff(case.trip.seconds), {*rows}
        columns = seconds, np.diff(case.trip.metres) / seconds, case.readings[1:]
        steps = zip(*(column[: max(rows)].tolist() for column in columns))
        for row, step in enumerate(steps, 1):
            self.step(*step)
            if row in rows:
                self.look()
                yield self.published[-1]

    def close(self):
        self.kill()


def stranding(explainer, random, is_wind, gauge=WHOLE_PER_CENTS, uses=USES):
    """It takes 40% more than planned, from anywhere between just ENOUGH and just stranding."""
    while True:
        use = random.uniform(*uses)
        charge = random.uniform(use, MORE * use)
        first = float(gauge.readings(Trip(*np.zeros((3, 1))), charge, random)[0])
        delivery = delivery_using(explainer, use, random)
        answer = explainer.explain(delivery.mission, legs=delivery.legs, charge=first)
        if answer.verdict is Verdict.ENOUGH:
            break
    day = ordinary_day(delivery, random)
    trip = day.into_headwind(MORE * use) if is_wind else day.trip()
    return _case(delivery, trip.times(MORE * use / trip.used[-1]), charge, gauge, random)


def sound(explainer, random, gauge=WHOLE_PER_CENTS, uses=USES):
    """Its first reading gives safe minutes that are 15% more than it needs."""
    rules = explainer.info.rules
    use_for_charge = (1 - rules.model_margin(1.0)) / SPARE
    steps = max(round(random.uniform(*uses) / use_for_charge / gauge.step), 1)
    delivery = delivery_using(explainer, steps * gauge.step * use_for_charge, random)
    charge = rules.reserve + gauge.step * (steps + random.random() - 0.5 * (not gauge.floors))
    return _case(delivery, ordinary_day(delivery, random).trip(), charge, gauge, random)


def varied(explainer, random, spread, gauge=WHOLE_PER_CENTS):
    """It starts at exactly 100%, so that the first reading's rounding is in nobody's error."""
    delivery = delivery_using(explainer, random.uniform(*USES), random)
    return _case(delivery, ordinary_day(delivery, random, spread).trip(), 1.0, gauge, random)


def alarms(explainer, case, share=1.0):
    """Whether the node, a threshold and the filtered drain each warn within a share of the way."""
    last = case.row_at(share)
    with closing(Driver(explainer, case.readings[0], case.trip.seconds[1])) as driver:
        assert driver.plan(case.mission, case.legs).verdict == Verdict.ENOUGH
        messages = driver.looks(case, _telling_rows(case, last))
        ours = any(getattr(each, "verdict", None) != Verdict.ENOUGH for each in messages)
    filtered = case.filtered_end()[1 : last + 1].min() < explainer.info.rules.reserve
    return ours, case.readings[last] < THRESHOLD, filtered


def errors(explainer, case, share=0.25):
    """Of the final use at a share of the way: the node's, the filtered drain's and the plan's."""
    row, use = case.row_at(share), case.trip.used[-1]
    with closing(Driver(explainer, case.readings[0], case.trip.seconds[1])) as driver:
        answer = driver.plan(case.mission, case.legs)
        *_, progress = driver.looks(case, _telling_rows(case, row))
    ends = progress.charge_at_end, case.filtered_end()[row], answer.charge_at_end
    return abs((case.charge - np.array(ends)) / use - 1)


def _case(delivery, trip, charge, gauge, random):
    trip = trip.every(np.clip(trip.seconds[-1] // _MOST_STEPS, 1.0, _LONGEST_STEP))
    return Case(delivery.mission, delivery.legs, trip, charge, gauge.readings(trip, charge, random))


def _telling_rows(case, last):
    """The outlook is at its worst just before the gauge changes, or just after."""
    (before,) = np.diff(case.readings[: last + 1]).nonzero()
    return {*before.tolist(), *(before + 1).tolist(), last}
