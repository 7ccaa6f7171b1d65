"""Synthetic deliveries of any size, as they are planned and as they really go."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rig.deliveries import Delivery, random_delivery
from rig.log_tables import DATASHEET, WAYWARD, deliveries, figures, initial_model, log_of, write_log
from shap_explainer import Explainer

USES = (0.03, 0.7)  # of a battery
_ENDLESS = 100  # batteries, so that a trip's use is known even if one would not last


class Trip(NamedTuple):
    """Each is a running total from 0."""

    seconds: np.ndarray
    metres: np.ndarray
    used: np.ndarray  # the true share of the battery

    def at(self, seconds):
        return Trip(seconds, *(np.interp(seconds, self.seconds, each) for each in self[1:]))

    def every(self, seconds):
        """The robot stands, and uses nothing, for what is left of the last step."""
        return self.at(np.arange(0, self.seconds[-1] + seconds, seconds))

    def times(self, factor):
        """On a pack that gives less by this factor."""
        return self._replace(used=self.used * factor)

    def scattered(self, random, has_costly_start=False):
        """Each kilometre takes 30% more or less. A costly start is as on real trips of a car."""
        kilometre = (self.metres[1:] // 1000).astype(int)
        factors = random.normal(1, 0.3, kilometre[-1] + 1).clip(0.1)[kilometre]
        if has_costly_start:
            factors *= np.where(self.metres[1:] < self.metres[-1] / 4, 1.3, 0.87)
        return self._replace(used=np.append(0, (np.diff(self.used) * factors).cumsum()))


def fitted_explainer(folder, reserve=0, change=None):
    """What `fit` makes of 20 deliveries of the wayward robot. `reserve` is in per cent.

    `change` takes each logged trip and a generator, and gives the trip as it went instead.
    """
    random, path = np.random.default_rng(0), folder / "fitted.yaml"
    log = log_of(WAYWARD, deliveries(20, random), random)
    for rows in (log["trip"] == number for number in np.unique(log["trip"]) if change):
        seconds, charge = log["time"][rows], log["charge (%)"][rows]
        columns = log["speed"][rows], (log["current"] * log["voltage"])[rows]
        metres, joules = (np.append(0, (np.diff(seconds) * each[1:]).cumsum()) for each in columns)
        trip = Trip(seconds, metres, (charge[0] - charge[-1]) * joules / joules[-1])
        log["charge (%)"][rows] = (charge[0] - change(trip, random).used).round()
    fitted_to(write_log(folder / "log.csv", log), DATASHEET, folder)
    text = path.read_text(encoding="utf-8").replace("reserve: 10%", f"reserve: {reserve}%")
    path.write_text(text, encoding="utf-8")
    return _with_no_cut_out(path)


def _with_no_cut_out(path):
    """These trips strand at 0%, so a cut-out would only make warnings easy."""
    return Explainer(replace(Explainer.from_yaml(path).spec, battery=None))


def fitted_to(log, datasheet, folder, *options):
    config, path = initial_model(folder, datasheet), folder / "fitted.yaml"
    figures("fit", log, "--config", config, "--output", path, "--force", *options)
    return _with_no_cut_out(path)


def held_out_trips(log, datasheet, folder, folds, *options):
    """The rows of each trip in a CSV file, with a model that was fitted without it."""
    heading, *lines = log.read_text(encoding="utf-8").splitlines()
    rows = np.genfromtxt(lines, delimiter=",", names=heading, dtype=None, encoding="utf-8")
    for fold in range(folds):
        held_out = np.unique(rows["trip"])[fold::folds]
        past = [heading, *np.array(lines)[~np.isin(rows["trip"], held_out)]]
        (folder / "past.csv").write_text("\n".join(past), encoding="utf-8")
        explainer = fitted_to(folder / "past.csv", datasheet, folder, *options)
        yield from ((explainer, rows[rows["trip"] == name]) for name in held_out)


def delivery_using(explainer, use, random):
    """One within the model's range, whose plan takes about this share of a new battery."""
    while True:
        delivery = random_delivery(random, (2000 * use, 12_000 * use))
        answer = explainer.explain(delivery.mission, legs=delivery.legs)
        if not answer.causes:
            return scaled(delivery, use * answer.predicted_minutes / answer.needed_minutes)


def scaled(delivery, factor):
    """The same delivery, with its distances, heights and waits times this factor."""
    amounts = ("distance_m", "wait_minutes", "points")
    legs = [leg | {n: leg[n] * factor for n in amounts if n in leg} for leg in delivery.legs]
    route = [
        leg._replace(
            marks=leg.marks * factor,
            heights=leg.heights * factor,
            wait_minutes=leg.wait_minutes * factor,
        )
        for leg in delivery.route
    ]
    return Delivery(route, delivery.temperature, legs)


class Day(NamedTuple):
    """A delivery with the luck that it has."""

    route: list
    temperature: float
    winds: np.ndarray  # [m/s] on each leg, beside the robot's usual headwind
    pack: float  # what the battery gives, over its usual
    odometry: float  # what it reads, over the truth

    def trip(self, headwind=0.0):
        parts = []
        for leg, wind in zip(self.route, self.winds + headwind):
            robot = replace(WAYWARD, headwind=WAYWARD.headwind + wind, health=_ENDLESS)
            samples = robot.drive([leg], self.temperature, step_seconds=2.0)
            used = (1 - samples.charge) * _ENDLESS / WAYWARD.health / self.pack
            parts.append(np.diff([samples.time, samples.position * self.odometry, used]))
        return Trip(*np.hstack([np.zeros((3, 1)), *parts]).cumsum(axis=1))

    def into_headwind(self, use):
        """With a steady wind on top, which is just so strong that the trip takes `use`."""
        winds, trips = [0.0, 4.0], [self.trip(), self.trip(4.0)]
        while abs(miss := trips[-1].used[-1] - use) > 1e-3 * use:
            slope = (trips[-1].used[-1] - trips[-2].used[-1]) / (winds[-1] - winds[-2])
            winds.append(winds[-1] - miss / slope)
            trips.append(self.trip(winds[-1]))
        return trips[-1]


def ordinary_day(delivery, random, spread=1.0):
    """`spread` scales how much the pack and the wind differ from mission to mission."""
    route = []
    for leg in _straight_legs(delivery.route):
        changes = {
            "speed": leg.speed * random.normal(1, 0.03),
            "wait_minutes": leg.wait_minutes * random.lognormal(0, 0.25),
        }
        route.append(leg._replace(**changes))
        if random.random() < 0.2:
            route.append(_level(leg, leg.marks[-1] * random.uniform(0, 0.1)))
    winds = random.normal(0, 0.3 * spread) + random.normal(0, 0.5, len(route))
    pack, odometry = random.lognormal(0, 0.025 * spread), random.normal(1, 0.01)
    return Day(route, delivery.temperature, winds, pack, odometry)


def with_mishaps(day, random, every_minutes=30.0, longer=0.0):
    """Blocked ways and detours at random, of which a few are long, and a slow handover.

    `longer` is the mean share by which a whole route is longer than its plan.
    """
    route, winds, factor = [], [], 1 + random.exponential(longer)
    for leg, wind in zip(day.route, day.winds):
        parts = [leg._replace(marks=leg.marks * factor)]
        for _ in range(random.poisson(leg.marks[-1] / leg.speed / 60 / every_minutes)):
            minutes, is_detour = random.lognormal(0, 0.8), random.random() < 0.5
            blocked = _level(leg, 0.01)._replace(wait_minutes=2 * minutes)
            parts.insert(0, _level(leg, 60 * minutes * leg.speed) if is_detour else blocked)
        if leg.wait_minutes:
            parts[-1] = parts[-1]._replace(wait_minutes=leg.wait_minutes + random.lognormal(-1, 1))
        route, winds = route + parts, winds + [wind] * len(parts)
    return day._replace(route=route, winds=np.array(winds))


def _straight_legs(route):
    for leg in route:
        steps = [*zip(np.diff(leg.marks), np.diff(leg.heights))]
        for number, (run, rise) in enumerate(steps, 1):
            wait = leg.wait_minutes * (number == len(steps))
            yield leg._replace(marks=np.r_[0, run], heights=np.r_[0, rise], wait_minutes=wait)


def _level(leg, metres):
    return leg._replace(marks=np.r_[0, metres], heights=np.zeros(2), wait_minutes=0.0)
