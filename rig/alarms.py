"""Whether the node warns on the way and how well it foresees the end, beside two simpler rules."""

import math
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np

from rig.following import Rover
from rig.trips import USES, Trip, delivery_using, ordinary_day, scaled
from shap_explainer.codes import Verdict

THRESHOLD, FILTER_SECONDS = 0.2, 50
START_X = 10.0  # [m] from where the odometry goes along x
MORE, SPARE = 1.4, 1.15
SHARES = (0.25, 0.5)  # of the way, at which the final use is foreseen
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
        super().__init__(explainer, folder, float(charge), look_seconds=math.inf, x=START_X)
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

    @property
    def tracking(self):
        return self.responder.follower.state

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
    first = rules.reserve + steps * gauge.step
    while True:
        delivery = delivery_using(explainer, steps * gauge.step * use_for_charge, random)
        # The margin is wider than the model's own where the logs did not go.
        answer = explainer.explain(delivery.mission, legs=delivery.legs, charge=first)
        delivery = scaled(delivery, answer.safe_minutes / answer.needed_minutes / SPARE)
        # Scaling a path scales the noise in its heights, which may put a slope out of range.
        if not explainer.explain(delivery.mission, legs=delivery.legs).causes:
            break
    charge = first + gauge.step * (random.random() - 0.5 * (not gauge.floors))
    return _case(delivery, ordinary_day(delivery, random).trip(), charge, gauge, random)


def varied(explainer, random, spread, gauge=WHOLE_PER_CENTS):
    """It starts at exactly 100%, so that the first reading's rounding is in nobody's error."""
    delivery = delivery_using(explainer, random.uniform(*USES), random)
    return _case(delivery, ordinary_day(delivery, random, spread).trip(), 1.0, gauge, random)


def scattered(explainer, random, has_costly_start=False):
    """Its kilometres scatter by 30%. It starts at 100%, as `varied` does."""
    delivery = delivery_using(explainer, random.uniform(*USES), random)
    trip = ordinary_day(delivery, random).trip().scattered(random, has_costly_start)
    return case_of(delivery.mission, delivery.legs, trip, random)


def with_spare(explainer, case, random):
    """From a charge at which both the answer and the real trip have 15% to spare, or None."""
    answer = explainer.explain(case.mission, legs=case.legs, charge=1.0)
    reserve, step = explainer.info.rules.reserve, WHOLE_PER_CENTS.step
    need = (1 - reserve) * answer.needed_minutes / answer.safe_minutes
    first = step * math.ceil((reserve + SPARE * max(need, case.trip.used[-1])) / step)
    if answer.verdict is not Verdict.ENOUGH or first > 1:
        return None
    charge = first + step * random.uniform(-0.5, 0.5)
    return case._replace(
        charge=charge, readings=WHOLE_PER_CENTS.readings(case.trip, charge, random)
    )


class History:
    """What missions teach of a robot's habits. Wear is left out, so that plans stay the same."""

    def __init__(self):
        self.evidence = []


@contextmanager
def _following(explainer, case, history):
    """Gives the driver and its answer. With a history, the case must be driven to its end."""
    with closing(Driver(explainer, case.readings[0], case.trip.seconds[1])) as driver:
        driver.tracking.evidence = history.evidence if history else []
        yield driver, driver.plan(case.mission, case.legs)
        if history:
            driver.end(is_finished=True)
            history.evidence = driver.tracking.evidence


def alarms(explainer, case, share=1.0, history=None):
    """Whether the node, a threshold and the filtered drain each warn within a share of the way."""
    last = case.row_at(share)
    with _following(explainer, case, history) as (driver, answer):
        assert answer.verdict == Verdict.ENOUGH
        messages = driver.looks(case, _telling_rows(case, last))
        is_warned = (getattr(each, "verdict", None) != Verdict.ENOUGH for each in messages)
        ours = any([*is_warned] if history else is_warned)
    filtered = case.filtered_end()[1 : last + 1].min() < explainer.info.rules.reserve
    return ours, case.readings[last] < THRESHOLD, filtered


def errors(explainer, case, history=None):
    """Of the final use at each of `SHARES`: the node's, the filtered drain's and the plan's."""
    rows = [max(case.row_at(share), 1) for share in SHARES]
    telling = sorted({*_telling_rows(case, case.row_at(1) if history else rows[-1]), *rows})
    with _following(explainer, case, history) as (driver, answer):
        progress = dict(zip(telling, driver.looks(case, telling)))
    ends = [(progress[r].charge_at_end, case.filtered_end()[r], answer.charge_at_end) for r in rows]
    return abs((case.charge - np.array(ends)) / case.trip.used[-1] - 1)


def case_of(mission, legs, trip, random, charge=1.0, gauge=WHOLE_PER_CENTS):
    trip = trip.every(np.clip(trip.seconds[-1] // _MOST_STEPS, 1.0, _LONGEST_STEP))
    return Case(mission, legs, trip, charge, gauge.readings(trip, charge, random))


def _case(delivery, trip, charge, gauge, random):
    return case_of(delivery.mission, delivery.legs, trip, random, charge, gauge)


def _telling_rows(case, last):
    """The outlook is at its worst just before the gauge changes, or just after."""
    (before,) = np.diff(case.readings[: last + 1]).nonzero()
    return {*before.tolist(), *(before + 1).tolist(), last}
