"""Whatever a fleet does, the node goes on following, and all that it records passes the audit."""

import math
import os

import numpy as np
import pytest

from rig.deliveries import random_delivery
from rig.following import Rover
from rig.simulated_robot import SimulatedRobot
from shap_explainer import Explainer, Verdict
from shap_explainer.audit.auditor import audit

SEEDS = range(int(os.getenv("EXAMPLES") or 1200) // 100)
ODD = [0.0, 1e-300, 1e-9, 1e9, 1e90]


class Fleet:
    """Each of its public methods is one thing that may happen next."""

    def __init__(self, seed, models, folder):
        self.random, self.models, self.folder = np.random.default_rng(seed), models, folder
        self.robots = []
        self._start(self._pick(models), charge=0.6)

    def ask(self):
        if not self.robot.charge > 0.1:
            self.change_battery()
        delivery = random_delivery(self.random, (20, 300))
        legs, need = delivery.legs, {}
        mission = delivery.mission | {"load": 1.0, "speed": self._pick([1, 1, 9]), "slope": 0.0}
        if self.random.random() < 0.3:
            field = self._pick(["distance_m", "required_minutes", "wait_minutes"])
            legs.insert(self._pick([0, 1, len(legs)]), {field: self._pick([*ODD, 1, 1, 50])})
        elif self.random.random() < 0.4:
            amounts = self._pick([(3, 0), (0, 200), (1, 100), (1e-200, 0), (1e200, 1e300)])
            legs, need = (), dict(zip(("required_minutes", "distance_m"), amounts))
        self.robot.plan(mission, legs, self._pick(["a", "a", "b", ""]), **need)

    def drive(self):
        speed, slope = self._pick([1, 1, 2, -1, 0.03, 5]), self._pick([0, 5, -30, 200])
        fall, is_heard = self._pick([0, 1e-4, 1e-3, 1e-2]), self.random.random() < 0.9
        for _ in range(self._pick([2, 30, 100])):
            charge = max(self.robot.charge - fall, 0.0) if self.robot.charge > 0 else 0.0
            self.robot.step(3.0, speed, charge, slope, is_heard)

    def stand(self):
        seconds = self._pick([1, 4, 15])
        for _ in range(self._pick([5, 30])):
            self.robot.step(seconds, 0.0)

    def glitch(self):
        robot = self.robot
        robot.stamp = self._pick([robot.stamp, robot.stamp, 0.0, 2e9])
        robot.step(
            1.0, self._pick([math.nan, math.inf, 1e300, 1.0]), slope=self._pick([0, math.nan])
        )
        robot.x = self._pick([0.0, 50.0, math.nan])

    def change_battery(self):
        self.robot.charge = self._pick([1.0, 0.9, 0.5, 0.03, 0.0, 7.0, math.nan])
        fields = {
            "serial_number": self._pick(["", "A", "B"]),
            "power_supply_status": self._pick([1, 2]),
        }
        self.robot.battery_fields = self._pick([{}, fields])

    def report(self):
        self.robot.tell(self._pick(["a", "b", ""]), self._pick([5, -1]), self._pick([0.02, 0.3]))

    def operate(self):
        robot, what = self.robot, self._pick(["reset", "model", "restart", "kill"])
        if what == "reset":
            robot.responder.reset_wear()
        elif what == "model":
            robot.explainer = self._pick(self.models)
            robot.responder.use(robot.decider(robot.explainer))
        else:
            robot.settle()
            robot.kill() if what == "kill" else robot.responder.close()
            self._start(self._pick(self.models), charge=robot.charge, stamp=robot.stamp, x=robot.x)

    def _start(self, model, **options):
        folders = {"folder": self.folder / "bags", "state_dir": self.folder / "state"}
        tilt = self._pick([None, 1.0])
        self.robot = Rover(model, look_seconds=30, tilt=tilt, **folders, **options)
        self.robots.append(self.robot)

    def _pick(self, choices):
        return choices[self.random.integers(len(choices))]


@pytest.fixture(scope="module")
def models(tmp_path_factory, example):
    kinds = [{}, {"idle_minutes": None, "reserve": 0.1}, {"speed": None, "slope": None}]
    files = [SimulatedRobot().write_model(tmp_path_factory.mktemp("m"), **each) for each in kinds]
    return [example, *map(Explainer.from_yaml, files)]


@pytest.mark.parametrize("seed", SEEDS)
def test_any_order_of_events_is_followed_and_passes_the_audit(models, tmp_path, seed):
    fleet = Fleet(seed, models, tmp_path)
    events = [fleet.ask] * 3 + [fleet.drive] * 5 + [fleet.stand] * 2
    events += [fleet.glitch, fleet.change_battery, fleet.report, fleet.operate]
    fleet.robot.plan({"load": 1, "speed": 1, "slope": 0, "temperature": 9}, required_minutes=5)
    for _ in range(60):
        fleet._pick(events)()
    fleet.robot.responder.close()

    for robot in fleet.robots:
        assert all(0 <= spare <= 1 for spare in robot.batteries_at_end)
        for progress in robot.progress:
            is_sure = not len(progress.causes) and progress.charge_at_end >= 0
            assert is_sure if progress.verdict == Verdict.ENOUGH else not progress.spare_charge
        for debrief in robot.debriefs:
            total = debrief.planned_use + debrief.shares.sum()
            size = 1e-9 * (1 + abs(debrief.planned_use))
            assert math.isnan(total) or abs(total - debrief.actual_use) <= size
    assert any(robot.progress for robot in fleet.robots)
    findings = audit([tmp_path / "bags"])
    assert findings.passed, findings.problems
