"""A log gives the same samples under any logger's headings, and in any number of files."""

from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

from rig.log_tables import WAYWARD, deliveries, figures, initial_model, log_of, write_log
from shap_explainer.errors import InputError
from shap_explainer.files.header import Column
from shap_explainer.logs.from_table import feature_in, read_log_tables
from shap_explainer.spec.features import Feature

FEATURES = [Feature("load", "kg"), Feature("temperature", "°C")]
TIME = np.arange(0, 120, 2.0)
TRUE = {
    "speed": 1 + TIME / 100,
    "charge": 0.9 - TIME // 20 / 100,
    "current": 3 + TIME / 50,
    "voltage": 25 - TIME / 200,
    "elevation": 50 + TIME / 10,
    "temperature": 4 + TIME // 60,
}
SPEED, CHARGE, CURRENT, VOLTAGE, ELEVATION, AIR = TRUE.values()
OTHER, EPOCH = 30 + TIME, 1_790_000_000
LOGGERS = {
    "a car's": {
        "Time [s]": TIME,
        "Velocity [km/h]": 3.6 * SPEED,
        "Elevation [m]": ELEVATION,
        "Battery Voltage [V]": VOLTAGE,
        "Battery Current [A]": CURRENT,
        "Battery Temperature [°C]": OTHER,
        "SoC [%]": 100 * CHARGE,
        "displayed SoC [%]": OTHER,
        "Ambient Temperature [°C]": AIR,
        "Ambient Temperature Sensor [°C]": OTHER,
    },
    "a person's": {"time_ms": 1000 * TIME, "gps_speed_km_h": 3.6 * SPEED, "soc": CHARGE}
    | {"Ibat (mA)": 1000 * CURRENT, "vbat": VOLTAGE, "gps_alt": ELEVATION, "air_temp_c": AIR},
    "PlotJuggler's": {
        "__time": EPOCH + TIME,
        "/battery_state/charge": OTHER,
        "/battery_state/current": CURRENT,
        "/battery_state/percentage": CHARGE,
        "/battery_state/temperature": OTHER,
        "/battery_state/voltage": VOLTAGE,
        "/cmd_vel/twist/linear/x": OTHER,
        "/imu/temp/temperature": OTHER,
        "/odom/header/stamp": OTHER,
        "/odom/twist/twist/linear/x": 0.8 * SPEED,
        "/odom/twist/twist/linear/y": 0.6 * SPEED,
        "/shap_explainer/battery_at_end/percentage": OTHER,
        "/temperature/temperature": AIR,
    },
    "VESC Tool's": {
        "ms_today": 36e6 + 1000 * TIME,
        "input_voltage": VOLTAGE,
        **dict.fromkeys(["temp_mos_max", "current_motor", "current_in", "ms_today_setup"], OTHER),
        "battery_level": CHARGE,
        "current_in_setup": CURRENT,
        "speed_meters_per_sec": SPEED,
        "gnss_alt": ELEVATION,
        "gnss_gVel": OTHER,
    },
    "VESC Tool's newer": {
        "kmh_vesc:Speed VESC:km/h:2:0:0": 3.6 * SPEED,
        "t_day:Time:s:0:0:1": 36e3 + TIME,
        "setup_curr_motor:Current Motors:A:2:0:0": OTHER,
        "setup_curr_battery:Current Battery:A:2:0:0": CURRENT,
        "v_in:Input Voltage:V:2:0:0": VOLTAGE,
        "soc:Battery Level:%:1:0:0": 100 * CHARGE,
        "gnss_alt:Altitude:m:2:0:0": ELEVATION,
    },
}


@pytest.fixture
def write(tmp_path):
    def write(name, columns, separator=","):
        rows = [columns, *zip(*columns.values())]
        lines = (separator.join(map(str, row)) + separator * (separator == ";") for row in rows)
        (tmp_path / name).write_text("\n".join(lines), "utf-8")
        return tmp_path / name

    return write


def read(*paths, named=()):
    known = ["time", "load", *TRUE]
    return read_log_tables(paths, FEATURES, [Column.of(word, known) for word in named])


def assert_true(log, without=()):
    assert log.time == pytest.approx(TIME)
    assert log.columns.keys() == TRUE.keys() - {*without}
    for name, values in log.columns.items():
        assert values == pytest.approx(TRUE[name]), name


@pytest.mark.parametrize("logger", LOGGERS)
def test_a_loggers_headings_are_read(write, logger):
    (log,) = read(write("log.csv", LOGGERS[logger], ";" if "VESC" in logger else ","))
    assert_true(log, {"V": ["temperature"], "P": ["elevation"]}.get(logger[0], ()))
    assert "current from" in log.notes[-1]


def test_plotjugglers_row_for_each_message_becomes_one_for_each_speed(write):
    sparse = {"__time": (EPOCH + TIME[:, None] + [-0.0002, -0.0001, 0]).ravel()}
    for heading, values in [*LOGGERS["PlotJuggler's"].items()][1:]:
        turn = 2 if "odom" in heading else "batt" in heading
        sparse[heading] = [value if n == turn else "" for value in values for n in range(3)]
    assert_true(*read(write("log.csv", sparse)), ["elevation"])


def test_amp_hours_are_no_charge_and_the_status_shows_charging(write):
    columns = LOGGERS["PlotJuggler's"] | {"/battery_state/power_supply_status": 1 + (TIME > 9)}
    del columns["/battery_state/percentage"]
    (log,) = read(write("log.csv", columns))
    assert "charge" not in log.columns and ((log.columns["charging"] == 1) == (TIME < 9)).all()


def test_charging_may_be_said_in_words(write):
    words = np.where(TIME < 9, "True", "False")
    (log,) = read(write("log.csv", {"time": TIME} | TRUE | {"Charging": words}))
    assert (log.columns["charging"] == (TIME < 9)).all()


def test_every_unread_column_that_may_bear_on_the_battery_is_named(write):
    many = {f"flag {n} of many": OTHER for n in range(50)} | {"Heater [kW]": OTHER}
    (log,) = read(write("log.csv", {"time": TIME} | TRUE | many))
    assert "'Heater [kW]'" in log.notes[0] and "and 40 more" in log.notes[0]


def test_the_option_names_any_column_with_its_unit_and_wins(write):
    odd = {"t": 1000 * TIME, "v [km/h]": 3.6 * SPEED, "speed": OTHER, "I_mA": 1000 * CURRENT}
    path = write("log.csv", odd | {"Luft": AIR, "Payload (lb)": OTHER})
    named = "time (ms)=t", "speed=v", "current=I_mA", "temperature=luft", "load="
    assert_true(*read(path, named=named), ["charge", "voltage", "elevation"])


def test_the_option_settles_two_like_headings_also_for_a_new_feature(write):
    twice = {"Velocity": SPEED, "velocity (km/h)": OTHER, "Grund": ["tar", "mud"] * 30}
    path = write("log.csv", {"time": TIME, "charge": CHARGE} | twice)
    columns = [Column("speed", "", "Velocity"), Column("ground", "", "Grund")]
    ground = feature_in([path], "ground", columns)
    (log,) = read_log_tables([path], [ground], columns)
    assert log.columns["speed"] == pytest.approx(SPEED)
    assert [*map(ground.word, log.columns["ground"])] == twice["Grund"]


@pytest.mark.parametrize(
    ("headings", "named", "message"),
    [
        ("time,v,soc", [], "--column speed=HEADING with one of 'v'"),
        ("t,speed,soc", [], "--column time=HEADING"),
        ("time,speed,I", [], "--column power=HEADING"),
        ("a,b,c", [], "--column NAME=HEADING"),
        ("time,speed,Gauge", ["charge=gauje"], "no table has a column 'gauje'; did you mean"),
        ("time,speed,soc", ["sped=v"], "did you mean 'speed'"),
        ("time,speed,soc", ["speed"], "write NAME=HEADING"),
        ("time,speed,soc,Outside temp [°F]", [], "'°F', where '°C' is needed"),
        ("time,/a/odom/twist/twist/linear/x,/b/odom/twist/twist/linear/x", [], "two columns"),
    ],
)
def test_a_column_that_is_missing_or_in_doubt_gets_the_fix(write, headings, named, message):
    with pytest.raises(InputError) as refusal:
        read(write("log.csv", dict.fromkeys(headings.split(","), TIME)), named=named)
    assert message in str(refusal.value)


def ulog(write, log, more=0):
    def topic(name, **fields):
        return write(f"{log}_{name}_0.csv", {"timestamp": (1e6 * (TIME + 40)).astype(int)} | fields)

    battery = {"voltage_v": VOLTAGE, "current_a": CURRENT + more, "remaining": CHARGE}
    return [
        topic("battery_status", **battery, temperature=OTHER, current_average_a=OTHER),
        topic("vehicle_local_position", timestamp_sample=OTHER, vx=-0.6 * SPEED, vy=0.8 * SPEED),
        topic("vehicle_gps_position", vel_m_s=OTHER, alt=OTHER),
        topic("vehicle_global_position", alt=ELEVATION),
        topic("vehicle_air_data", ambient_temperature=AIR),
        topic("sensor_baro", temperature=OTHER),
    ]


def test_the_files_of_each_ulog_are_joined_though_all_their_clocks_count_from_boot(write):
    paths = [*ulog(write, "log_1"), *ulog(write, "log_0", more=5)]
    first, second = read(*paths)
    assert_true(first, ["temperature"])
    assert second.columns["current"] == pytest.approx(CURRENT + 5)
    assert "log_1_vehicle_air_data_0.csv" in first.notes[-1]
    assert_true(read(*paths, named=["temperature=vehicle_air_data/ambient_temperature"])[0])


def test_a_second_battery_must_be_chosen_or_left_out(write):
    first, *others = ulog(write, "log")
    second = write("log_battery_status_1.csv", {"timestamp": 1e6 * TIME, "current_a": OTHER})
    with pytest.raises(InputError, match="both have a column 'current' for the same time"):
        read(first, second, *others)
    (log,) = read(first, second, *others, named=["current=log_battery_status_0/current_a"])
    assert_true(log, ["temperature"])


def test_files_are_joined_across_rates_zones_and_kinds_of_time(write):
    zone = timezone(-timedelta(hours=3, minutes=30))
    dates = [datetime.fromtimestamp(EPOCH + t - 0.5, zone).isoformat() for t in TIME[::10]]
    odometry = {"%time": (EPOCH + TIME.astype(int)) * 10**9, "field.twist.twist.linear.x": SPEED}
    (log,) = read(
        write("gauge.csv", {"time": dates, "percentage": CHARGE[::10], "trip": "aaabbb"}),
        write("odom.csv", odometry),
        write("meter.csv", {"stamp": EPOCH + TIME[:30], "current": CURRENT[:30]}),
    )
    assert log.columns["charge"] == pytest.approx(CHARGE)
    assert log.columns["current"][:30] == pytest.approx(CURRENT[:30])
    assert np.isnan(log.columns["current"][34:]).all()
    assert log.trips.tolist() == (TIME >= 60).tolist()


@pytest.mark.parametrize(
    ("time", "speeds", "message"),
    [
        (TIME + EPOCH, "a", "shares no time"),
        (TIME % 50, "a", "its time goes back"),
        (TIME, "ab", "both have a column 'speed'"),
    ],
)
def test_files_that_cannot_be_matched_are_refused(write, time, speeds, message):
    paths = [write(f"{name}.csv", {"time": TIME, "speed": SPEED}) for name in speeds]
    with pytest.raises(InputError, match=message):
        read(*paths, write("gauge.csv", {"time": time, "charge": CHARGE}))


@pytest.mark.parametrize(
    ("heading", "options"),
    [
        ("Ambient Temperature [°C]", []),
        ("Ambient Temperature [°C]", ["--features", "Ambient Temperature [°C]"]),
        ("Luft", ["--column", "temperature=Luft"]),
        ("Luft", ["--column", "temperature=Luft", "--features", "Luft"]),
    ],
)
def test_fit_writes_the_same_model_from_other_headings_in_two_files(tmp_path, heading, options):
    def fitted(*arguments):
        new = tmp_path / "new.yaml"
        figures("fit", *arguments, "--config", initial_model(tmp_path), "--output", new, "--force")
        return new.read_text("utf-8")

    random = np.random.default_rng(0)
    log = log_of(WAYWARD, deliveries(3, random), random, 10)
    log[heading] = log["temperature"]
    own, lent = ("trip", "time", "speed", "elevation", "load"), ("time", "charge (%)", heading)
    paths = write_log(tmp_path / "a.csv", log, own), write_log(tmp_path / "b.csv", log, lent)
    assert fitted(*paths, *options) == fitted(write_log(tmp_path / "whole.csv", log))
