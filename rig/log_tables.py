"""Synthetic logs of the simulated robot as CSV files, and the commands that use them."""

import json
from contextlib import redirect_stdout
from io import StringIO

import numpy as np

from rig.deliveries import random_delivery
from rig.simulated_robot import SimulatedRobot
from shap_explainer.cli import main

DATASHEET = {"battery-wh": 420, "mass": 42, "idle-watts": 38, "max-load": 15, "max-speed": 2}
# It differs from its datasheet, and in ways that the model's form lacks.
WAYWARD = SimulatedRobot(
    idle_watts=45,
    rolling=0.045,
    efficiency=0.58,
    cold_loss=0.006,
    health=0.92,
    headwind=1.0,
    crawl_loss=0.3,
    surge=0.15,
)
GAUGE_ONLY = ("trip", "time", "speed", "elevation", "charge (%)", "load", "temperature")


def printed(*arguments):
    with redirect_stdout(StringIO()) as output:
        assert main([*map(str, arguments)]) == 0
    return output.getvalue()


def figures(*arguments):
    return json.loads(printed(*arguments, "--json"))


def initial_model(folder, datasheet=DATASHEET):
    options = [word for name, value in datasheet.items() for word in (f"--{name}", value)]
    printed("init", *options, "--output", folder / "robot.yaml", "--force")
    return folder / "robot.yaml"


def deliveries(count, random, metres=(800, 3000)):
    return [random_delivery(random, metres, path_share=0) for _ in range(count)]


def log_of(robot, driven, random, step_seconds=2.0):
    """Columns by heading. Each delivery starts an hour after the last, on another charge."""
    parts, start = [], 0.0
    for number, delivery in enumerate(driven):
        charge = random.uniform(0.75, 0.99)
        samples = robot.drive(delivery.route, delivery.temperature, charge, step_seconds, start)
        start, count = samples.time[-1] + 3600, len(samples.time)
        parts.append(
            {
                "trip": np.full(count, number),
                "time": samples.time,
                "speed": samples.speed * random.normal(1, 0.02, count),
                "elevation": samples.elevation + random.normal(0, 0.05, count),
                "charge (%)": (100 * samples.gauge).round(),
                "current": samples.current * random.normal(1, 0.05, count),
                "voltage": samples.voltage,
                "load": samples.load,
                "temperature": samples.temperature,
            }
        )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def write_log(path, log, headings=GAUGE_ONLY):
    rows = np.array([log[heading] for heading in headings]).T
    np.savetxt(path, rows, "%.14g", ",", header=",".join(headings), comments="")
    return path
