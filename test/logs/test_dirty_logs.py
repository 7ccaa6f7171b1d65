"""Synthetic logs with the faults of real ones, against the simulator's truth."""

from collections import Counter
from datetime import datetime, timedelta

import numpy as np
import pytest

from rig.log_bags import request, write_log_bag
from rig.log_tables import (
    GAUGE_ONLY,
    deliveries,
    figures,
    initial_model,
    log_of,
    printed,
    write_log,
)
from rig.simulated_robot import Drive, SimulatedRobot
from shap_explainer.errors import InputError
from shap_explainer.explainer import load
from shap_explainer.files.model_file import read_model_file
from shap_explainer.logs.driving import driving_of
from shap_explainer.logs.faults import without_strays
from shap_explainer.logs.from_table import read_log_tables
from shap_explainer.logs.samples import Samples
from shap_explainer.logs.segments import segments_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
HILL = Drive("up", np.array([0, 1500.0]), np.array([0, 45.0]), 1.0, 5, 5)
TRUTH = SimulatedRobot().drive([HILL, HILL._replace(heights=np.full(2, 45.0))], charge=0.8)
METERED = (*GAUGE_ONLY, "current", "voltage")
WAIT = slice(1502, 1802)
WATT_HOURS = 420 * (0.8 - TRUTH.charge[-1])


def columns(*without):
    names = ("speed", "elevation", "current", "voltage", "load", "temperature")
    found = {name: getattr(TRUTH, name).copy() for name in names} | {"charge": TRUTH.gauge.copy()}
    return {name: values for name, values in found.items() if name not in without}


def totals(log, time=TRUTH.time):
    left_out = Counter()
    found = segments_of(Samples(time, without_strays(time, log, left_out)), (), 24, left_out)
    metres, slope = found.features["speed"] * found.seconds, found.features["slope"] / 100
    rise = metres * np.sin(np.arctan(slope))
    sums = map(np.nansum, (found.seconds, metres, rise, found.watt_hours, found.used))
    return dict(zip(("seconds", "metres", "rise", "wh", "used"), sums)), +left_out


def assert_true(found):
    truth = [TRUTH.time[-1], TRUTH.position[-1], 45, WATT_HOURS]
    assert [*found.values()][:4] == pytest.approx(truth, rel=0.01)
    assert found["used"] == pytest.approx(WATT_HOURS / 420, abs=0.01)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return initial_model(tmp_path_factory.mktemp("model"))


def driving(model, *logs):
    explainer = load(read_model_file(model))
    return driving_of(logs, explainer.spec, explainer.model.predict, {})


@pytest.mark.parametrize("flipped", ["", "current", "speed"])
def test_segments_add_up_to_the_truth_with_either_sign_and_keep_waits(flipped):
    found, left_out = totals({n: -v if n == flipped else v for n, v in columns().items()})
    assert_true(found)
    assert not left_out


@pytest.mark.parametrize("rows", [[0], [0, 1], [700], [700, 701, 702], [-2, -1]])
@pytest.mark.parametrize(
    "stray", [("speed", 655), ("current", 6553), ("charge", 0.5), ("elevation", -300)]
)
def test_stray_values_are_counted_and_change_nothing(stray, rows):
    log = columns()
    log[stray[0]][rows] = stray[1]
    found, left_out = totals(log)
    assert_true(found)
    assert [*left_out] == ["stray values"]


def test_a_stray_voltage_hides_no_use():
    log = columns()
    log["voltage"][100:400] = 0.1
    assert totals(log)[0]["wh"] == pytest.approx(WATT_HOURS, rel=0.01)


@pytest.mark.parametrize(("shift", "name"), [(5000, "gaps"), (-5000, "clock jumps")])
def test_a_jump_of_the_clock_is_left_out(shift, name):
    found, left_out = totals(columns(), TRUTH.time + shift * (TRUTH.time > 600))
    assert_true(found)
    assert left_out == {name: 1}


@pytest.mark.parametrize(
    ("name", "jump", "start", "counted"),
    [
        ("charge", 0.15, 1600, "swaps"),
        ("elevation", 12, 1600, "lifts and jumps in height"),
        ("elevation", 30, 2500, "lifts and jumps in height"),
    ],
)
def test_a_swap_or_a_lift_is_nothing_that_the_robot_did(name, jump, start, counted):
    log = columns()
    log[name][start:] += jump
    found, left_out = totals(log)
    assert_true(found)
    assert left_out == {counted: 1}


@pytest.mark.parametrize("jitter", [0, 0.03])
@pytest.mark.parametrize("sign", ["flag", "current", "gauge", "slow gauge"])
def test_charging_is_left_out(sign, jitter):
    log = columns() if sign == "current" else columns("current")
    log["speed"][WAIT][::5] = jitter
    if sign == "flag":
        log["charging"] = 1.0 * (TRUTH.speed == 0) * (abs(TRUTH.time - 1650) < 100)
    elif sign == "current":
        log["current"][WAIT] = np.linspace(10, 9, 300)
    else:
        charge = TRUTH.charge + np.interp(TRUTH.time, [1502, 1801], [0, 0.15])
        rows = np.arange(len(charge))
        log["charge"] = charge.round(2)[
            np.maximum(rows - (rows - 50) % 60, 0) if " " in sign else rows
        ]
    found, left_out = totals(log)
    assert left_out == {"spells of charging": 1}
    assert found["seconds"] == pytest.approx(TRUTH.time[-1] - 300, abs=60)
    assert found["used"] == pytest.approx((WATT_HOURS - 38 / 12) / 420, abs=0.011)


@pytest.mark.parametrize("level", [1, 0.8])
def test_days_on_a_dock_are_no_free_standing_and_make_no_strays_of_the_driving(level):
    count, log = 400_000, columns("elevation", "voltage", "load", "temperature")
    docked = {
        "speed": np.zeros(count),
        "current": np.random.default_rng(0).uniform(-0.02, -0.01, count),
        "charge": level - 0.01 * (np.arange(count) // 1000 % 2),
    }
    log["charge"] += level - 0.81
    log = {name: np.append(docked[name], log[name]) for name in log}
    found, left_out = totals(log, np.append(np.arange(-count, 0), TRUTH.time))
    assert left_out == {"spells of charging": 1}
    assert found["seconds"] == pytest.approx(TRUTH.time[-1], abs=2)
    assert found["wh"] == pytest.approx(-24 * TRUTH.current[1:].sum() / 3600, rel=0.01)


def test_a_day_with_no_trips_named_is_cut_at_its_stops():
    day = SimulatedRobot().drive([HILL._replace(heights=np.zeros(2))] * 8, step_seconds=5)
    log = Samples(day.time, {"speed": day.speed, "charge": day.gauge})
    assert segments_of(log, (), 24, Counter()).trip.max() + 1 == 8


def test_noise_in_the_elevation_makes_no_hills():
    log = columns()
    log["elevation"] += np.random.default_rng(0).normal(0, 0.3, len(TRUTH.time))
    found = segments_of(Samples(TRUTH.time, log), (), 24, Counter()).features
    assert np.abs(found["slope"][found["speed"] > 0][-140:]).mean() < 0.5


def test_a_gauge_that_rests_at_full_hides_no_use():
    found, _ = totals(columns("current") | {"charge": np.minimum(TRUTH.gauge + 0.25, 1)})
    start = np.interp(TRUTH.time[-1] - found["seconds"], TRUTH.time, TRUTH.charge)
    assert found["used"] == pytest.approx(start - TRUTH.charge[-1], abs=0.006)


def test_a_gauge_that_sags_under_load_never_flatters():
    log = columns("current")
    log["charge"] -= 0.03 * (TRUTH.speed > 0)
    assert totals(log)[0]["used"] >= WATT_HOURS / 420 - 0.01


@pytest.mark.parametrize(("value", "rows"), [(0, slice(100, 900)), (-1, slice(900, 2500))])
def test_a_stuck_meter_gives_way_to_the_gauge(model, value, rows):
    log = columns()
    log["current"][rows] = value
    found = driving(model, Samples(TRUTH.time, log))
    assert +found.left_out == {"spells of a stuck meter": 1}
    assert np.nanmin(found.watt_hours * 3600 / found.seconds) > 37


@pytest.mark.parametrize("trips", [None, TRUTH.time // 200])
def test_a_gauge_that_sticks_midway_or_over_short_trips_is_left_out(model, trips):
    log = columns("current")
    log["charge"][1000:] = log["charge"][1000]
    found = driving(model, Samples(TRUTH.time, log, trips))
    assert found.left_out["spells of a stuck gauge"] == 1
    assert found.seconds.sum() < 1050


def test_a_trip_with_the_other_sign_of_current_earns_nothing(model):
    log = columns()
    log["current"][1802:] *= -1
    found = driving(model, Samples(TRUTH.time, log, np.arange(len(TRUTH.time)) >= 1802))
    assert np.nanmin(found.watt_hours) > 0


def test_a_thermometers_error_code_is_no_cold(model):
    log = columns()
    log["temperature"][500:900] = -273
    found = driving(model, Samples(TRUTH.time, log))
    assert found.columns[load(read_model_file(model)).spec.names.index("temperature")].min() > -100


def test_kilometres_an_hour_without_their_unit_are_refused(model):
    with pytest.raises(InputError, match=r"speed \(km/h\)"):
        driving(model, Samples(TRUTH.time, columns() | {"speed": 3.6 * TRUTH.speed}))


def test_no_log_gives_a_crash_or_a_warning(model):
    random, explainer, read = np.random.default_rng(0), load(read_model_file(model)), 0
    for _ in range(400):
        count = random.choice([0, 1, 2, 3, 8, 60, 300])
        log = columns(*random.choice(["current", "charge", "voltage", "elevation"], 2))
        log = {n: v[::12][:count] for n, v in (log | {"time": TRUTH.time.copy()}).items()}
        for values in log.values():
            is_hit = random.random(count) < random.choice([0, 0, 0, 0.05, 0.5, 1])
            values[is_hit] = random.choice([np.nan, np.inf, -np.inf, 0, -1, 1e30])
        trips = random.integers(3, size=count).cumsum() // 50 if random.random() < 0.5 else None
        samples = Samples(log.pop("time"), log, trips)
        try:
            found = driving_of([samples], explainer.spec, explainer.model.predict, {})
        except InputError:
            continue
        read += 1
        assert np.isfinite(found.columns).all()
        assert (found.seconds > 0).all()
    assert read > 30


def table(tmp_path, heading="time", spelt=str, order=list):
    rows = [f"{n // 20},{spelt(2 * n)},{1 + n / 100},{90 - n // 9},3" for n in range(40)]
    path = tmp_path / "log.csv"
    path.write_text("\n".join([f"trip,{heading},speed,charge,Payload", *order(rows)]))
    return read_log_tables([path], [])[0]


def dated(form):
    return lambda seconds: f'"{datetime(2026, 1, 31, 23, 59, 30) + timedelta(0, seconds):{form}}"'


@pytest.mark.parametrize(
    "options",
    [
        {"heading": "time (ms)", "spelt": lambda s: 1000 * s},
        *({"spelt": lambda s, n=n: (1_790_000_003 + s) * 1000**n} for n in range(4)),
        {"spelt": dated("%Y-%m-%dT%H:%M:%S.%f+01")},
        {"spelt": dated("%m/%d/%Y %I:%M:%S %p")},
        {"spelt": dated("%d.%m.%Y %H:%M:%S")},
        {"spelt": dated("%a, %d %b %Y %H:%M:%S GMT")},
        {"order": reversed},
        {"order": lambda rows: [row for pair in zip(rows[:20], rows[20:]) for row in pair]},
        {"order": lambda rows: [row[bool(n % 20) :] for n, row in enumerate(rows)]},
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, options):
    found = table(tmp_path, **options)
    assert found.time.tolist() == [*range(0, 80, 2)]
    assert found.columns["charge"] == pytest.approx((90 - np.arange(40) // 9) / 100)
    assert np.diff(found.trips).nonzero()[0].tolist() == [19]
    assert "Payload" in found.notes[0]


@pytest.mark.parametrize("size", [1000, 1 / 86400])
def test_milliseconds_or_days_without_their_unit_are_refused(tmp_path, size):
    with pytest.raises(InputError, match=r"time \(ms\)"):
        table(tmp_path, spelt=lambda seconds: 46000 + size * seconds)


def test_a_copy_of_a_log_counts_once(model, tmp_path):
    random = np.random.default_rng(0)
    log = log_of(SimulatedRobot(), deliveries(2, random), random, 10)
    first, copy = (write_log(tmp_path / name, log) for name in ("a.csv", "b.csv"))
    assert figures("score", first, copy, first, "--config", model) == figures(
        "score", first, "--config", model
    )


def error_of(model, robot, route):
    """Against the true charge, since a gauge's rounding would hide a few per cent."""
    truth = robot.drive(route, charge=0.95, step_seconds=5)
    names = ("speed", "slope", "load", "temperature", "charge")
    found = driving(model, Samples(truth.time, {name: getattr(truth, name) for name in names}))
    predicted = found.costs(load(read_model_file(model)).model.predict).sum()
    return predicted / (0.95 - truth.charge[-1]) - 1


def test_a_current_beats_the_gauge_on_short_missions(model, tmp_path):
    robot, errors = SimulatedRobot(rolling=0.045), {GAUGE_ONLY: [], METERED: []}
    for seed in range(4):
        random = np.random.default_rng(seed)
        driven = deliveries(5, random, (100, 200))
        log = log_of(robot, [each._replace(temperature=20) for each in driven], random, 5)
        for headings, found in errors.items():
            path, fitted = write_log(tmp_path / "a.csv", log, headings), tmp_path / "fitted.yaml"
            printed("fit", path, "--config", model, "--output", fitted, "--force")
            found.append(error_of(fitted, robot, [leg for each in driven for leg in each.route]))
    assert np.abs(errors[METERED]).mean() < np.abs(errors[GAUGE_ONLY]).mean()


@pytest.mark.parametrize("suffix", [".mcap", ".db3", ".bag"])
def test_bags_give_a_model_near_the_truth(model, tmp_path, suffix):
    robot, bags = SimulatedRobot(idle_watts=45, rolling=0.045), []
    for n, (speed, kg) in enumerate([(0.7, 2), (1.8, 12), (1.0, 14), (1.5, 0), (1.2, 7)]):
        leg = Drive("out", np.array([0, 4000.0]), np.zeros(2), speed, kg, 10)
        samples = robot.drive([leg], 20, 0.953, 15, 20_000 * n)
        asked = [request(samples.time[0], load=kg, speed=speed, distance_m=4000)]
        path = tmp_path / f"{n}{suffix}"
        bags.append(write_log_bag(path, samples, extra=asked, current=suffix == ".db3"))
    printed("fit", *bags[:-1], "--config", model, "--output", fitted := tmp_path / "fitted.yaml")
    before, after = (figures("score", bags[-1], "--config", each) for each in (model, fitted))
    assert after["trip_error"] < before["trip_error"] / 2
    assert abs(error_of(fitted, robot, [leg])) < 0.05
