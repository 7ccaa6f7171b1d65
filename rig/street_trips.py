"""The street robot's deliveries as missions, for a body, a pack and a town drawn at random."""

from dataclasses import replace

import numpy as np

from rig.alarms import START_X, case_of
from rig.log_tables import write_log
from rig.street_robot import Pack, Robot, Town
from rig.trips import Trip, fitted_to

DATASHEET = {"battery-wh": 380, "mass": 35, "idle-watts": 47, "max-load": 10, "max-speed": 2}
_LOGGED = 12  # deliveries, to which the model is fitted


def missions(folder, random, count):
    """One robot's explainer and cases. The true use is what its gauge counts, before rounding."""
    robot = Robot(
        Pack(celsius=random.uniform(8, 25), parallel=random.uniform(2, 3.5)),
        Town(hills=random.uniform(0.3, 1.3), block=random.uniform(120, 300)),
        mass=random.uniform(28, 45),
        cruise=random.uniform(1.2, 1.8),
        rolling=random.uniform(0.015, 0.03),
        standing_watts=random.uniform(35, 60),
        stop_share=random.uniform(0.3, 0.8),
    )
    orders = robot.town.orders(_LOGGED + count, int(random.integers(10**9)))
    explainer = fitted_to(log_from_full(robot, orders[:_LOGGED], folder), DATASHEET, folder)
    mission = {"load": 0, "speed": robot.cruise, "temperature": robot.pack.celsius, "slope": 0}
    for order in orders[_LOGGED:]:
        rows = _delivered(robot, order, lambda now: (now.speed, 1 - now.pack.counted))
        speeds, used = np.array([(0, 0), *rows]).T
        trip = Trip(np.arange(len(used), dtype=float), speeds.cumsum(), used)
        yield explainer, case_of(mission, _straightened(robot.town.legs(order)), trip, random)


def _straightened(legs):
    """Along x, where the driver's odometry goes, with the same lengths and heights."""
    start = START_X
    for leg in legs:
        x, y, z = np.array(leg["points"]).T
        along = start + np.append(0, np.hypot(np.diff(x), np.diff(y)).cumsum())
        leg["points"], start = np.column_stack([along, 0 * y, z]), along[-1]
    return legs


def _delivered(robot, order, read):
    """What `read` gives for each second, from a full pack."""
    rows = []
    fresh = replace(robot, pack=replace(robot.pack), each_second=lambda now: rows.append(read(now)))
    fresh.deliver(order)
    return rows


def log_from_full(robot, orders, folder):
    rows = [
        row | {"trip": number, "time": row["time"] + 86_400 * number}
        for number, order in enumerate(orders)
        for row in _delivered(robot, order, Robot.log_row)
    ]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return write_log(folder / "street.csv", columns, [*columns])
