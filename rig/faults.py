"""Load and faults on real nodes. The tests run them small, and `make stress` at full size."""

import itertools
import json
import os
import random
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from rig.model_files import ROOT, example_with
from rig.robots import PATIENCE, Operator, Process, Robot, request, running, values_of
from rig.synthetic_bags import answers_in
from shap_explainer.audit.auditor import audit

# A process that is killed as it writes to a peer's shared memory leaves the peer's lock held, and
# Fast DDS can then hang or crash as the peer shuts down. Those that name only a UDP address are
# never written to in that way. Under LOCALHOST discovery, no variable turns shared memory off.
UDP_ONLY = """<defaultUnicastLocatorList>
  <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
</defaultUnicastLocatorList>"""
# Its peers never give it up for dead, so one that waited for it would wait for ever.
ENDLESS_LEASE = """<builtin><discovery_config>
  <leaseDuration><sec>DURATION_INFINITY</sec></leaseDuration>
</discovery_config></builtin>"""


def python_with_dds_settings(settings, folder, code, *arguments):
    """A process of its own, since Fast DDS reads its settings once. Its children inherit them."""
    folder.mkdir(exist_ok=True)
    (profile := folder / "dds.xml").write_text(
        '<profiles><participant profile_name="rig" is_default_profile="true">'
        f"<rtps>{settings}</rtps></participant></profiles>"
    )
    environment = {f"{name}_DEFAULT_PROFILES_FILE": profile for name in ("FASTRTPS", "FASTDDS")}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return Process(command, os.environ | environment, cwd=ROOT)


def send(operator, count, per_second=None, first=0):
    """Send numbered requests, and give the seconds that it took."""
    messages = [request(number, load=number % 10) for number in range(first, count)]
    started = time.monotonic()
    for number, message in enumerate(messages):
        if per_second:
            operator.listen(started + number / per_second - time.monotonic())
        operator.requests.publish(message)
    return time.monotonic() - started


def answered_whole_and_in_order(folder, count, per_second=None):
    """Gives the seconds from the first request to the last answer."""
    with running(record_dir=folder) as (_, operator):
        started = time.monotonic()
        send(operator, count, per_second)
        operator.wait(lambda: len(operator.answers) >= count)
        taken = time.monotonic() - started
    assert [answer.mission_id for answer in operator.answers] == [str(n) for n in range(count)]
    assert all(answer.recorded for answer in operator.answers)
    findings = audit([folder])
    assert findings.passed and findings.explanations == count
    return taken


def loss_is_counted(folder, count):
    """Overrun a paused node from a publisher with a short queue. Gives how many were lost."""
    with Robot(record_dir=folder) as robot, Operator(robot.namespace, qos=10) as operator:
        operator.connect().ask(request())
        robot.pause()
        send(operator, count)
        robot.process.send_signal(signal.SIGCONT)
        operator.wait(lambda: operator.answers[-1].mission_id == str(count - 1))
        lost = count + 1 - len(operator.answers)
        assert lost > 0
        status, _ = operator.status("requests", lambda s: values_of(s)["lost"] == str(lost))
        assert "lost" in status.message and status.level == status.ERROR
    return lost


KILLER = """
import sys
from rig import faults
faults.kill_busy_nodes(sys.argv[1], int(sys.argv[2]))
"""


def kill_busy_nodes(folder, kills):
    """Kill each while requests pour in, and save in heard.json all that they published."""
    moments, heard = random.Random(0), []
    for _ in range(kills):
        with running(record_dir=folder, record_file_megabytes=0.02) as (robot, operator):
            assert "fastrtps_port" not in Path("/proc/self/maps").read_text(), "see UDP_ONLY"
            operator.ask(request())
            enough = moments.randint(2, 200)

            def has_heard_enough(operator=operator, enough=enough):
                send(operator, 5)
                return len(operator.answers) >= enough

            operator.wait(has_heard_enough)
            robot.stop(signal.SIGKILL)
            operator.drain()
            heard += [(a.run_id, a.sequence, a.predicted_minutes) for a in operator.answers]
    Path(folder, "heard.json").write_text(json.dumps(heard))


def kills_lose_nothing(folder, kills):
    """Gives how many answers were heard."""
    with python_with_dds_settings(UDP_ONLY, folder, KILLER, folder, kills) as killer:
        assert killer.process.wait(kills * PATIENCE) == 0, killer.log
    heard = set(map(tuple, json.loads((folder / "heard.json").read_text())))
    findings, kept = audit([folder]), answers_in(folder)
    assert findings.passed and findings.runs == kills, findings.problems
    assert heard <= {(m.run_id, m.sequence, m.predicted_minutes) for m in kept}
    return len(heard)


def swaps_never_mix_models(folder, swaps):
    """Gives how many answers were checked."""
    configs = [example_with(folder, "160", f"{top}", name=f"{top}.yaml") for top in (160, 260)]
    with running(record_dir=folder) as (_, operator):
        for config in itertools.islice(itertools.cycle(configs), swaps):
            for _ in range(50):
                operator.requests.publish(request())
            assert operator.set_config(config).successful
        operator.wait(lambda: len(operator.answers) == 50 * swaps)
    formulas = {card.model_id: card.formula for card in operator.cards}
    assert len({answer.model_id for answer in operator.answers}) == 2
    for answer in operator.answers:
        assert answer.predicted_minutes == pytest.approx(
            int(formulas[answer.model_id][:3]) - 94.405
        )
    assert audit([folder]).counts["verified"] == 50 * swaps
    return 50 * swaps


LISTENER = """
import sys
from rig import robots
with robots.Operator(sys.argv[1], topic="unused") as operator:
    operator.wait(lambda: operator.answers)
    print("heard", flush=True)
    operator.listen(600)
"""
STALL_SECONDS = 5  # an answer waits two for the disk at most, and for nothing else


def a_stuck_subscriber_stalls_nothing(folder, count, number):
    """Stop or kill a reliable subscriber by a signal. Gives the slowest answer's seconds."""
    with (
        running(record_dir=folder) as (robot, operator),
        python_with_dds_settings(ENDLESS_LEASE, folder, LISTENER, robot.namespace) as listener,
    ):
        operator.ask(request())
        topic = f"{robot.namespace}/shap_explainer/explanation"
        operator.wait(lambda: "heard" in listener.log)
        operator.wait(lambda: operator.node.count_subscribers(topic) == 2)
        if number == signal.SIGSTOP:
            listener.pause()
        else:
            listener.stop(number)
        times = [time.monotonic()]
        for sequence in range(2, count + 2):
            assert operator.ask(request(), seconds=STALL_SECONDS).sequence == sequence
            times.append(time.monotonic())
        assert operator.node.count_subscribers(topic) == 2, "DDS gave up on the subscriber"
        listener.stop(signal.SIGKILL)
    return max(after - before for before, after in itertools.pairwise(times))


def a_fleet_is_covered_by_one_audit(folder, robots, count):
    with ExitStack() as stack:
        nodes = [stack.enter_context(Robot(record_dir=folder)) for _ in range(robots)]
        fleet = [stack.enter_context(Operator(node.namespace)) for node in nodes]
        for operator in fleet:
            send(operator.connect(), count)
        for operator in fleet:
            operator.wait(lambda operator=operator: len(operator.answers) == count)
    findings = audit([folder])
    assert (findings.passed, findings.runs, findings.explanations) == (True, robots, robots * count)
    return findings.explanations


def node_with(patch, command="node"):
    """The command for a node whose view of the operating system is changed by `patch`."""
    start = f"from shap_explainer.cli import main; sys.exit(main([{command!r}, *sys.argv[1:]]))"
    return [sys.executable, "-c", f"import os, sys, time\n{patch}\n{start}"]


class Gate:
    """While it is closed, it holds up a node's calls to one function, such as `os.fsync`."""

    def __init__(self, folder, function, imports=""):
        self._closed, self._reached = folder / "gate_closed", folder / "gate_reached"
        self.patch = f"""{imports}
def gated(*arguments, call={function}):
    while os.path.exists({str(self._closed)!r}):
        open({str(self._reached)!r}, "w").close()
        time.sleep(0.01)
    return call(*arguments)
{function} = gated"""

    @classmethod
    def before_answers(cls, folder):
        return cls(folder, "Explainer.answer", "from shap_explainer import Explainer")

    def close(self):
        self._reached.unlink(missing_ok=True)
        self._closed.touch()

    def open(self):
        self._closed.unlink()

    def is_reached(self):
        return self._reached.exists()


class TimeSkip:
    """Once it is made, a process's steady clock is some seconds ahead, which spares a wait."""

    def __init__(self, folder, seconds):
        self._flag = folder / "time_skipped"
        skipped = f"({seconds} if os.path.exists({str(self._flag)!r}) else 0)"
        self.patch = f"time.monotonic = lambda now=time.monotonic: now() + {skipped}"

    def make(self):
        self._flag.touch()


def the_clock_jumps_back(folder):
    """Both the ROS clock and the time of day go back to 1970 in mid-run."""
    from rosgraph_msgs.msg import Clock

    flag = folder / "jumped"
    patch = f"now = time.time_ns; time.time_ns = lambda: 5 if os.path.exists('{flag}') else now()"
    options = {"use_sim_time": True, "record_file_megabytes": 0.001, "command": node_with(patch)}
    with running(record_dir=folder, remap="/clock:=clock", **options) as (_, operator):
        publisher = operator.node.create_publisher(Clock, "clock", 1)

        def is_stamped(clock):
            publisher.publish(clock)
            return operator.ask(request()).header.stamp == clock.clock

        for seconds in (1_800_000_000, 5):
            clock = Clock()
            clock.clock.sec = seconds
            operator.wait(lambda clock=clock: is_stamped(clock))
            flag.touch()
        assert operator.status("recording")[0].message == "recording"
    findings = audit([folder])
    assert findings.passed and findings.explanations == len(operator.answers)
    return findings.explanations


def with_slow_syncs(seconds):
    """The command for a node whose every sync takes this much longer, as on an SD card."""
    return node_with(f"sync = os.fsync; os.fsync = lambda f: (time.sleep({seconds}), sync(f))")
