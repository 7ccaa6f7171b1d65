"""A real node follows mission after mission, with a board watching, while faults strike it."""

import json
import signal
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import pairwise
from pathlib import Path
from random import Random

from rig import disks, faults
from rig.board import Board
from rig.driving import Driver, delivery
from rig.log_tables import printed
from rig.robots import PATIENCE, Robot, new_namespace, request
from rig.synthetic_bags import records_in
from shap_explainer import Verdict, msg
from shap_explainer.audit.auditor import audit
from shap_explainer.audit.trust import Trust
from shap_explainer.board.robot import SILENT_SECONDS
from shap_explainer.formats.decoding import decode
from shap_explainer.formats.definitions import DEBRIEF, EXPLANATION, PROGRESS, VERSION, WEAR

RATE, LEG_METRES, MOMENTS = 600, 200, 130  # a mission has about so many moments, in a second
# The charge and the headwind of a sound mission, of one that is warned, and of one that strands.
CONDITIONS = [(0.95, 0.0), (0.95, 0.0), (0.11, 15.0), (0.09, 30.0)]
SYNC_SECONDS = 0.02  # as on an SD card, so that kills often fall between two writes
BOARD_SECONDS = SILENT_SECONDS + 1  # with the time for its next update


class Shift(ExitStack):
    """Bags and state go on `disk`."""

    def __init__(self, disk, seed):
        super().__init__()
        self.disk, self.random, self.namespace = disk, Random(seed), new_namespace()
        self.missions, self.rows, self.waits, self.deaths = 0, [], [], []
        self._moments, self._node = [], None

    def begin(self):
        self.board = self.enter_context(Board())
        threading.Thread(target=self._watch, daemon=True).start()
        self.driver = self.enter_context(Driver(self.namespace, delivery()))
        self.start_node()
        self.driver.dock().wait(lambda: self.rows)
        return self

    def start_node(self):
        options = {"record_dir": self.disk / "bags", "state_dir": self.disk / "state"}
        options |= {"record_reserve_megabytes": 0, "assume_full_battery": False}
        driver, cards = self.driver, len(self.driver.cards)
        node = Robot(self.namespace, faults.with_slow_syncs(SYNC_SECONDS), **options)
        self._node = self.enter_context(node)
        driver.wait(lambda: driver.cards[cards:])
        # DDS still counts a dead node as a listener, so only an answer shows that this one hears.
        driver.wait(lambda: self._ask(request(""), 0.3))

    def kill_node(self, is_left_dead=False):
        assert self._node.stop(signal.SIGKILL) == -signal.SIGKILL, self._node.log
        died = time.monotonic()
        self.driver.listen(BOARD_SECONDS + 0.5 if is_left_dead else 0.1)
        self.deaths.append((died, time.monotonic()))

    def stop_node(self):
        assert self._node.stop() == 0 and "Traceback" not in self._node.log, self._node.log
        self.driver.listen(0.2)

    def work(self, moments, until=lambda: False):
        for _ in range(moments):
            if until():
                break
            if not self._moments:
                self._set_off(*self.random.choice(CONDITIONS))
            self.driver.play([self._moments.pop(0)], RATE)

    def work_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "the node did not do it in time"
            self.work(1)

    def work_until_another(self, heard):
        """`heard` gives a list of messages."""
        count = len(heard())
        self.work_until(lambda: heard()[count:])

    def _set_off(self, charge, headwind):
        driver, last = self.driver, self.driver.robot
        if self.missions % 3 == 1:  # a fleet that also reports outcomes
            outcome = {"mission_id": str(self.missions), "minutes": 9.0, "charge_used": 0.06}
            driver.outcomes.publish(msg.MissionOutcome(**outcome))
        driver.robot = robot = delivery(charge, headwind, LEG_METRES)
        robot.seconds, robot.metres, self.missions = last.seconds, last.metres, self.missions + 1
        driver.play([robot.stay_docked(driver.step) for _ in range(15)], RATE)
        legs, asked = [msg.Leg(**leg._asdict()) for leg in robot.legs], time.monotonic()
        assert self._ask(msg.MissionFeatures(mission_id=str(self.missions), legs=legs), PATIENCE)
        self.waits.append(time.monotonic() - asked)
        self._moments = driver.moments() + driver.moments(30)

    def _ask(self, message, seconds):
        driver, heard, deadline = self.driver, len(self.driver.answers), time.monotonic() + seconds
        driver.requests.publish(message)
        while time.monotonic() < deadline:
            driver.listen(0.01)
            if any(each.mission_id == message.mission_id for each in driver.answers[heard:]):
                return True
        return False

    def _watch(self):
        with suppress(OSError):  # the board has ended
            for event in self.board.events():
                ours = (row for row in event["robots"] if row["id"].startswith(self.namespace))
                self.rows += [(time.monotonic(), row) for row in ours]

    def shown_at(self, moment):
        return [row for at, row in self.rows if at <= moment][-1]


def kills(shift, rounds):
    """In turn as a mission ends, and at any moment or with ENOUGH on the board."""
    driver = shift.driver
    for number in range(rounds):
        if is_left_dead := number % 6 == 1:
            since = time.monotonic()
            shift.work_until(
                lambda since=since: (
                    shift.rows[-1][0] > since
                    and shift.rows[-1][1]["verdict"] == Verdict.ENOUGH.name
                )
            )
        elif not number % 2:
            shift.work_until_another(lambda: [w for w in driver.learnt if w.driven_cost > 0])
        else:
            shift.work(shift.random.randrange(2 * MOMENTS))
        shift.kill_node(is_left_dead)
        shift.start_node()


def freezes(shift, rounds):
    driver = shift.driver
    for _ in range(rounds):
        shift.work(shift.random.randrange(MOMENTS))
        with disks.frozen(shift.disk):
            shift.work_until_another(lambda: [d for d in driver.debriefs if not d.recorded])
            shift.work_until_another(lambda: driver.progress)
            shift.work_until(lambda: "does not respond" in str(shift.rows[-1][1]["reasons"]))
        shift.work_until_another(lambda: [d for d in driver.debriefs if d.recorded])


def fills(shift, rounds):
    """In turn, the node is killed once there is room again, and while there is none."""
    driver = shift.driver
    for number in range(rounds):
        shift.work_until_another(lambda: driver.debriefs)
        shift.work_until_another(lambda: driver.progress)
        shift.work(shift.random.randrange(MOMENTS // 2))
        with disks.full(shift.disk):
            shift.work_until_another(lambda: driver.debriefs)
            if number % 2:
                shift.work_until(lambda: "not recording" in str(shift.rows[-1][1]["reasons"]))
                shift.kill_node()
                shift.start_node()
                shift.work(shift.random.randrange(MOMENTS))
        if not number % 2:
            driver.listen(1.5)
            shift.kill_node()
            shift.start_node()


def _identity(kind, message):
    number = message.sequence if kind == EXPLANATION else message.number
    return kind, message.run_id, number, message.summary


def check(shift, folder, may_be_missing):
    """Gives the figures of a shift that is over."""
    driver, bags = shift.driver, shift.disk / "bags"
    changes = [each for each in driver.progress if each.number]
    heard = {EXPLANATION: driver.answers, PROGRESS: changes, DEBRIEF: driver.debriefs}
    kept = [(k, decode(data, k, VERSION)) for k, data in records_in(bags) if k in (*heard, WEAR)]
    promised = {_identity(kind, m) for kind in heard for m in heard[kind] if m.recorded}
    lost = promised - {_identity(kind, m) for kind, m in kept if kind != WEAR}
    assert not lost, lost

    wear = {(m.run_id, m.number): m for m in [*(m for k, m in kept if k == WEAR), *driver.wear]}
    learnt = Counter(
        each.mission_id
        for (run_id, number), each in wear.items()
        if each.event == each.EVENT_OUTCOME
        and each.outcomes > getattr(wear.get((run_id, number - 1)), "outcomes", 0)
    )
    assert max(learnt.values()) == 1, learnt
    debriefs = {
        (m.run_id, m.number): m for m in [*(m for k, m in kept if k == DEBRIEF), *driver.debriefs]
    }
    debriefed = Counter(each.mission_id for each in debriefs.values())
    followed = {each.mission_id for each in wear.values() if each.driven_cost > 0}
    assert followed <= {*debriefed}, f"learnt from, but with no debrief: {followed - {*debriefed}}"

    for died, back in shift.deaths:
        if back > died + BOARD_SECONDS:
            shown = [shift.shown_at(died + BOARD_SECONDS), shift.shown_at(back)]
            assert all(row["is_silent"] and row["verdict"] == "UNKNOWN" for row in shown), shown

    (folder / "fleet.trust").write_text(printed("key", "--state-dir", shift.disk / "state"))
    for trust in (None, Trust(folder / "fleet.trust")):
        problems = audit([bags], trust=trust).problems
        assert not [p for p in problems if not (may_be_missing and p.kind == "missing")], problems

    stamps = [each.header.stamp.sec + each.header.stamp.nanosec / 1e9 for each in driver.progress]
    pauses = [
        after - before
        for (before, after), (one, other) in zip(pairwise(stamps), pairwise(driver.progress))
        if (one.run_id, one.mission_id) == (other.run_id, other.mission_id)
    ]
    return {
        "missions": shift.missions,
        "learnt": len(learnt),
        "debriefed again": debriefed.total() - len(debriefed),
        "recorded": Counter(kind.rpartition("/")[2] for kind, *_ in promised),
        "longest pause": max(pauses),
        "longest wait": max(shift.waits),
    }


def work_a_shift(fault, folder, disk, rounds, seed):
    with Shift(Path(disk), int(seed)) as shift:
        FAULTS[fault](shift.begin(), int(rounds))
        shift.work_until_another(lambda: [each for each in shift.driver.debriefs if each.recorded])
        shift.stop_node()
        figures = check(shift, Path(folder), may_be_missing=fault == "fills")
    Path(folder, "figures.json").write_text(json.dumps(figures))


FAULTS = {each.__name__: each for each in (kills, freezes, fills)}
_WORKER = "import sys; from rig import shifts; shifts.work_a_shift(*sys.argv[1:])"


def nothing_is_lost_or_learnt_twice(fault, folder, disk, rounds, seed=0):
    """Gives the shift's figures."""
    arguments = fault, folder, disk, rounds, seed
    with faults.python_with_dds_settings(faults.UDP_ONLY, folder, _WORKER, *arguments) as worker:
        assert worker.process.wait((rounds + 1) * PATIENCE) == 0, worker.log
    return json.loads((folder / "figures.json").read_text())
