"""The drain counts a costly start for as much as this robot's use has been seen to last."""

import json
import shutil

import numpy as np
import pytest

from rig import alarms
from rig.courier import MILD, Courier
from rig.following import Rover
from rig.model_files import ROOT, explainer_for
from rig.simulated_robot import SimulatedRobot
from rig.trips import fitted_explainer
from shap_explainer import Explainer, Verdict
from shap_explainer.errors import InputError
from shap_explainer.rules.verdict import BatteryEstimate
from shap_explainer.spec.model import Habits
from shap_explainer.tracking.drain import Drain, evidence_for, habits_from
from shap_explainer.tracking.gauge import Gauge

PLANNED, TICK = 0.4, 0.0005
TICKS = round(PLANNED / TICK)


class Run:
    """A gauge and a drain alone, on a mission that is planned to take `PLANNED`."""

    def __init__(self, evidence=(), charge=0.9, step=0.01):
        self.charge, self.step = charge, step
        self.gauge, self.drain = Gauge(self.reading, self.reading), Drain([*evidence] or [[], []])

    @property
    def reading(self):
        return round(self.charge / self.step) * self.step

    def go(self, rates, is_driving=True):
        """Each rate is the use over the plan's, for one tick. Gives the drain."""
        for rate in rates:
            self.charge -= rate * TICK
            self.gauge.expect(TICK, is_driving)
            if self.gauge.see(self.reading, 5.0, False, not is_driving):
                self.gauge.jump_to(self.reading)
            if self.drain.mark(self.gauge):
                self.drain.estimate(self.gauge, PLANNED, not is_driving)
        return self.drain.value


def evidence_after(missions, scatter=0.0, lasting=0.0):
    random, evidence = np.random.default_rng(0), [[], []]
    for _ in range(missions):
        run = Run(evidence)
        run.go(random.normal(random.normal(1, lasting), scatter, 10).clip(0.5).repeat(TICKS // 10))
        evidence = run.drain.added_to(evidence, run.gauge, PLANNED)
    return evidence


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    return SimulatedRobot().write_model(tmp_path_factory.mktemp("model"), margin_minutes=20)


@pytest.mark.parametrize("missions", [0, 20])
def test_a_steady_robot_that_takes_more_is_believed_with_or_without_a_history(missions):
    assert Run(evidence_after(missions)).go([1.4] * 200) == pytest.approx(1.4, abs=0.04)


def test_a_costly_stretch_counts_where_use_lasts_and_hardly_where_it_scatters():
    assert Run(evidence_after(15, lasting=0.2)).go([1.3] * 160) > 1.25
    assert Run(evidence_after(15, scatter=0.3)).go([1.3] * 160) < 1.1


def test_a_robot_whose_use_scatters_still_shows_a_drain_that_goes_on():
    rates = np.random.default_rng(1).normal(1.7, 0.3, 6).repeat(80)
    assert Run(evidence_after(15, scatter=0.3)).go(rates) > 1.4


def safe_use(margin, drain):
    """The share of the plan's use that the verdict allows for."""
    rules = explainer_for("x0", [[1]], margin_minutes=100 * margin).info.rules
    return 100 / rules.safe_minutes(100.0, 1.0, BatteryEstimate().draining(drain))


@pytest.mark.parametrize("margin", [0.05, 0.2, 0.4, 0.7])
@pytest.mark.parametrize("rate", [1.1, 1.3, 1.6, 2.5])
def test_the_drain_and_the_margin_together_cover_a_steady_excess(margin, rate):
    assert safe_use(margin, Run().go([rate] * 240)) > rate


def test_what_a_wide_margin_is_there_for_is_not_counted_twice():
    assert safe_use(0.4, 1.25) == pytest.approx(1 / 0.6)
    assert safe_use(0.4, 2.0) == pytest.approx(2 / 0.8)


def test_a_wind_that_rises_on_the_way_is_not_averaged_with_the_calm_before():
    assert Run().go([1.0] * 400 + [1.6] * 200) > 1.3


@pytest.mark.parametrize("charge", [0.877, 0.9, 0.923])
def test_the_first_fall_of_a_coarse_gauge_is_no_drain(charge):
    run = Run(charge=charge, step=0.05)
    assert max(run.go([1.0]) for _ in range(TICKS)) < 1.1


def test_driving_before_the_mission_does_not_hide_its_drain():
    (before := Run()).go([1.3] * 22)
    run, fresh = Run(charge=before.charge), Run(charge=before.charge)
    run.gauge = before.gauge.for_next_mission(np.nan)
    assert run.go([1.3] * 40) == pytest.approx(fresh.go([1.3] * 40))


def test_neither_standing_nor_a_top_up_lowers_the_drain():
    run = Run()
    drain = run.go([1.4] * 210)
    assert run.go([0.7] * 400, is_driving=False) >= drain
    run.charge += 0.2
    assert run.go([0.0] * 5, is_driving=False) >= drain
    assert run.go([1.4] * 40) > 1.3
    assert run.go([1.0] * 300) < 1.2


@pytest.mark.parametrize("change", [{"speed": 0.5}, {"slope": 5.0}], ids=["slower", "steeper"])
def test_driving_that_is_harder_than_planned_is_warned_of(model_file, change):
    robot = Courier(Explainer.from_yaml(model_file), charge=0.3, tilt=0.0)
    assert robot.plan(MILD, [{"distance_m": 6000}]).verdict == Verdict.ENOUGH
    robot.go(1500, **change)
    robot.kill()
    assert robot.progress[-1].verdict != Verdict.ENOUGH


def test_an_imu_that_is_tilted_shows_no_drain(model_file):
    robot = Courier(Explainer.from_yaml(model_file), tilt=3.0)
    robot.plan(MILD, [{"distance_m": 6000}])
    robot.go(4000)
    robot.kill()
    assert max(each.drain for each in robot.progress) < 1.1


def test_a_robot_used_to_hills_that_no_plan_has_still_sees_a_weak_pack(model_file):
    def drain_after(hunger):
        robot.recharge()
        robot.hunger = hunger
        robot.plan(MILD, [{"distance_m": 9000}], f"m{len(robot.published)}")
        for slope in random.normal(0, 3, 6):
            robot.go(500, slope=slope)
        drain = robot.progress[-1].drain
        robot.end()
        return drain

    random, robot = np.random.default_rng(0), Courier(Explainer.from_yaml(model_file), tilt=0.0)
    usual = [drain_after(1.0) for _ in range(10)][5:]
    assert drain_after(1.4) > 1.3 > max(usual)
    robot.kill()


def test_what_missions_taught_outlives_a_restart(model_file, state_dir):
    def first_quarter(robot):
        robot.plan(MILD, [{"distance_m": 6000}], "judged")
        robot.hunger = 1.3
        robot.go(1000)
        robot.kill()
        return robot.progress[-1].drain

    explainer = Explainer.from_yaml(model_file)
    robot = Courier(explainer, state_dir=state_dir)
    for number in range(4):
        robot.plan(MILD, [{"distance_m": 6000}], f"m{number}")
        for robot.hunger in (1.35, 0.65) * 3:
            robot.go(1000)
        robot.wait(1.5)
        robot.recharge()
    robot.settle()
    robot.kill()
    again = Courier(explainer, state_dir=state_dir, stamp=robot.stamp + 20, x=robot.x)
    assert first_quarter(again) < first_quarter(Courier(explainer)) - 0.1


def test_a_mission_of_release_0_3_keeps_its_drain(state_dir):
    folder = ROOT / "test/data/format_3_release"
    shutil.copytree(folder / "state", state_dir, dirs_exist_ok=True)
    saved = json.loads((state_dir / "robot1/following.json").read_text().splitlines()[0])
    gauge = saved["data"]["schedule"]["running"]["gauge"]
    explainer = Explainer.from_yaml(folder / "model.yaml")
    robot = Rover(explainer, None, gauge["low"], state_dir=state_dir, name="robot1", stamp=1e5)
    robot.stand(5)
    robot.kill()
    assert robot.progress[-1].drain == pytest.approx(gauge["used"] / gauge["expected"])


def test_fit_finds_a_costly_start_so_that_a_new_node_does_not_take_it_to_last(tmp_path):
    steady = fitted_explainer(tmp_path)
    costly = fitted_explainer(tmp_path, change=lambda trip, random: trip.scattered(random, True))
    assert steady.spec.habits.scatter < 0.1 < 0.2 < costly.spec.habits.scatter
    assert steady.spec.habits.costly_start < 0.05 < 0.15 < costly.spec.habits.costly_start
    cases = [alarms.scattered(steady, np.random.default_rng([1, n]), True) for n in range(12)]
    unaware, aware = (np.mean([alarms.errors(m, c)[0, 0] for c in cases]) for m in (steady, costly))
    assert aware < unaware / 2


def test_a_model_files_habits_are_checked_and_leave_its_id(model_file, tmp_path):
    habits, path = Habits(0.3, 0.015, 0.06, 0.15), tmp_path / model_file.name
    path.write_text(json.dumps(json.loads(model_file.read_text()) | {"habits": habits._asdict()}))
    spec = Explainer.from_yaml(path).spec
    assert spec.model_id == Explainer.from_yaml(model_file).spec.model_id
    assert habits_from(evidence_for(spec.habits)) == pytest.approx(habits, rel=0.1)
    path.write_text(path.read_text().replace('"scatter": 0.3', '"scatter": 30'))
    with pytest.raises(InputError, match=r"habits\.scatter"):
        Explainer.from_yaml(path)
