"""`shap-explainer init`."""

from argparse import Namespace
from itertools import product

import numpy as np

from ..answers.wording import minutes
from ..errors import InputError, located
from ..files.header import parse_in
from ..files.physics import UNITS, ConstantKey, Physics
from ..files.physics_file import PhysicalModel
from ..spec.battery import BatterySpec
from ..spec.features import Feature
from ..spec.model import MILD, Planning
from . import FINE
from .outputs import trial_load, write_models

_MARGIN, _RESERVE = 0.4, 0.1
_TEMPERATURES, _SLOPES = (-10.0, 40.0), (-15.0, 15.0)
_SLOWEST = 0.05  # of the top speed
_MOST_SPEED = 100  # [m/s]
_MOST_LOAD = 25  # times the robot's mass, which a small tug can pull
_OF_THE_ROBOT = {"battery_wh": "Wh", "mass": "kg", "idle_watts": "W"}
_OF_THE_ROBOT |= {"max_load": "kg", "max_speed": "m/s"}
_OF_THE_PACK = {"cells": "", "cut_off_volts": "V", "charger_watts": "W"}
_HEADING = """From a datasheet. The first three constants are yours, and the rest are usual ones.
After some deliveries, `shap-explainer fit BAG... --config THIS_FILE` measures them."""


def run(arguments: Namespace) -> int:
    battery_wh, mass, idle_watts, load, speed = (
        _number(arguments, *each) for each in _OF_THE_ROBOT.items()
    )
    stated = {"battery_wh": battery_wh, "mass": mass, "idle_watts": idle_watts}
    physics = Physics.of({ConstantKey(name): value for name, value in stated.items()})
    if not 0 <= load <= _MOST_LOAD * mass:
        raise InputError(
            f"--max-load: a robot of {mass:g} kg cannot move {load:g} kg; give it in kg"
        )
    if not 0.01 <= speed <= _MOST_SPEED:
        raise InputError(f"--max-speed: {speed:g} is no robot's top speed; give it in m/s")

    given = [name for name in _OF_THE_PACK if getattr(arguments, name)]
    numbers = {name: _number(arguments, name, _OF_THE_PACK[name]) for name in given}
    battery = BatterySpec.of(arguments.chemistry, numbers, battery_wh, {})

    ranges = (0.0, load), (float(f"{_SLOWEST * speed:.2g}"), speed), _TEMPERATURES, _SLOPES
    usual = sorted({0, load}), (speed / 2, speed), (MILD - 10, MILD), (-2, 2)
    model = PhysicalModel(
        arguments.output.stem,
        [Feature(name, unit, *ends) for (name, unit), ends in zip(UNITS.items(), ranges)],
        physics,
        _MARGIN,
        Planning(adjustable=("load", "speed") if load else ("speed",), reserve=_RESERVE),
        np.array([*product(*usual)]),
        battery=battery,
    )
    about_margin = "of the prediction; finished missions narrow it"
    text = model.text(_HEADING, about_margin, "synthetic missions to compare a prediction with")
    files = {arguments.output: text}
    explainer = trial_load(files, arguments.output)
    write_models(files, [], arguments.force)

    mission = {"load": load, "speed": speed, "temperature": MILD, "slope": 0}
    result = explainer.explain(mission, distance_m=1)
    result = explainer.explain(mission, distance_m=max(result.reach_m, 1))
    print(f"Wrote {arguments.output}.")
    print(
        f"With {load:g} kg at {speed:g} m/s, on the flat at {MILD} °C, a full battery lasts "
        f"{minutes(result.predicted_minutes)} minutes.\nLess the margin of {_MARGIN:.0%}, the "
        f"cut-out of {result.cut_out:.0%} and the reserve of {_RESERVE:.0%}, "
        f"it safely reaches {result.reach_m // 1:,.0f} m."
    )
    return FINE


def _number(arguments: Namespace, name: str, unit: str) -> float:
    with located(f"--{name.replace('_', '-')}"):
        return parse_in(unit, getattr(arguments, name))
