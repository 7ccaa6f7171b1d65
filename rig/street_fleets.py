"""Street robots of many kinds, each with a model that is fitted to its first deliveries."""

import copy
from dataclasses import replace
from typing import NamedTuple

from rig.log_tables import figures, initial_model, write_log
from rig.street_robot import Pack, Robot, Town, shift
from rig.street_shifts import StreetShift
from shap_explainer import Explainer, Verdict

LOGGED, LOWEST_LOGGED = 15, 0.6  # deliveries, and the charge under which it is charged before one
MILD, COLD = 18, -10


def drawn_robot(random):
    return Robot(
        Pack(parallel=random.uniform(2.5, 4), health=random.uniform(0.92, 1)),
        Town(hills=random.uniform(0.3, 1.3), block=random.uniform(120, 300)),
        mass=random.uniform(28, 45),
        cruise=random.uniform(1.2, 1.8),
        rolling=random.uniform(0.015, 0.03),
        standing_watts=random.uniform(35, 60),
        stop_share=random.uniform(0.3, 0.8),
        charger_watts=random.uniform(200, 400),
    )


def fresh(robot, celsius, charge=1.0):
    return replace(
        robot, pack=replace(robot.pack, celsius=celsius, charge=charge), each_second=None
    )


def fitted(robot, folder, temperatures, seed):
    """The model, and what `fit` printed. The datasheet is of a new pack, and its watts are off."""
    datasheet = {"battery-wh": 380 * robot.pack.parallel / 3, "mass": robot.mass}
    datasheet |= {"idle-watts": 0.85 * robot.standing_watts, "max-load": 10, "max-speed": 2}
    datasheet |= {"cells": 7, "cut-off-volts": 21, "charger-watts": robot.charger_watts}
    logs = [_log(fresh(robot, each), folder / f"{each}.csv", seed + each) for each in temperatures]
    config, path = initial_model(folder, datasheet), folder / "fitted.yaml"
    printed = figures("fit", *logs, "--config", config, "--output", path, "--force")
    return Explainer.from_yaml(path), printed


def _log(robot, path, seed):
    rows = []
    robot.each_second = lambda now: rows.append(now.log_row())
    for order in robot.town.orders(LOGGED, seed):
        if robot.pack.counted < LOWEST_LOGGED:
            robot.charge_to(1.0)
        robot.deliver(order)
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return write_log(path, columns, [*columns])


class Delivered(NamedTuple):
    use_over_plan: float
    is_past_margin: bool
    is_stranded: bool
    over_least: float  # the charge that it set off with, over the least that would have done
    minutes_over_plan: float


def as_advised(explainer, robot, orders):
    """Each order that gets a go, with the node's logic on board and from nearly empty."""
    on_board = StreetShift(robot, explainer)
    for order in orders:
        if (answer := on_board.prepare(order))["verdict"] != Verdict.ENOUGH:
            continue
        charge, reading, started = robot.pack.charge, robot.pack.counted, robot.seconds
        is_stranded = not on_board.deliver(order)
        used, when_full = (
            reading - robot.pack.counted,
            answer["predicted_minutes"] * answer["health"],
        )
        yield Delivered(
            used * when_full / answer["needed_minutes"],
            used > answer["needed_minutes"] / (when_full - answer["margin_minutes"]),
            is_stranded,
            charge - _least_charge(robot, order, charge),
            (robot.seconds - started) / 60 / answer["needed_minutes"],
        )
    on_board.rover.kill()


def _least_charge(robot, order, high):
    low = 0.0
    while high - low > 0.01:
        middle = (low + high) / 2
        has_held = fresh(robot, robot.pack.celsius, middle).deliver(order)
        low, high = (low, middle) if has_held else (middle, high)
    return high


def advised_shift(explainer, robot, seed):
    """The deliveries of 12 hours, and whether it stranded, with the node's logic on board."""
    on_board, last = StreetShift(copy.copy(robot), explainer), []

    def prepare(own, order):
        if last:
            on_board.rover.end(last.pop(), is_finished=True)
        if on_board.prepare(order)["verdict"] != Verdict.ENOUGH:
            own.charge_to(1.0)  # it goes all the same, as the peers do
        last.append(order.name)

    try:
        return shift(on_board.robot, prepare, seed)
    finally:
        on_board.rover.kill()
