from dataclasses import replace

import numpy as np
import oracle
import pytest

from rig.deliveries import random_delivery
from rig.log_tables import DATASHEET, WAYWARD, initial_model
from rig.simulated_robot import Drive, SimulatedRobot
from shap_explainer import Explainer
from shap_explainer.codes import Verdict
from shap_explainer.errors import InputError

MISSION = {"load": 8, "speed": 1.5, "temperature": 20, "slope": 0}
FEATURES = "  turning: {min: -1, max: 1}\n  Terrain: {categories: [road, deep snow]}\n"
TERMS = "    turning: 50\n    terrain:\n      Deep Snow: {rolling: 0.1, turning: 30}\n"
FURTHER = {
    "  load:": f"{FEATURES}  load:",
    "- {load": "- {turning: 0.2, Terrain: road, load",
    "    heat:": f"{TERMS}    heat:",
}


def edited(folder, changes):
    path = initial_model(folder)
    text = path.read_text("utf-8")
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    path.write_text(text, encoding="utf-8")
    return Explainer.from_yaml(path)


def test_the_formula_gives_what_a_simulated_robot_with_those_constants_uses(tmp_path):
    explainer, robot = edited(tmp_path, {}), SimulatedRobot(cold_loss=0.01)
    rows = np.random.default_rng(0).uniform([0, 0.1, -10, -15], [15, 2, 30, 15], (50, 4))
    for load, speed, temperature, slope in rows.tolist():
        leg = Drive("", np.array([0, 100]), np.array([0, slope]), speed, load)
        samples = robot.drive([leg], temperature)
        result = explainer.explain(dict(zip(MISSION, (load, speed, temperature, slope))))
        assert result.predicted_minutes == pytest.approx(
            samples.time[-1] / 60 / (1 - samples.charge[-1])
        )


def test_a_descent_never_beats_standing_and_waits_are_priced_for_the_cold(tmp_path):
    explainer = edited(tmp_path, {})
    assert explainer.explain(MISSION | {"slope": -15}).predicted_minutes == 60 * 420 / 38
    assert explainer.spec.planning.idle_minutes == pytest.approx(0.7 * 60 * 420 / 38)
    hot = explainer.explain(MISSION | {"temperature": 40}).predicted_minutes
    assert hot == pytest.approx(0.95 * explainer.explain(MISSION).predicted_minutes)


def test_further_features_add_their_terms_and_are_explained_exactly(tmp_path):
    def minutes(turning, is_snow, load, speed, temperature, slope):
        angle = np.arctan(slope / 100)
        pull = (0.03 + 0.1 * is_snow) * np.cos(angle) + np.sin(angle)
        force = np.maximum((42 + load) * 9.81 * pull + 0.5 * speed**2, 0)
        watts = 38 + force * speed / 0.65 + (50 + 30 * is_snow) * abs(turning)
        return 60 * 420 * (1 - 0.01 * np.maximum(20 - temperature, 0)) / watts

    explainer, mission = edited(tmp_path, FURTHER), [-0.5, 1, 8, 1.5, 3, 4]
    rows = explainer.spec.background
    value = oracle.value_function(lambda x: minutes(*np.asarray(x).T), mission, rows)
    oracle.assert_explains(explainer, mission, value)


def test_a_margin_may_be_a_share_and_is_part_of_the_id(tmp_path):
    wide, narrow = edited(tmp_path, {}), edited(tmp_path, {"40%": "25 %"})
    result = narrow.explain(MISSION, 60)
    usable = 0.9 - result.cut_out
    assert result.safe_minutes == pytest.approx(0.75 * usable * result.predicted_minutes)
    assert result.high_minutes == pytest.approx(1.25 * result.predicted_minutes)
    assert wide.spec.model_id != narrow.spec.model_id


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"40%": "100%"}, "under 100%"),
        ({"efficiency: 0.65": "efficiency: 65"}, "efficiency is 65; give 0.05 to 1"),
        ({"rolling:": "roling:"}, "did you mean 'rolling'"),
        ({"mass: 42": ""}, "mass is missing"),
        ({"unit: kg": "unit: lb"}, "takes load in kg"),
        ({"load": "Load"}, "takes load in kg"),
        ({"load": "payload"}, "give 'payload' that name"),
        ({"slope": "Gradient"}, "takes slope in %"),
        ({"planning:": "planning:\n  slope: temperature"}, "takes it from slope"),
        ({"speed": "pace"}, "needs a feature called speed"),
        ({"temperature": "heat"}, "also a constant"),
        (FURTHER | {"turning: 30": "turning: -30"}, "turning on Terrain deep snow is -30"),
        (FURTHER | {"Deep Snow": "mud"}, "use one of: road, deep snow"),
    ],
)
def test_physics_that_cannot_be_right_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        edited(tmp_path, changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"battery-wh": 17500}, "if that is in mAh"),
        ({"battery-wh": 5000, "mass": 20}, "if that is in mAh"),
        ({"battery-wh": 0.42}, "Wh in a full, new battery"),
        ({"mass": 42000}, "the mass in kg"),
        ({"idle-watts": 0.038}, "W when standing"),
        ({"idle-watts": 38000}, "would last 0.0111 hours"),
        ({"max-load": 15000}, "give it in kg"),
        ({"max-speed": 200}, "give it in m/s"),
        ({"max-speed": "42 km/h"}, "'42 km/h' is not a number in 'm/s'"),
        ({"max-speed": "fast"}, "--max-speed: 'fast' is not a number"),
    ],
)
def test_init_refuses_numbers_in_the_wrong_unit(cli, tmp_path, changes, message):
    options = [f"--{name}={value}" for name, value in (DATASHEET | changes).items()]
    status, _, errors = cli("init", *options, "--output", tmp_path / "robot.yaml")
    assert status == 2 and message in errors and not [*tmp_path.iterdir()]


@pytest.mark.parametrize("speed", ["42", "42 m/s"])
def test_init_takes_a_car_and_numbers_with_their_units(cli, tmp_path, speed):
    car = "--battery-wh=18800Wh", "--mass=1300 kg", "--idle-watts=400 W", "--max-load=400kg"
    status, output, _ = cli("init", *car, "--max-speed", speed, "--output", tmp_path / "car.yaml")
    assert status == 0 and "With 400 kg at 42 m/s" in output


def test_init_takes_a_robot_with_no_load_and_overwrites_nothing(cli, tmp_path):
    options = [f"--{name}={value}" for name, value in (DATASHEET | {"max-load": 0}).items()]
    command = ["init", *options, "--output", tmp_path / "yes: no.yaml"]
    assert cli(*command)[0] == 0 and "pass --force" in cli(*command)[2]
    assert Explainer.from_yaml(command[-1]).explain(MISSION | {"load": 0}, 60).verdict == 1


def test_the_first_model_gives_a_go_and_strands_no_hungrier_robot(tmp_path):
    # That robot has no cut-out, so the margin alone must hold.
    explainer = Explainer(replace(edited(tmp_path, {}).spec, battery=None))
    random, verdicts = np.random.default_rng(0), []
    for _ in range(150):
        delivery, charge = random_delivery(random, (500, 4000), 0), random.uniform(0.2, 1)
        result = explainer.explain(delivery.mission, legs=delivery.legs, charge=charge)
        verdicts.append(result.verdict)
        if result.verdict is Verdict.ENOUGH:
            assert not WAYWARD.drive(delivery.route, delivery.temperature, charge, 5).is_stranded
    assert verdicts.count(Verdict.ENOUGH) > 75 and Verdict.UNKNOWN not in verdicts
