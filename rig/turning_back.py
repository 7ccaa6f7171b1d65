"""Deliveries of the street robot that turns back when it is told to, by the node or a peer."""

import copy
import random
from typing import NamedTuple

from rig.errands import DOCK, DeskSide, Drift, Errands
from rig.street_fleets import fresh
from rig.street_robot import Order, Town
from shap_explainer.answers.legs import legs_of
from shap_explainer.formats.definitions import PROGRESS
from shap_explainer.robot.link import Request

SPARE, RESERVE = 1.15, 0.1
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


def ordinary_delivery(draw):
    """One of the street robot's own orders."""
    order = Town().orders(1, draw.getrandbits(32))[0]
    return Delivery(order.door, order.load, order.wind, 60 * order.wait_minutes, None, order.seed)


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


PEERS = {
    "going on": Deaf,
    "a threshold of 20%": lambda robot: Threshold(robot, 0.2),
    "of 30%": lambda robot: Threshold(robot, 0.3),
    "PX4": ReturnTime,
}


class Trip(NamedTuple):
    is_stranded: bool
    is_turned_back: bool
    over_true: float  # the charge at the end, less the true cut-out and the reserve


class Courier:
    """A street robot with drifting odometry and the node's logic, and its twins under the peers."""

    def __init__(self, explainer, robot, seed, peers=()):
        self.draw, self.peers = random.Random(seed), peers
        self.floor = true_cut_out(robot) + RESERVE
        drift = Drift(self.draw.uniform(-0.03, 0.03), self.draw.uniform(-5e-5, 5e-5))
        self.robot, self.node = fresh(robot, robot.pack.celsius, self.floor), DeskSide(explainer)
        self.errands = Errands(self.robot, self.node, seed, drift, pace=20)

    @property
    def over_its_own(self):
        """The gauge's reading, less the node's own cut-out and the reserve."""
        return self.robot.pack.counted - self.node.messages[PROGRESS][-1].cut_out - RESERVE

    def too_long(self):
        """Trips that have 20 to 90% of the charge that they need. Ours comes first in each list.

        That is over the node's cut-out where it is above the true one, or no robot would set off.
        """
        while True:
            delivery = drawn_delivery(self.draw, metres=(1000, 4500))
            floor = max(self.floor, self._as_planned(delivery)[0])
            self._charge_to(floor + self.draw.uniform(0.2, 0.9) * self._use(delivery, 1.0))
            charge = self.robot.pack.charge
            is_too_long = charge - self._use(delivery, charge) < floor
            trips = self._trips(delivery)
            if is_too_long:
                yield trips

    def sound(self, drawn=ordinary_delivery):
        """Trips that have 15% to spare, both as they are planned and as they really go."""
        while True:
            delivery = drawn(self.draw)
            held_back, need = self._as_planned(delivery)
            use = self._use(delivery, min(held_back + SPARE * need, 1.0))
            if (target := held_back + SPARE * max(need, use)) < 1:
                self._charge_to(target)
                yield self._trips(delivery)

    def _as_planned(self, delivery):
        robot, responder = self.robot, self.node.rover.responder
        order = Order("", delivery.door, delivery.load, 0, 0, 0)
        legs = legs_of(responder.decider.explainer.info, robot.town.legs(order))
        request = Request((0, 0, "map"), "", ["speed"], [robot.cruise], charge=1.0, legs=legs)
        answer = responder.what_if(request)
        held_back = answer["cut_out"] + RESERVE
        return held_back, (1 - held_back) * answer["needed_minutes"] / answer["safe_minutes"]

    def _use(self, delivery, charge):
        twin, _ = by_a_peer(self.robot, charge, delivery)
        return 1.0 if twin.pack.is_cut_out else charge - twin.pack.charge

    def _charge_to(self, target):
        robot = self.robot
        if robot.pack.is_cut_out:  # it is carried to the dock
            robot.position = (*DOCK, robot.town.height(*DOCK))
        robot.charge_to(min(target, 1.0))
        robot.stand(2 * self.errands.pace)

    def _trips(self, delivery):
        twins = [by_a_peer(self.robot, self.robot.pack.charge, delivery, p) for p in self.peers]
        for kind in self.node.messages.values():
            del kind[:-1]
        return [
            Trip(robot.pack.is_cut_out, is_turned_back, robot.pack.charge - self.floor)
            for robot, is_turned_back in [(self.robot, deliver(self.errands, delivery)), *twins]
        ]
