"""The node beside a bare relay, and recording beside a bare write and sync."""

import compileall
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import product
from pathlib import Path

import psutil
from sensor_msgs.msg import BatteryState

from rig.model_files import ROOT
from rig.robots import Operator, Robot, new_namespace, request, running
from shap_explainer.shipped import EXAMPLE_MODEL

from .measuring import Line, megabytes, race, shown, within
from .training import example_as_trees

BARE = [sys.executable, str(Path(__file__).with_name("bare_node.py"))]


def measure(scratch: Path) -> Iterator[Line]:
    compileall.compile_dir(ROOT / "shap_explainer", quiet=1)  # as an install does
    kinds = {"bare": {"command": BARE}, "ours": {}, "recording": {"record_dir": scratch}}
    starts = [{name: _start(kinds[name]) for name in ("bare", "recording")} for _ in range(21)]
    for index, (what, most, show) in enumerate(
        [("start to first answer", 1.3, shown), ("memory", 1.25, megabytes)]
    ):
        ours, bare = (
            statistics.median(s[name][index] for s in starts) for name in ("recording", "bare")
        )
        yield within(f"{what}, recording, beside a bare node", ours, bare, most, show)

    with ExitStack() as stack:
        contenders = {name: _asker(stack, options) for name, options in kinds.items()}
        data = os.urandom(_bytes_for_each_answer(scratch, contenders["recording"]))
        syncing = os.environ | {"SYNC_BYTES": str(len(data)), "SYNC_FILE": str(scratch / "relay")}
        contenders["bare, syncing"] = _asker(stack, {"command": BARE, "environment": syncing})
        file = stack.enter_context((scratch / "loop").open("wb", buffering=0))
        contenders["loop"] = lambda _: (file.write(data), os.fsync(file.fileno()))
        times = race(contenders, rounds=30, calls=100)
    yield within("request to answer, beside a bare node", times["ours"], times["bare"], 1.3)
    added, to_bare = times["recording"] - times["ours"], times["bare, syncing"] - times["bare"]
    what = f"what recording adds, beside a write and sync of {len(data)} bytes"
    yield within(f"{what} in the bare node", added, to_bare, 2)
    yield within(f"{what} in a tight loop", added, times["loop"], None)


def measure_planning(scratch: Path) -> Iterator[Line]:
    """What advice and the battery's topic cost."""
    models = {"the example": EXAMPLE_MODEL}
    models |= {f"200 trees of depth {depth}": example_as_trees(scratch, depth) for depth in (4, 6)}
    for (name, config), folder in product(models.items(), ("", scratch)):
        with running(config=config, record_dir=folder) as (_, operator):
            plain = request(distance_m=1000, charge=0.95)
            # A little too far, so that the charge, the load and the speed each have a way out.
            advised = request(distance_m=1.02 * 96 * operator.ask(plain).safe_minutes, charge=0.95)
            counts = [len(operator.ask(message).advice) for message in (plain, advised)]
            assert counts[0] == 0 and counts[1] >= 2
            asks = {"plain": _asking(operator, plain), "advised": _asking(operator, advised)}
            times = race(asks, rounds=30, calls=50)
        what = f"{name}, {counts[1]} pieces of advice beside none"
        if folder:
            what += ", recording"
        yield within(what, times["advised"], times["plain"], 2)

    with running(assume_full_battery=False) as (robot, operator):
        operator.tell("battery_state", state := BatteryState(percentage=0.8))
        publisher = operator.node.create_publisher(BatteryState, "battery_state", 1)
        process, started = psutil.Process(robot.process.pid), time.monotonic()
        process.cpu_percent()
        for tick in range(2000):
            time.sleep(max(0, started + tick / 100 - time.monotonic()))
            publisher.publish(state)
        used = process.cpu_percent()
        assert operator.ask(request()).charge == 0.8
    yield "a battery topic at 100 Hz", f"{used:.1f}% of a core, under 5%", used < 5


def _asker(stack: ExitStack, options: dict[str, object]) -> Callable[[int], object]:
    robot = stack.enter_context(Robot(**options))
    operator = stack.enter_context(Operator(robot.namespace))
    operator.wait(operator.requests.get_subscription_count)
    return _asking(operator, request())


def _asking(operator: Operator, message: object) -> Callable[[int], object]:
    return lambda _: operator.ask(message)


def _start(options: dict[str, object]) -> tuple[float, float]:
    with Operator(new_namespace()) as operator:
        started = time.perf_counter()
        with Robot(operator.namespace, **options) as robot:
            while not operator.requests.get_subscription_count():
                assert robot.process.poll() is None, robot.log
                time.sleep(0.005)
            operator.ask(request())
            taken = time.perf_counter() - started
            return taken, psutil.Process(robot.process.pid).memory_info().rss


def _bytes_for_each_answer(folder: Path, ask: Callable[[int], object]) -> int:
    sizes = []
    for _ in range(2):
        ask(0)
        sizes.append(sum(bag.stat().st_size for bag in folder.glob("*/*.mcap")))
    return sizes[1] - sizes[0]
