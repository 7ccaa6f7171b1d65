"""Deliveries of the street robot that turns back when it is told to, by the node or a peer."""

import copy
import random
from typing import NamedTuple

from rig.errands import DOCK, Errands
from rig.street_fleets import fresh
from rig.street_robot import Order
from shap_explainer.answers.legs import legs_of
from shap_explainer.robot.link import Request

SPARE = 1.15
_DETOUR_M = 250


class Delivery(NamedTuple):
    door: tuple[float, float]
    load: float
    wind: float
    wait_seconds: float
    detour: tuple | None
    seed: int


def drawn_delivery(draw, metres=(600, 2200)):
    """One in three has a detour, and one in four a wait of up to 45 minutes."""
    length, share = draw.uniform(*metres), draw.random()
    door = tuple(round(length * part) * draw.choice((-1, 1)) for part in (share, 1 - share))
    at = draw.uniform(0.2, 0.7)
    by = tuple(round(at * each + draw.uniform(-_DETOUR_M, _DETOUR_M)) for each in door)
    minutes = draw.uniform(15, 45) if draw.random() < 1 / 4 else draw.uniform(1, 6)
    detour = (at, by) if draw.random() < 1 / 3 else None
    load, wind = draw.uniform(1, 10), draw.uniform(-8, 8)
    return Delivery(door, load, wind, 60 * minutes, detour, draw.getrandbits(32))


def deliver(errands, delivery):
    """It sets off whatever the verdict. Gives whether it was turned back."""
    robot, pace = errands.robot, errands.pace
    robot.load, robot.wind, errands.draw = (
        delivery.load,
        delivery.wind,
        random.Random(delivery.seed),
    )

    def is_told(_):
        return not errands.node.at_home

    is_done = errands.go(delivery.door, is_told, delivery.detour)
    is_done = is_done and errands.wait(delivery.wait_seconds, is_told)
    robot.load *= not is_done
    if not robot.pack.is_cut_out:
        errands.pace = 3 * pace  # to save time, since it goes home whatever it is told now
        errands.go(DOCK)
        errands.pace = pace
    return not is_done


class Deaf:
    """In place of the node. It never says to turn back."""

    at_home = True

    def __init__(self, robot):
        self.robot = robot

    def sense(self, *_):
        pass

    pose = status = plan = look = sense


class Threshold(Deaf):
    def __init__(self, robot, share):
        self.robot, self.share = robot, share

    @property
    def at_home(self):
        return self.robot.pack.percentage > self.share


class ReturnTime(Deaf):
    """PX4's rule with its default factor and margin, given the true capacity and way home."""

    FACTOR, MARGIN_SECONDS, FILTER_SECONDS = 1.1, 100, 50
    amps = 0.0

    def sense(self, *_):
        self.amps += (self.robot.pack.amps - self.amps) / self.FILTER_SECONDS

    @property
    def at_home(self):
        robot, (x, y, _) = self.robot, self.robot.position
        seconds = self.FACTOR * (abs(x) + abs(y)) / robot.cruise + self.MARGIN_SECONDS
        return robot.pack.percentage * robot.pack.amp_hours * 3600 > seconds * self.amps


def by_a_peer(robot, charge, delivery, peer=Deaf):
    """The robot's twin after the delivery, and whether it was turned back."""
    twin = fresh(robot, robot.pack.celsius, charge)
    return twin, deliver(Errands(twin, peer(twin), pace=60), delivery)


def true_cut_out(robot):
    """The charge at which it would stop, if it went on driving about from the dock."""
    twin, draw = copy.copy(robot), random.Random(0)
    twin.pack, twin.each_second = copy.copy(robot.pack), None
    path = twin.town.path(DOCK, (300, 300))
    while twin.drive(path, draw):
        path = path[::-1]
    return twin.pack.charge


def charge_with_spare(errands, delivery, use):
    """The reading at which both the answer to a planner and the real trip have 15% to spare."""
    robot, responder = errands.robot, errands.node.rover.responder
    model = responder.decider.explainer.info
    order = Order("", delivery.door, delivery.load, 0, 0, 0)
    legs = legs_of(model, robot.town.legs(order))
    answer = responder.what_if(
        Request((0, 0, "map"), "", ["speed"], [robot.cruise], charge=1.0, legs=legs)
    )
    held_back = answer["cut_out"] + model.rules.reserve
    need = (1 - held_back) * answer["needed_minutes"] / answer["safe_minutes"]
    return held_back + SPARE * max(need, use)
