"""The real Husky's runs as missions, each planned with a model that was fitted without it."""

import numpy as np

from rig.alarms import FILTER_SECONDS, WHOLE_PER_CENTS, Case
from rig.model_files import ROOT
from rig.trips import Trip, held_out_trips

LOG = ROOT.parent / "shared/data/husky_log.csv"
DATASHEET = {"battery-wh": 480, "mass": 70, "idle-watts": 20, "max-load": 20, "max-speed": 1}
VOLTS, _MOST_LEGS, _STEPS, _SLOWEST = 24, 30, 400, 0.05


def missions(folder, random, folds=10, uses=(0.1, 0.5)):
    """Each run's explainer and case.

    A run lasts about a minute, so its time and the filter's are slowed until its plan takes a share
    of the battery within `uses`.
    """
    options = ["--assume", f"voltage={VOLTS}", "--features", "turning", "terrain"]
    for explainer, run in held_out_trips(LOG, DATASHEET, folder, folds, *options):
        mission, legs = _plan(explainer, run, 1.0)
        slowed = random.uniform(*uses) / (1 - explainer.explain(mission, legs=legs).charge_at_end)
        plan, trip = _plan(explainer, run, slowed), _trip(run, slowed)
        readings = WHOLE_PER_CENTS.readings(trip, 1.0, random)
        yield explainer, Case(*plan, trip, 1.0, readings, FILTER_SECONDS * slowed)


def _plan(explainer, run, slowed):
    """In minutes, since a quarter of the runs spin in place."""
    terrain = explainer.info.by_name["terrain"].categories.index(run["terrain"][0])
    legs = [
        {
            "speed": max(part["speed"].mean(), _SLOWEST),
            "turning": part["turning"].mean(),
            "required_minutes": slowed * len(part) / 60,
        }
        for part in np.array_split(run, min(len(run), _MOST_LEGS))
    ]
    return {"load": 0, "temperature": 20, "slope": 0, "terrain": terrain}, legs


def _trip(run, slowed):
    """The odometry says no more than that the robot is under way."""
    seconds = slowed * np.arange(len(run) + 1.0)
    used = np.append(0, run["current"].cumsum()) * VOLTS * slowed / 3600 / DATASHEET["battery-wh"]
    trip = Trip(seconds, seconds, used)
    return trip.at(np.linspace(0, seconds[-1], _STEPS + 1))
