"""The whole of a BatteryState counts, as drivers really fill it."""

import math
import random

import pytest

from shap_explainer import Cause, Verdict
from shap_explainer.audit.auditor import audit
from shap_explainer.robot.diagnostics import Level

NAN = math.nan
GO = (Verdict.ENOUGH, [])
UNKNOWN, STALE, FAULT = (
    (Verdict.UNKNOWN, [cause])
    for cause in (Cause.CHARGE_UNKNOWN, Cause.CHARGE_STALE, Cause.BATTERY_FAULT)
)


def verdict(robot, **options):
    answer = robot.ask(5, **options)
    return answer.verdict, list(answer.causes)


def hear_each(robot, percentages, **fields):
    for percentage in percentages:
        robot.hear(percentage, **fields)


def run(robot, seconds, *packs):
    """Each pack, a percentage with its other fields, reports once a second."""
    for _ in range(seconds):
        robot.seconds += 1
        for percentage, fields in packs:
            robot.hear(percentage, **fields)


def restarted(desk, robot, state_dir):
    robot.settle()
    robot.kill()
    return desk(state_dir=state_dir)


@pytest.fixture
def state_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("state")


@pytest.mark.parametrize("health", [*range(2, 9), 200])
def test_a_faulty_battery_is_no_go_whatever_the_charge(desk, tmp_path, health):
    robot = desk()
    robot.hear(0.9, power_supply_health=health)
    assert verdict(robot) == verdict(robot, charge=1.0) == FAULT
    assert robot.report("battery").level is Level.ERROR
    robot.hear(0.0)
    assert verdict(robot, charge=1.0) == FAULT and verdict(robot)[0] == Verdict.UNKNOWN
    robot.rules.assume_full_battery = True
    assert verdict(robot) == FAULT
    robot.hear(0.9, power_supply_health=1)
    assert verdict(robot) == GO and audit([tmp_path]).counts["verified"] == 6


def test_a_vanished_battery_is_no_go_also_after_a_restart(desk, state_dir):
    robot = desk(state_dir=state_dir)
    robot.hear(0.9)
    assert verdict(robot) == GO  # this driver may never set `present`
    robot.hear(0.9, present=True)
    robot.hear(0.9, present=False)
    assert verdict(robot) == FAULT
    robot = restarted(desk, robot, state_dir)
    robot.hear(0.9, present=False)
    assert verdict(robot) == FAULT
    robot.hear(0.9, present=True)
    assert verdict(robot) == GO


@pytest.mark.parametrize(
    ("stamps", "expected"),
    [
        ([1.8e9] * 12, STALE),
        ([5, 6] + [7] * 12, STALE),
        ([7] * 12 + [8], GO),
        ([0] * 12, GO),
        ([n / 1000 for n in range(12)], GO),
        ([1.8e9, *range(1, 13)], GO),
    ],
    ids=["frozen", "freezes", "thaws", "unset", "slow simulation", "jumps back"],
)
def test_only_a_stamp_that_stands_still_is_stale(desk, stamps, expected):
    robot = desk()
    for stamp in stamps:
        run(robot, 1, (0.9, {"stamp": stamp}))
    assert verdict(robot) == expected
    assert ("its stamp no longer advances" in robot.ask(5).reason) == (expected == STALE)


@pytest.mark.parametrize(
    ("percentage", "fields", "charge", "source"),
    [
        (NAN, {"charge": 16, "capacity": 20}, 0.8, "amp-hours"),
        (-0.01, {"charge": 16, "capacity": 20}, 0.8, "amp-hours"),
        (0.85, {"charge": 16, "capacity": 20}, 0.8, "amp-hours"),
        (0.4, {"charge": 8, "capacity": 8}, 0.4, "percentage"),
        (0.9, {"charge": 0, "capacity": 1.8}, 0.9, "percentage"),
        (0.9, {"charge": NAN, "capacity": NAN}, 0.9, "percentage"),
        (0.9, {"charge": 1800, "capacity": 2}, 0.9, "percentage"),
        (0.0, {"voltage": 21.0}, 0, "percentage"),
        (0.0, {"present": True}, 0, "percentage"),
        (0.9, {"charge": 0.018, "capacity": 2}, NAN, ""),
        (1.0, {"charge": 0.2, "capacity": 20}, NAN, ""),
        (0.0, {"charge": 16, "capacity": 20}, NAN, ""),
        (NAN, {"charge": 16000, "capacity": 20}, NAN, ""),
        (0.0, {"stamp": 5.0, "frame_id": "base_link"}, NAN, ""),
    ],
)
def test_the_percentage_and_the_amp_hours_check_each_other(
    desk, percentage, fields, charge, source
):
    robot = desk()
    robot.hear(percentage, **fields)
    assert robot.ask(5).charge == pytest.approx(charge, nan_ok=True)
    assert robot.battery.read().source == source
    assert (verdict(robot) == UNKNOWN) == math.isnan(charge)


def test_a_request_that_states_no_charge_left_is_short(desk):
    robot = desk()
    robot.hear(0.9)
    assert verdict(robot, charge=0.0) == (Verdict.SHORT, [])


@pytest.mark.parametrize(
    "percentages", [[80, 60, 40, 20, 10, 5, 1], [57, 3, 2, 1], [2, 2, 1], [1.4, 1.2, 0.9]]
)
def test_a_driver_in_per_cent_is_never_full_at_1_also_after_a_restart(desk, state_dir, percentages):
    robot = desk(state_dir=state_dir)
    hear_each(robot, percentages)
    assert verdict(robot) == UNKNOWN
    robot = restarted(desk, robot, state_dir)
    hear_each(robot, [1, 0.9, 0.8])
    assert verdict(robot) == UNKNOWN and "reset_battery" in robot.ask(5).reason
    robot.rules.battery_full = 100
    assert robot.ask(5).charge == 0.008


@pytest.mark.parametrize(
    ("percentages", "expected"),
    [([1], GO), ([80, 0.8], GO), ([0.8, 57, 0.8], GO), ([255, 255, 1], GO), ([5, 1, 1], UNKNOWN)],
)
def test_one_stray_reading_does_not_condemn_a_driver(desk, percentages, expected):
    robot = desk()
    hear_each(robot, percentages)
    assert verdict(robot) == expected


@pytest.mark.parametrize("proof", ["reset", "amp-hours"])
def test_a_fixed_driver_is_believed_again_for_good(desk, state_dir, proof):
    robot = desk(state_dir=state_dir)
    hear_each(robot, [80, 79, 1.0])
    robot.settle()
    if proof == "reset":
        robot.battery.reset()
    else:
        robot.hear(0.79, charge=15.8, capacity=20)
    assert verdict(robot) == GO
    robot = restarted(desk, robot, state_dir)
    robot.hear(0.78)
    assert verdict(robot) == GO


def test_a_damaged_file_is_a_doubt_and_a_failed_save_is_shown_and_retried(desk, state_dir):
    (state_dir / "r1/battery.json.new").mkdir(parents=True)
    (state_dir / "r1/battery.json").write_text("garbage\n")
    robot = desk(state_dir=state_dir)
    robot.hear(1.0)
    assert verdict(robot) == UNKNOWN
    robot.battery.reset()
    robot.settle()
    assert "cannot be saved" in robot.report("battery").message
    (state_dir / "r1/battery.json.new").rmdir()
    robot = restarted(desk, robot, state_dir)
    robot.hear(1.0)
    assert verdict(robot) == GO


@pytest.mark.parametrize(
    ("percentages", "voltage"), [([1.12], 0), ([1.12, 1.11, 0.95], 0), ([0.95], 0.95 * 11.1)]
)
def test_volts_over_nominal_volts_are_no_charge(desk, percentages, voltage):
    robot = desk()
    hear_each(robot, percentages, voltage=voltage)
    reason = robot.ask(5).reason
    assert verdict(robot) == UNKNOWN and "nominal volts" in reason and ":=100" not in reason


@pytest.mark.parametrize("name", ["location", "serial_number", "frame_id"])
def test_the_lowest_pack_counts_unless_battery_id_picks_one(desk, name):
    robot, packs = desk(), [(0.15, {name: "a"}), (0.95, {name: "b"})]
    for order in (packs, packs[::-1]):
        run(robot, 15, *order)
        assert robot.ask().charge == 0.15
    robot.rules.battery_id = "b"
    robot.hear(NAN, power_supply_health=3, **{name: "a"})
    assert robot.ask().charge == 0.95 and verdict(robot) == GO
    robot.rules.battery_id = "c"
    assert verdict(robot) == UNKNOWN and "one of 'a', 'b'" in robot.ask(5).reason


@pytest.mark.parametrize("percentage", [NAN, 0.0])
def test_a_pack_with_no_reading_is_a_doubt(desk, percentage):
    robot = desk()
    run(robot, 3, (percentage, {"location": "rear"}), (0.95, {"location": "front"}))
    assert verdict(robot) == UNKNOWN and "'rear'" in robot.ask(5).reason


@pytest.mark.parametrize(
    ("name", "together"), [("location", 1), ("frame_id", 1), ("location", 5), ("serial_number", 2)]
)
def test_a_pack_that_falls_silent_beside_another_is_a_doubt(desk, name, together):
    robot, low, high = desk(), (0.15, {name: "a"}), (0.95, {name: "b"})
    run(robot, together, low, high)
    run(robot, 100, high)
    assert verdict(robot) == STALE and "call reset_battery" in robot.ask(5).reason
    robot.battery.reset()
    assert verdict(robot) == GO


def test_a_pack_in_another_slot_does_not_excuse_a_silent_one(desk):
    robot = desk()
    a, b, c = ((0.9, {"location": slot}) for slot in "abc")
    run(robot, 3, a, b)
    run(robot, 20, b)
    run(robot, 20, b, c)
    assert verdict(robot) == STALE
    run(robot, 1, a, b, c)
    assert verdict(robot) == GO


@pytest.mark.parametrize("pause", [0, 300])
@pytest.mark.parametrize(
    ("slots", "seconds"), [(["bay"] * 3, 1), ([""] * 3, 5), (["left", "right", "left"], 5)]
)
def test_a_swapped_pack_is_no_lasting_doubt(desk, slots, seconds, pause):
    robot = desk()
    for percentage, serial, slot in zip([0.15, 0.95, 0.5], "ABA", slots):
        pack = (percentage, {"serial_number": serial, "location": slot})
        run(robot, seconds, pack)
        assert robot.ask().charge == percentage and robot.battery.read().serials == (serial,)
        run(robot, 20, pack)
        robot.seconds += pause


def test_one_new_pack_replaces_only_one_of_two(desk):
    robot = desk()
    a, b, c, d = ((0.9, {"serial_number": serial}) for serial in "ABCD")
    run(robot, 3, a, b)
    run(robot, 20, b, c)
    assert verdict(robot) == GO and robot.battery.read().serials == ("B", "C")
    run(robot, 20, d)
    assert verdict(robot) == STALE


def test_a_message_of_zeros_is_no_pack_of_its_own(desk):
    robot, pack = desk(), (0.9, {"frame_id": "base_link", "present": True})
    run(robot, 3, pack)
    robot.hear(0.0)
    assert verdict(robot) == UNKNOWN
    run(robot, 1, pack)
    assert verdict(robot) == GO


def test_too_many_packs_are_a_doubt(desk):
    robot = desk()
    run(robot, 2, *((0.9, {"location": str(slot)}) for slot in range(33)))
    assert verdict(robot) == UNKNOWN and "over 32 packs" in robot.ask(5).reason


@pytest.mark.parametrize("seed", range(20))
def test_packs_side_by_side_never_read_above_the_lowest(desk, seed):
    robot, draw = desk(), random.Random(seed)
    name = draw.choice(["location", "serial_number", "frame_id"])
    shared = {"location": draw.choice(["", "base"])}
    packs = [(draw.randint(1, 100) / 100, shared | {name: f"p{n}"}) for n in range(4)]
    run(robot, 3, *packs)
    for _ in range(60):
        run(robot, 1, *draw.sample(packs, draw.randint(0, 2)))
        assert not robot.battery.read().charge > min(percentage for percentage, _ in packs)


@pytest.mark.parametrize("is_assumed", [False, True])
def test_the_reading_names_its_packs_and_their_worst_capacity(desk, is_assumed):
    robot = desk()
    robot.rules.assume_full_battery = is_assumed
    packs = [("B", 8, 20), ("A", 18, 20), ("N/A", 0, 20), ("000", 20, 20000), ("Unknown", 20, NAN)]
    for slot, (serial, capacity, design) in enumerate(packs):
        fields = {"capacity": capacity, "design_capacity": design, "location": str(slot)}
        robot.hear(0.5 + slot / 10, serial_number=serial, current=-2, stamp=slot + 1, **fields)
    reading = robot.battery.read()
    assert (reading.serials, reading.capacity_share) == (("A", "B"), 0.4)
    assert (reading.current, reading.stamp, reading.age) == (-10, 1, 0)
    robot.rules.battery_id = "2"
    assert robot.battery.read().serials == () and math.isnan(robot.battery.read().capacity_share)


@pytest.mark.parametrize("is_assumed", [False, True])
@pytest.mark.parametrize(
    ("before", "after", "status", "count"),
    [
        ([0.6, 0.5], [0.51, 0.52, 0.53], 0, 1),
        ([0.5], [NAN, 0.7, 0.4, 0.6], 0, 2),
        ([0.5], [0.49, 0.51, 0.49, 0.51, 0.48, 0.5], 2, 0),
        ([0.5], [0.5, 0.51, 0.5, 0.51], 1, 1),
        ([0.5], [0.5, 0.49], 1, 0),
    ],
    ids=["slow climb", "twice", "jitter", "charging", "docked with no gain"],
)
def test_a_top_up_is_counted_and_jitter_is_not(desk, before, after, status, count, is_assumed):
    robot = desk()
    robot.rules.assume_full_battery = is_assumed
    hear_each(robot, before)
    hear_each(robot, after, power_supply_status=status)
    reading = robot.battery.read()
    assert (reading.top_ups, reading.is_charging) == (count, status == 1)
