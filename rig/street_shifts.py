"""The street robot with the node's logic on board, which charges just as it is advised."""

import math
from collections import Counter

from rig.shift_robots import QuickRover, filled_odometry
from rig.street_robot import Pack, Robot
from rig.street_trips import DATASHEET
from rig.trips import initial_model
from shap_explainer import Explainer, Verdict
from shap_explainer.answers.legs import legs_of
from shap_explainer.robot.link import Request

PACKS = {
    "nmc": {"chemistry": "nmc", "cells": 7, "cut-off-volts": 21, "charger-watts": 300},
    "lfp": {"chemistry": "lfp", "cells": 8, "cut-off-volts": 20, "charger-watts": 300},
}
# The pack of each kind of driver, and the fields that it leaves out.
GAUGES = {
    "a counting gauge": ({}, ()),
    "only a percentage": ({}, ("voltage", "current")),
    "a gauge by voltage": ({"gauge": "voltage"}, ()),
    "no gauge": ({"gauge": "none"}, ()),
    "only a voltage": ({"gauge": "none"}, ("current",)),
    "LFP and a gauge that drifts": (
        {"chemistry": "lfp", "series": 8, "parallel": 6.4, "cut_off": 2.5, "missed_amps": 0.25},
        (),
    ),
}
_LOOK_SECONDS = 10


class StreetShift:
    def __init__(self, robot, explainer, folder=None, state_dir=None, unsent=()):
        self.robot, self.explainer, self._unsent = robot, explainer, unsent
        self.rover = QuickRover(explainer, folder, math.nan, state_dir=state_dir)
        self.counts, self.advised, self._was_moving = Counter(), [], False
        robot.each_second = self._sense
        robot.stand(120)

    def ask(self, order):
        robot, legs = self.robot, legs_of(self.explainer.info, self.robot.town.legs(order))
        mission = {"speed": robot.cruise, "temperature": float(robot.pack.celsius)}
        self.rover.responder.follow()
        request = Request((0, 0, "map"), order.name, [*mission], [*mission.values()], legs=legs)
        return self.rover.responder.answer(request)

    def prepare(self, order):
        """Gives the answer on which it sets off, or the last if no charge is enough."""
        while (answer := self.ask(order))["verdict"] != Verdict.ENOUGH:
            advice = next((each for each in answer["advice"] if each["name"] == "charge"), None)
            if self.robot.pack.charge >= 0.995:
                break
            if not advice:  # a refused robot waits on its dock
                self.robot.charge_to(1.5)
                continue
            started = self.robot.seconds
            self._charge_to(advice["value"])
            self.advised.append((advice["minutes"], (self.robot.seconds - started) / 60))
        return answer

    def work(self, orders):
        for order in orders:
            if self.prepare(order)["verdict"] != Verdict.ENOUGH:
                self.counts["refused"] += 1
            else:
                self.counts["delivered" if self.deliver(order) else "stranded"] += 1
        return self.counts

    def deliver(self, order):
        """A robot that strands is carried to its dock, and charged."""
        has_held = self.robot.deliver(order)
        self.rover.end(order.name, is_finished=has_held)
        if not has_held:
            self.robot.position = (0.0, 0.0, self.robot.town.height(0, 0))
            self.robot.charge_to(0.5)
        return has_held

    def _charge_to(self, reading):
        """By the gauge if it counts, and else by the charge that the node gives."""
        robot, pack = self.robot, self.robot.pack
        if pack.gauge == "counting":
            return robot.charge_to(max(reading, pack.counted + 0.005))
        while True:
            robot.charge_to(min(pack.counted + 0.005, 0.989) if pack.counted < 0.985 else 1.5)
            if pack.charge >= 0.995 or self.rover.battery.read().charge >= reading:
                return None

    def _sense(self, robot):
        rover, pack = self.rover, robot.pack
        rover.seconds, rover.stamp = rover.seconds + 1, rover.stamp + 1
        place = complex(*robot.position[:2])
        message = filled_odometry(rover.odometry(robot.speed), robot.speed, place, robot.yaw)
        rover.motion.append(("odometry", message, rover.seconds))
        fields = {"voltage": pack.volts, "current": -pack.amps} | dict.fromkeys(self._unsent, 0.0)
        rover.hear(pack.percentage, stamp=rover.stamp, **fields)
        if not robot.seconds % (_LOOK_SECONDS if robot.speed or self._was_moving else 60):
            self._was_moving = robot.speed > 0
            rover.responder.follow()


def datasheet_model(folder, pack="nmc"):
    """As `init` writes it. With no `pack`, it has only the five numbers."""
    return Explainer.from_yaml(initial_model(folder, DATASHEET | PACKS.get(pack, {})))


def street_shift(folder, gauge, celsius, **changes):
    """The usual body with one of the `GAUGES`, and a model from `init`."""
    fields, unsent = GAUGES[gauge]
    robot = Robot(Pack(celsius=celsius, **fields | changes))
    return StreetShift(robot, datasheet_model(folder, robot.pack.chemistry), unsent=unsent)
