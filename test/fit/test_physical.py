import json
from dataclasses import replace

import numpy as np
import pytest

from rig.log_tables import (
    DATASHEET,
    GAUGE_ONLY,
    WAYWARD,
    deliveries,
    figures,
    initial_model,
    log_of,
    write_log,
)
from rig.simulated_robot import SimulatedRobot
from shap_explainer import Explainer
from shap_explainer.shipped import EXAMPLE_MODEL

pytest.importorskip("scipy")
pytest.importorskip("rosbags")
WITH_A_METER = (*GAUGE_ONLY, "current", "voltage")


def fitted(folder, log, headings=GAUGE_ONLY, *options, config=None):
    path, output = write_log(folder / "log.csv", log, headings), folder / "fitted.yaml"
    config = config or initial_model(folder)
    found = figures("fit", path, "--config", config, "--output", output, "--force", *options)
    return found, Explainer.from_yaml(output)


def logged(robot, count, seed=0, **changes):
    random = np.random.default_rng(seed)
    driven = [each._replace(**changes) for each in deliveries(count, random)]
    return log_of(robot, driven, random, step_seconds=4)


def as_planned(explainer, robot, count=40):
    """For new deliveries: the true use over the planned one, and over the most that is safe."""
    ratios = []
    for delivery in deliveries(count, np.random.default_rng(99)):
        result = explainer.explain(delivery.mission, legs=delivery.legs)
        used = 1 - robot.drive(delivery.route, delivery.temperature, 1, 4).charge[-1]
        shares = result.needed_minutes / (
            result.predicted_minutes - np.r_[0, result.margin_minutes]
        )
        ratios.append(used / shares)
    return np.array(ratios).T


def test_it_finds_the_constants_of_a_robot_that_has_the_models_form(tmp_path):
    robot = SimulatedRobot(battery_wh=380, idle_watts=55, rolling=0.05, efficiency=0.5)
    found = fitted(tmp_path, logged(robot, 12), WITH_A_METER)[0]
    truth = {name: getattr(robot, name) for name in ("battery_wh", "idle_watts", "efficiency")}
    truth["rolling"] = robot.rolling
    assert found["constants"]["cold"] == pytest.approx(robot.cold_loss, abs=0.002)
    assert {name: found["constants"][name] for name in truth} == pytest.approx(truth, rel=0.08)
    assert set(found["settled"]) >= truth.keys() and found["trip_error"] < 0.03


@pytest.mark.parametrize("seed", range(4))
def test_ten_deliveries_on_a_coarse_gauge_plan_new_ones_well(tmp_path, seed):
    found, explainer = fitted(tmp_path, logged(WAYWARD, 10, seed))
    of_planned, of_safe = as_planned(explainer, WAYWARD)
    assert abs(of_planned - 1).mean() < 0.07 and (of_safe > 1).mean() <= 0.07
    assert found["margin_share"] < 0.25


def test_a_datasheet_that_is_far_off_does_not_hold_the_fit_back(tmp_path):
    config = initial_model(tmp_path, DATASHEET | {"idle-watts": 4, "mass": 25})
    assert fitted(tmp_path, logged(WAYWARD, 10), config=config)[0]["trip_error"] < 0.06


@pytest.mark.parametrize("volts", [12, 24, 48, 72, 96])
@pytest.mark.parametrize("has_gauge", [False, True])
def test_a_current_with_no_voltage_does_not_flatter_the_robot(tmp_path, volts, has_gauge):
    log = logged(WAYWARD, 10)
    log["current"] *= log["voltage"] / volts
    headings = [each for each in GAUGE_ONLY if has_gauge or each != "charge (%)"]
    found, explainer = fitted(tmp_path, log, [*headings, "current"])
    assert as_planned(explainer, WAYWARD, 10)[1].max() <= 1
    assert found["margin_share"] < 0.15 or not has_gauge


@pytest.mark.parametrize("unlogged", ["load", "temperature", "elevation"])
def test_what_was_not_logged_does_not_flatter_the_robot(tmp_path, unlogged):
    headings = [heading for heading in GAUGE_ONLY if heading != unlogged]
    found, explainer = fitted(tmp_path, logged(WAYWARD, 15), headings)
    of_planned, of_safe = as_planned(explainer, WAYWARD)
    assert of_planned.mean() < 1.01 and (of_safe > 1).mean() <= 0.07
    assert "careful value" in found["notes"][-1]


def test_an_assumed_value_takes_the_place_of_the_careful_one(tmp_path):
    log, headings = logged(WAYWARD, 8, temperature=0.0), GAUGE_ONLY[:-1]
    assumed = fitted(tmp_path, log, headings, "--assume", "temperature=0")[0]
    assert assumed == fitted(tmp_path, log)[0]


def test_mild_flat_logs_leave_cold_and_climbing_as_they_were_and_the_margin_wide(tmp_path):
    random = np.random.default_rng(0)
    flat = [
        each._replace(
            temperature=22.0, route=[leg._replace(heights=0 * leg.heights) for leg in each.route]
        )
        for each in deliveries(20, random)
    ]
    found, explainer = fitted(tmp_path, log_of(WAYWARD, flat, random, 4))
    assert not {"cold", "heat", "efficiency"} & set(found["settled"])
    assert found["constants"]["cold"] == 0.01
    assert explainer.spec.features == Explainer.from_yaml(tmp_path / "robot.yaml").spec.features
    assert (as_planned(explainer, WAYWARD)[1] > 1).mean() <= 0.07


@pytest.mark.parametrize("count", [1, 2, 4])
def test_a_few_trips_do_not_narrow_the_margin(tmp_path, count):
    assert fitted(tmp_path, logged(WAYWARD, count))[0]["margin_share"] >= 0.4


def test_a_category_gets_its_own_terms_and_one_that_was_never_driven_is_the_hardest(tmp_path):
    road, grass = logged(WAYWARD, 6), logged(replace(WAYWARD, rolling=0.12), 6, seed=1)
    grass["trip"] += 6
    log = {name: np.append(road[name], grass[name]) for name in road}
    log["terrain"] = 1.0 * (log["trip"] >= 6)
    config = initial_model(tmp_path)
    text = config.read_text("utf-8").replace("- {load", "- {terrain: road, load")
    words = "features:\n  terrain: {categories: [road, grass, 'no']}\n#"
    config.write_text(text.replace("features:", words), encoding="utf-8")
    found, explainer = fitted(tmp_path, log, (*GAUGE_ONLY, "terrain"), config=config)
    mission = {"load": 5, "speed": 1.2, "temperature": 15, "slope": 0}
    on_road, on_grass, elsewhere = (
        explainer.explain(mission | {"terrain": word}).predicted_minutes
        for word in ("road", "grass", "no")
    )
    assert found["trip_error"] < 0.06 and on_road > 1.4 * on_grass and elsewhere <= on_grass


def test_fitting_again_keeps_the_planning_and_the_region(tmp_path):
    config = initial_model(tmp_path)
    text = config.read_text("utf-8").replace("reserve: 10%", "idle_minutes: 99\n  reserve: 15%")
    config.write_text(text + "region:\n- {weights: {load: 1, slope: 1}, max: 20}\n", "utf-8")
    earlier, later = (
        Explainer.from_yaml(config),
        fitted(tmp_path, logged(WAYWARD, 5), config=config)[1],
    )
    assert (later.spec.planning, later.spec.region) == (earlier.spec.planning, earlier.spec.region)


def test_the_margin_as_a_share_passes_an_audit(desk, tmp_path, tmp_path_factory, cli):
    robot = desk(Explainer.from_yaml(initial_model(tmp_path_factory.mktemp("model"))))
    robot.drive(0.9)
    robot.responder.close()
    assert cli("audit", tmp_path)[0] == 0


def test_score_judges_another_kind_of_model_by_its_own_costs(tmp_path, cli):
    robot, log = SimulatedRobot(), logged(SimulatedRobot(), 6, temperature=-10.0)
    command = ["score", tmp_path / "log.csv", "--config", robot.write_model(tmp_path)]
    write_log(command[1], log)
    assert figures(*command)["trip_error"] < 0.03
    write_log(command[1], log, [heading for heading in WITH_A_METER if heading != "charge (%)"])
    assert "--assume battery_wh" in cli(*command)[2]
    assert figures(*command, "--assume", f"battery_wh={0.76 * 420}")["trip_error"] < 0.01


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--config", EXAMPLE_MODEL], "model.physics"),
        (["--assume", "laod=3"], "did you mean 'load'"),
        (["--assume", "load=300"], "give a value in 0 to 15 kg"),
        (["--features", "wind"], "has no column 'wind'"),
        (["--plot", "log.csv"], "ends in .png"),
    ],
)
def test_bad_options_get_a_message_and_write_nothing(cli, tmp_path, options, message):
    path, output = write_log(tmp_path / "log.csv", logged(WAYWARD, 1)), tmp_path / "fitted.yaml"
    config = initial_model(tmp_path)
    status, _, errors = cli("fit", path, "--config", config, "--output", output, *options)
    assert status == 2 and message in errors and not output.exists()


def test_milliseconds_taken_for_seconds_are_refused(cli, tmp_path):
    log = logged(WAYWARD, 3)
    path = write_log(tmp_path / "log.csv", log | {"time": 1000 * log["time"]})
    output = ["--output", tmp_path / "fitted.yaml"]
    status, _, errors = cli("fit", path, "--config", initial_model(tmp_path), *output)
    assert status == 2 and "time (ms)" in errors


def test_real_logs_are_fitted_within_the_stated_error(cli, shared, tmp_path):
    def fit(name, datasheet, *options):
        config = initial_model(tmp_path, dict(zip(DATASHEET, datasheet)))
        output = ["--output", tmp_path / f"{name}.yaml", "--json"]
        return json.loads(
            cli("fit", shared / f"data/{name}_log.csv", "--config", config, *output, *options)[1]
        )

    husky = fit("husky", (480, 70, 20, 20, 1), "--features", "turning", "terrain")
    assert husky["trips"] == 71 and husky["trip_error"] <= 0.21
    scooter = fit("scooter", (446, 19, 5, 100, 7))
    assert scooter["trip_error"] < 0.66 and scooter["margin_share"] > 0.5


@pytest.mark.parametrize("headings", [GAUGE_ONLY, WITH_A_METER], ids=["gauge", "meter"])
@pytest.mark.parametrize("seed", range(10))
def test_a_constant_that_is_called_settled_is_near_the_truth(tmp_path, seed, headings):
    random = np.random.default_rng([30, seed])
    size = random.choice([0.5, 1, 3, 8])
    truth = {"battery_wh": 420 * size, "idle_watts": random.uniform(15, 60) * size**0.5}
    truth |= {"rolling": random.uniform(0.015, 0.06), "efficiency": random.uniform(0.45, 0.8)}
    robot = SimulatedRobot(**truth, mass=42 * size, cold_loss=random.uniform(0, 0.015))
    stated = {"battery-wh": robot.battery_wh, "mass": robot.mass}
    stated["idle-watts"] = robot.idle_watts * random.uniform(0.6, 1.4)
    config = initial_model(tmp_path, DATASHEET | stated)
    found = fitted(tmp_path, logged(robot, 10, seed), headings, config=config)[0]
    # For these, near is what changes the use by a tenth, at 20 degrees of cold.
    none = {"moving_watts": 0.1 * robot.idle_watts + 3 * size, "cold_rolling": 0.01}
    none["cold_watts"] = none["moving_watts"] / 20
    expected = {name: pytest.approx(value, rel=0.25) for name, value in truth.items()}
    expected |= {name: pytest.approx(0, abs=most) for name, most in none.items()}
    expected |= {"cold": pytest.approx(robot.cold_loss, abs=0.004)}
    expected |= {"heat": pytest.approx(0, abs=0.004), "drag": pytest.approx(0.5, abs=0.5)}
    assert found["settled"] or headings == GAUGE_ONLY
    assert {name: found["constants"][name] for name in found["settled"]} == {
        name: expected[name] for name in found["settled"]
    }


@pytest.mark.parametrize("minutes", [12, 25, 40])
def test_a_dock_that_holds_the_charge_is_no_frugal_robot(tmp_path, minutes):
    log = logged(SimulatedRobot(), 10)
    stay = 4.0 * np.arange(1, 15 * minutes)
    parts = []
    for trip in np.unique(log["trip"]):
        own = {name: column[log["trip"] == trip] for name, column in log.items()}
        docked = {name: np.full(len(stay), column[-1]) for name, column in own.items()}
        parts += [own, docked | {"time": own["time"][-1] + stay, "speed": 0 * stay}]
    log = {name: np.concatenate([part[name] for part in parts]) for name in log}
    assert fitted(tmp_path, log)[0]["constants"]["idle_watts"] == pytest.approx(38, rel=0.15)
