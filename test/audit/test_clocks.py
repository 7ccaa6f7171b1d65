"""A robot's wrong clock is named, and spoils neither the period nor its health."""

import json
import time

import numpy as np
import pytest

from rig.depot import DepotRobot
from rig.synthetic_bags import START
from shap_explainer.audit.auditor import audit
from shap_explainer.audit.clocks import DAY, Calendar
from shap_explainer.audit.times import moment

YEAR = 365 * DAY


def clocks(now=START + 10 * DAY, **starts):
    """Each robot answers hourly for three days from each of its starts."""
    calendar = Calendar()
    for robot, own in starts.items():
        calendar.add(robot, np.add.outer(own, np.arange(73) * 3600.0).ravel())
    return calendar.clocks(now)


@pytest.mark.parametrize(
    ("own", "now", "state", "words"),
    [
        ([0], START + YEAR, "unset", "not set, or is simulated: its answers are dated 1970-01-01"),
        ([0, START], START + YEAR, "unset", "not always set: 73 of its answers"),
        ([START + YEAR], START + 10 * DAY, "ahead", "which is after this audit"),
        ([START + YEAR], START + 2 * YEAR, "ahead", "362 days after the fleet's"),
        ([START - YEAR], START + YEAR, "behind", "362 days before the fleet's"),
    ],
)
def test_one_odd_clock_is_named_and_left_out_of_the_period(own, now, state, words):
    found = clocks(now, a=[START], b=[START], c=[START], odd=own)
    (odd,) = found.odd
    assert found.period == (START, START + 3 * DAY)
    assert (odd.robot, odd.state) == ("odd", state) and words in odd.text


def test_a_fleet_that_pauses_or_is_all_simulated_has_no_odd_clock():
    paused = clocks(a=[START - YEAR, START], b=[START - YEAR, START], c=[START])
    assert paused.period[0] == START - YEAR and not (paused.odd or paused.are_unset)
    simulated = clocks(a=[0], b=[100 * DAY])
    assert simulated.period == (0, 103 * DAY) and simulated.are_unset and not simulated.odd


def test_a_lone_robot_that_is_ahead_of_the_audit_is_named():
    assert [clock.state for clock in clocks(a=[START + YEAR]).odd] == ["ahead"]


def test_odd_clocks_are_notes_in_the_terminal_and_the_json(cli, example, tmp_path):
    for name, clock in {"r1": START, "r2": 0, "r3": int(time.time()) + YEAR}.items():
        DepotRobot(example, tmp_path, name, clock).work(2).finish()
    status, text, _ = cli("audit", tmp_path)
    found = json.loads(cli("audit", tmp_path, "--json")[1])
    assert status == 0 and found["whole"] and "clock unset" in text and "clock ahead" in text
    assert (found["first_utc"], found["last_utc"]) == (moment(START + 600), moment(START + 2400))
    assert [note["robot"] for note in found["notes"]] == ["r2", "r3"]
    assert all(clock["text"] in text for clock in found["odd_clocks"])


def test_the_health_is_that_of_the_last_run_whatever_its_clock(example, tmp_path, state_dir):
    for clock, level in ((START, 1.0), (0, 0.6)):
        robot = DepotRobot(example, tmp_path, "r1", clock, state_dir=state_dir)
        robot.work(8, (level, level)).finish()
    assert audit([tmp_path]).wear["r1"].health == robot.published[-1].health < 0.8
