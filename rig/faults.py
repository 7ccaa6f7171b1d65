"""Load and faults on real nodes. The tests run them small, and `make stress` at full size."""

import itertools
import random
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from rig.model_files import ROOT, example_with
from rig.robots import Operator, Robot, request, running
from rig.synthetic_bags import answers_in
from shap_explainer.audit.auditor import audit


def send(operator, count, per_second=None):
    """Send numbered requests, and give the seconds that it took."""
    messages = [request(number, load=number % 10) for number in range(count)]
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
        robot.process.send_signal(signal.SIGSTOP)
        send(operator, count)
        robot.process.send_signal(signal.SIGCONT)
        operator.wait(lambda: operator.answers[-1].mission_id == str(count - 1))
        lost = count + 1 - len(operator.answers)
        status, values = operator.status("requests", lambda status: "lost" in status.message)
        assert lost > 0 and int(values["lost"]) == lost and status.level == status.ERROR
    return lost


def kills_lose_nothing(folder, kills):
    """Gives how many answers were heard."""
    moments, heard = random.Random(0), set()
    for _ in range(kills):
        with running(record_dir=folder, record_file_megabytes=0.02) as (robot, operator):
            operator.ask(request())
            send(operator, 500)
            operator.listen(moments.uniform(0, 0.2))
            robot.stop(signal.SIGKILL)
            operator.listen(0.05)
            heard |= {(a.run_id, a.sequence, a.predicted_minutes) for a in operator.answers}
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
    print(flush=True)
    operator.listen(600)
"""


def a_stuck_subscriber_stalls_nothing(folder, count, number):
    """Stop or kill a reliable subscriber by a signal. Gives the slowest answer's seconds."""
    with running(record_dir=folder) as (robot, operator):
        command = [sys.executable, "-c", LISTENER, robot.namespace]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT) as listener:
            try:
                operator.ask(request())
                assert listener.stdout.readline()
                listener.send_signal(number)
                times = [time.monotonic()]
                for sequence in range(2, count + 2):
                    assert operator.ask(request()).sequence == sequence
                    times.append(time.monotonic())
            finally:
                listener.kill()
    return max(after - before for before, after in itertools.pairwise(times))


def a_fleet_is_covered_by_one_audit(folder, robots, count):
    with ExitStack() as stack:
        fleet = [stack.enter_context(running(record_dir=folder))[1] for _ in range(robots)]
        for operator in fleet:
            send(operator, count)
        for operator in fleet:
            operator.wait(lambda operator=operator: len(operator.answers) == count)
    findings = audit([folder])
    assert (findings.passed, findings.runs, findings.explanations) == (True, robots, robots * count)
    return findings.explanations


def node_with(patch):
    """The command for a node whose view of the operating system is changed by `patch`."""
    start = "from shap_explainer.cli import main; sys.exit(main(['node', *sys.argv[1:]]))"
    return [sys.executable, "-c", f"import os, sys, time\n{patch}\n{start}"]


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
