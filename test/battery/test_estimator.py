"""The estimator on the street robot's pack, whose cells it does not describe."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.street_robot import Pack, Robot
from shap_explainer.battery.charger import Charger
from shap_explainer.battery.state import Datasheet, Estimator
from shap_explainer.battery.step import BatteryEvent, step
from shap_explainer.battery.window import BatterySample
from shap_explainer.spec.battery import BatterySpec

STATED = BatterySpec("nmc", 7, 21, 300, watt_hours=380)
UNSTATED = BatterySpec(watt_hours=380)
LFP = {"chemistry": "lfp", "series": 8, "parallel": 6.4, "cut_off": 2.5}


class OnBoard:
    """`edit` changes each sample, as a driver would."""

    def __init__(self, spec=STATED, edit=lambda sample: sample, **pack):
        self.state, self._edit, self.events, self.errors = Estimator(), edit, [], []
        self.state.use(Datasheet(spec, 0.22, 0.12))
        self.robot = Robot(Pack(**pack), each_second=self._hear)
        self._orders = iter(self.robot.town.orders(100, 7))

    def _hear(self, robot):
        pack, seconds = robot.pack, 1.0 if self.errors else math.inf
        sample = BatterySample(seconds, pack.percentage, pack.volts, -pack.amps)
        sample = sample._replace(air_celsius=pack.celsius, is_moving=robot.speed > 0)
        self.events += step(self.state, self._edit(sample))[1]
        self.errors.append(self.state.charge - pack.charge)

    def deliver_down_to(self, charge):
        while self.robot.pack.charge > charge:
            assert self.robot.deliver(next(self._orders))
        return self

    def true_cut_out(self):
        """The gauge's reading, when it goes on until it strands."""
        self.robot.each_second = None
        while self.robot.deliver(next(self._orders)):
            pass
        return self.robot.pack.counted


@pytest.mark.parametrize("spec", [STATED, UNSTATED], ids=["stated", "unstated"])
@pytest.mark.parametrize(("celsius", "health"), [(30, 1), (18, 0.8), (0, 1), (-10, 1), (-10, 0.9)])
def test_the_cut_out_is_foreseen_without_running_low(spec, celsius, health):
    robot = OnBoard(spec, celsius=celsius, health=health).deliver_down_to(0.65)
    assert (robot.state.chemistry, robot.state.cells) == ("nmc", 7)
    assert -0.05 < robot.state.usual_cut_out - robot.true_cut_out() < 0.2


@given(
    st.floats(-40, 45),
    st.floats(0, 30),
    st.floats(30, 3000),
    st.floats(1, 5),
    st.sampled_from(["nmc", "lfp"]),
)
def test_cold_and_load_never_lower_the_cut_out(celsius, colder, minutes, harder, chemistry):
    pack = Estimator(Datasheet(BatterySpec(chemistry), 0.3)).pack

    def cut_out(celsius, minutes):
        return pack.cut_out(celsius, np.array([minutes]), np.array([0.2]))

    assert 0 < cut_out(celsius, minutes) <= cut_out(celsius - colder, minutes / harder) <= 1


def test_a_climb_counts_when_it_comes_late():
    pack, uses = Estimator(Datasheet(STATED, 0.22)).pack, np.array([0.3, 0.3])
    flat, early, late = (
        pack.cut_out(0.0, np.array(minutes), uses)
        for minutes in ([270, 270], [100, 270], [270, 100])
    )
    assert flat == early < late - 0.03


def test_a_gauge_that_allows_for_the_cut_out_is_not_charged_twice():
    def smart(sample):
        return sample._replace(gauge=round(max(sample.gauge - 0.12, 0) / 0.88, 2))

    cut_outs = []
    for edit in (smart, lambda sample: sample):
        robot = OnBoard(edit=edit)
        for _ in range(2):
            robot.deliver_down_to(0.35).robot.charge_to(1.0)
        cut_outs.append(robot.deliver_down_to(0.4).state.usual_cut_out)
    assert cut_outs[0] < cut_outs[1] - 0.06


@pytest.mark.parametrize("gauge", ["none", "voltage"])
@pytest.mark.parametrize("celsius", [-10, 18])
@pytest.mark.parametrize("has_meter", [True, False])
def test_with_no_sound_gauge_the_charge_is_near_the_truth_and_seldom_over(
    gauge, celsius, has_meter
):
    def edit(sample):
        return sample if has_meter else sample._replace(amps=math.nan)

    robot = OnBoard(edit=edit, gauge=gauge, celsius=celsius).deliver_down_to(0.55)
    robot.robot.charge_to(0.9)
    errors = np.array(robot.deliver_down_to(0.55).errors[1200:])
    assert abs(errors).mean() < (0.04 if has_meter else 0.09) and errors.max() < 0.1
    assert robot.state.source == ("voltage and current" if has_meter else "voltage")
    assert robot.events.count(BatteryEvent.TOPPED_UP) > 0


def test_a_stop_is_no_top_up_on_a_gauge_that_is_a_voltage():
    robot = OnBoard(gauge="voltage").deliver_down_to(0.8)
    robot.events.clear()
    assert not robot.deliver_down_to(0.4).events


def test_an_lfp_gauge_that_reads_high_is_not_believed():
    spec = BatterySpec("lfp", 8, 20, watt_hours=380)
    robot = OnBoard(spec, missed_amps=0.25, **LFP)
    for _ in range(3):
        robot.deliver_down_to(0.45).robot.charge_to(0.95)
    state, pack = robot.deliver_down_to(0.3).state, robot.robot.pack
    assert pack.percentage > pack.charge + 0.15
    assert state.charge - state.usual_cut_out < pack.charge and state.source


@pytest.mark.parametrize(
    "fields",
    [{"volts": math.nan, "amps": 0.0}, {"volts": 24.0, "amps": -1.0}, {"volts": 12.0}],
    ids=["only a percentage", "placeholders", "a regulated rail"],
)
def test_a_driver_with_no_real_voltage_keeps_its_gauge(fields):
    robot = OnBoard(None, lambda sample: sample._replace(**fields)).deliver_down_to(0.7)
    assert robot.state.charge == robot.robot.pack.percentage and robot.state.usual_cut_out == 0


@pytest.mark.parametrize(
    "change",
    [lambda amps: -amps, abs, lambda amps: 0.0],
    ids=["reversed", "only its size", "unset"],
)
def test_the_currents_sign_does_not_matter(change):
    robot = OnBoard(edit=lambda sample: sample._replace(amps=change(sample.amps)))
    assert not robot.deliver_down_to(0.6).events and not robot.state.charging.is_charging
    assert robot.state.charge == robot.robot.pack.percentage
    assert -0.03 < robot.state.usual_cut_out - robot.true_cut_out() < 0.15


@pytest.mark.parametrize(
    ("last", "is_moving", "learnt"),
    [(0.3, True, 0.3), (0.3, False, 0), (0.8, True, 0)],
    ids=["dies on the way", "is switched off", "crashes when nearly full"],
)
def test_a_pack_that_dies_is_learnt_from_at_once(last, is_moving, learnt):
    state = Estimator(Datasheet(UNSTATED, 0.22))
    step(state, BatterySample(1.0, last, is_moving=is_moving))
    state = Estimator.from_json(json.loads(json.dumps(state.as_json())))
    state.use(Datasheet(UNSTATED, 0.22))
    _, events = step(state, BatterySample(math.inf, 1.0))
    assert (BatteryEvent.CUT_OUT in events, state.stops.reading) == (bool(learnt), learnt)
    assert state.usual_cut_out >= learnt
    step(state, BatterySample(1.0, 0.2, is_moving=True))
    assert state.stops.reading == min(learnt, 0.2)


def test_what_is_learnt_outlives_a_restart_and_goes_into_a_model_file():
    state = OnBoard(celsius=-5).deliver_down_to(0.6).state
    restarted = Estimator.from_json(json.loads(json.dumps(state.as_json())))
    restarted.use(state.datasheet)
    state.cached_pack = None
    assert restarted.usual_cut_out == state.usual_cut_out
    fitted = Estimator(Datasheet(replace(STATED, measured=state.measured()), 0.22), air_celsius=-5)
    assert 0 <= fitted.usual_cut_out - state.usual_cut_out < 0.06  # another pack may be worse


@pytest.mark.parametrize("watts", [100, 300, 600])
def test_one_charge_teaches_the_chargers_curve(watts):
    robot = OnBoard(UNSTATED, charge=0.3)
    robot.robot.charger_watts = watts
    assert math.isnan(robot.state.charger.minutes)
    robot.robot.charge_to(0.98)
    robot.deliver_down_to(0.7)
    start, since = robot.robot.pack.percentage, robot.robot.seconds
    for end in (0.8, 0.9, 0.95):
        robot.robot.charge_to(end)
        true = (robot.robot.seconds - since) / 60
        assert robot.state.charger.minutes_between(start, end, 18) == pytest.approx(
            true, rel=0.1, abs=2
        )


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 1), st.floats(5, 600))
def test_the_minutes_of_two_charges_add_up(a, b, c, minutes):
    (low, middle, high), between = sorted([a, b, c]), Charger(minutes).minutes_between
    assert between(low, high, 20) == pytest.approx(
        between(low, middle, 20) + between(middle, high, 20), abs=1e-6
    )
    assert between(high, low, 20) == 0


ODD = st.sampled_from([math.nan, math.inf, -math.inf, 0.0, -1.0, 1e30, -1e30])


@given(
    st.lists(
        st.builds(
            BatterySample,
            st.sampled_from([0.0, 1.0, 10.0, 100.0, math.inf]),
            st.floats(0, 1) | st.just(math.nan),
            st.floats(20, 30) | ODD,
            st.floats(-20, 20) | ODD,
            st.floats(-60, 100) | st.just(math.nan),
            st.floats(-300, 300) | ODD,
            st.booleans(),
            st.booleans() | st.none(),
            st.sampled_from(["", "A", "B"]),
            st.floats(0, 100) | ODD,
        ),
        max_size=40,
    ),
    st.sampled_from([STATED, UNSTATED, None]),
)
def test_no_driver_breaks_it(samples, spec):
    state = Estimator(Datasheet(spec, 0.22))
    for sample in samples:
        step(state, sample)
        assert not state.charge < 0 and not state.charge > 1 and 0 <= state.usual_cut_out <= 1
        assert not state.charge > state.gauge


@pytest.mark.parametrize("volts", [math.nan, 0.0, 27.0], ids=["NaN", "unset", "frozen"])
@pytest.mark.parametrize("has_meter", [True, False])
def test_with_no_gauge_a_voltmeter_that_fails_leaves_the_charge_unknown(volts, has_meter):
    fault = {} if has_meter else {"amps": math.nan}
    robot = OnBoard(edit=lambda sample: sample._replace(**fault), gauge="none").deliver_down_to(0.8)
    fault["volts"] = volts
    assert math.isnan(robot.deliver_down_to(robot.robot.pack.charge - 0.1).state.charge)
    del fault["volts"]
    assert abs(robot.deliver_down_to(robot.robot.pack.charge - 0.05).errors[-1]) < 0.1


def test_a_first_frost_leaves_a_full_robot_some_charge_to_learn_with():
    measured = {"sag": (0.29, 0.03), "cold_sag": (0.66, 0.24), "peak_load": (0.8, 0.0)}
    state = Estimator(Datasheet(replace(STATED, measured=measured), 0.22), air_celsius=-10)
    assert 0.4 < state.usual_cut_out <= 0.6
