"""What a plan of 9,000 points each second costs the node, in time and over a day in memory."""

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
from sensor_msgs.msg import BatteryState

from rig.errands import DOCK, DeskSide, Errands
from rig.log_tables import initial_model
from rig.model_files import ROOT
from rig.nav2 import encoded_path, navigating
from rig.street_robot import Robot
from shap_explainer import Explainer
from shap_explainer.robot.nav2.paths import path_of

from .measuring import Line, megabytes, shown, within

_DATASHEET = {"battery-wh": 380, "mass": 35, "idle-watts": 55, "max-load": 10, "max-speed": 2}
_POINTS = 9_000
_DOOR = 300, 150  # so that the points start 5 cm apart, as on Nav2's usual costmap
_SWERVE_M = 20
_WARM_UP_SECONDS, _SECONDS = 15, 90
_HOUR, _DAY = 3600, 86_400
_SETTLING_HOURS = 4  # in which the robot has driven to each door, and has charged
_SUBSCRIBERS = 20


def measure(folder: Path) -> Iterator[Line]:
    config = initial_model(folder, _DATASHEET)
    yield from _on_real_nodes(config, folder)
    command = [sys.executable, "-m", __name__, config, folder / "day"]
    printed = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    settled, settled_files, at_last, files, recorded, goals = map(int, printed.split())
    what = f"memory after {_DAY:,} plans with no ROS, beside that after {_SETTLING_HOURS} hours"
    yield within(f"allocated {what}", at_last - files, settled - settled_files, 1.01, megabytes)
    yield within("the same with the libraries' mapped pages", at_last, settled, None, megabytes)
    yield "the record of that day", f"{megabytes(recorded)} for {goals} goals", None


def _encoded(places: np.ndarray, stamp: float) -> bytes:
    along = np.append(0.0, abs(np.diff(places)).cumsum())
    return encoded_path(np.interp(np.linspace(0, along[-1], _POINTS), along, places), stamp)


class _Trio:
    """One robot in real time, heard by three nodes. Only their plans differ."""

    def __init__(self, quiet, steady, swerving):
        self.sides, self._plans, self._due = (quiet, steady, swerving), 0, time.monotonic()

    def sense(self, *readings):
        for side in self.sides:
            side.sense(*readings)

    def status(self, statuses):
        for side in self.sides:
            side.status(statuses)

    def plan(self, places):
        quiet, steady, swerving = self.sides
        self._plans += 1
        # Every other plan has a detour, so that none is the rest of the one before.
        middle = len(places) // 2
        swerved = np.insert(places, middle, places[middle] + _SWERVE_M * (1 - 1j))
        if not quiet.answers:
            quiet.plans.publish(_encoded(places, quiet.stamp))
        steady.plans.publish(_encoded(places, steady.stamp))
        swerving.plans.publish(_encoded(swerved if self._plans % 2 else places, swerving.stamp))

    def look(self):
        self._due += 1
        for side in self.sides:
            side.listen(0.05)
        time.sleep(max(self._due - time.monotonic(), 0))


def _on_real_nodes(config: Path, folder: Path) -> Iterator[Line]:
    with ExitStack() as stack:
        folders = [{"record_dir": folder / "bags", "state_dir": folder / name} for name in "abc"]
        nodes, sides = zip(*(stack.enter_context(navigating(config=config, **f)) for f in folders))
        errands = Errands(Robot(), _Trio(*sides), pace=1)
        robot, draw = errands.robot, random.Random(0)
        robot.stop_share, processes = 0.0, [psutil.Process(node.process.pid) for node in nodes]
        errands.begin(path := errands.path_through(_DOOR))
        robot.drive(path, draw, lambda _: robot.seconds >= _WARM_UP_SECONDS)
        before = [each.memory_info().rss for each in processes]
        for process in processes:
            process.cpu_percent()
        rest = [robot.position, *path[int(abs(errands.place) // 5) + 1 :]]
        robot.drive(rest, draw, lambda _: robot.seconds >= _WARM_UP_SECONDS + _SECONDS)
        quiet, *used = (each.cpu_percent() for each in processes)
        after = [each.memory_info().rss for each in processes]
        for side in sides:
            last = side.progress[-1]
            assert last.verdict == last.VERDICT_ENOUGH and last.driven_m > _SECONDS, last.summary
        leaps = abs(np.diff([each.remaining_m for each in sides[2].progress])) > _SWERVE_M
        assert leaps.sum() > 0.9 * _SECONDS, "the node did not take each plan"
        waits = [_first_value_seconds(sides[0], draw) for _ in range(_SUBSCRIBERS)]
    for kind, own in zip(("the rest of the last", "a new way"), used):
        figures = f"{own - quiet:.1f}% of a core more than {quiet:.1f}% with none, at most 2%"
        yield f"a plan of {_POINTS:,} points each second, each {kind}", figures, own - quiet <= 2
    yield within(f"memory after {_SECONDS} s of new ways", after[2], before[2], None, megabytes)
    figures = f"{shown(statistics.median(waits))}, at worst {shown(max(waits))}"
    yield "a new subscriber's first battery_at_home", figures, None


def _first_value_seconds(side, draw: random.Random) -> float:
    side.listen(0.3 + draw.random())
    started, heard = time.monotonic(), side.listen_to(BatteryState, "battery_at_home", 1)
    side.wait(lambda: heard)
    return time.monotonic() - started


class _Day(DeskSide):
    """It gets each plan as the bytes that DDS would bring, and keeps none of its own messages."""

    plans = 0

    def plan(self, places):
        self.plans += 1
        self.missions.hear_path(path_of(_encoded(places, self.rover.stamp)), self.rover.seconds)
        for each in (
            *self.messages.values(),
            self.rover.batteries_at_home,
            self.rover.batteries_at_end,
        ):
            each.clear()


def _drive_for_a_day(config: Path, folder: Path) -> None:
    """In a process of its own, whose memory holds nothing else. Only the driving is counted."""
    node = _Day(Explainer.from_yaml(config), folder / "bags", folder / "state")
    errands, sizes, goals = Errands(Robot(), node, pace=1), [], 0
    doors = [(x, y) for x in (-_DOOR[0], _DOOR[0]) for y in (-_DOOR[1], _DOOR[1])]
    while node.plans < _DAY:
        if errands.robot.pack.percentage < 0.5:
            errands.robot.charge_to(1.0)
        assert errands.go(errands.draw.choice(doors)) and errands.go(DOCK)
        goals += 2
        node.rover.settle()
        if node.plans >= _SETTLING_HOURS * _HOUR:
            memory = psutil.Process().memory_info()
            sizes.append((memory.rss, memory.shared))
    node.rover.responder.close()
    recorded = sum(each.stat().st_size for each in (folder / "bags").rglob("*.mcap"))
    print(*sizes[0], *sizes[-1], recorded, goals)


if __name__ == "__main__":
    _drive_for_a_day(*map(Path, sys.argv[1:]))
