"""A robot that uses just what its model gives, times a hunger that a test sets."""

import math
from itertools import groupby

from rig.following import Rover
from rig.simulated_robot import gauge
from shap_explainer import Verdict

MILD = {"speed": 1.0, "temperature": 20.0, "slope": 0.0, "load": 0.0}
DELIVERY = [{"distance_m": 3000, "load": 15, "wait_minutes": 5}, {"distance_m": 3000}]
USE = 0.2527  # of the delivery


class Courier(Rover):
    """It uses `hunger` times what the model gives, and its gauge shows whole per cents."""

    def __init__(self, explainer, folder=None, charge=0.9, **options):
        self.true_charge, self.hunger, self.show = charge, 1.0, gauge
        super().__init__(explainer, folder, charge, look_seconds=30.0, **options)

    def go(self, metres, is_heard=True, **changes):
        given = MILD | changes
        minutes = self.explainer.explain(given).predicted_minutes
        for _ in range(round(abs(metres) / given["speed"] / 2)):
            speed = math.copysign(given["speed"], metres)
            self.step(2.0, speed, self._after(minutes), given["slope"], is_heard)
            if self.true_charge <= 0:
                break
        self.look()

    def wait(self, minutes):
        for _ in range(round(30 * minutes)):
            self.step(2.0, 0.0, self._after(self.explainer.spec.planning.idle_minutes or 500))
        self.look()

    def deliver(self, mission_id="job"):
        answer = self.plan(MILD, DELIVERY, mission_id)
        self.go(3000, load=15)
        self.wait(5)
        self.go(3000)
        self.wait(1.5)
        return answer

    def recharge(self, charge=0.9):
        self.true_charge = charge
        self.wait(1)

    @property
    def verdicts(self):
        return [Verdict(verdict) for verdict, _ in groupby(p.verdict for p in self.progress)]

    @property
    def health(self):
        return self.responder.what_if(self.request())["health"]

    def _after(self, minutes):
        self.true_charge -= self.hunger / 30 / minutes
        return float(self.show(self.true_charge))


def restarted(courier, robot, state_dir, is_killed=True, **options):
    robot.settle()
    robot.kill() if is_killed else robot.responder.close()
    options = {"charge": robot.charge, "stamp": robot.stamp + 20, "x": robot.x} | options
    return courier(state_dir=state_dir, **options)
