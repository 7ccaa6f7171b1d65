"""`shap-explainer demo`."""

import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from ..errors import needs_extra
from ..explainer import Explainer
from ..files.legs import read_legs
from ..formats.messages import ReceivedDebrief, ReceivedProgress
from ..shipped import EXAMPLE_MISSION, EXAMPLE_MODEL, EXAMPLE_ROUTE
from ..simulation import SimulatedDelivery
from ..views.text import headline, tables
from . import FAILED, FINE
from .board import check_board
from .node import check_ros

if TYPE_CHECKING:
    from ..ros.demo import DemoRobot

_ID, _CHARGE = "delivery", 0.8
_TOPPED_UP, _HEADWIND = 0.88, 10.0  # the wind is in m/s


def run(arguments: Namespace) -> int:
    if arguments.board:
        check_board()
    else:
        check_ros()
    from ..ros.demo import demo_robot

    explainer = Explainer.from_yaml(EXAMPLE_MODEL)
    legs = read_legs(EXAMPLE_ROUTE, explainer.spec).legs
    delivery = SimulatedDelivery(explainer, EXAMPLE_MISSION, legs, _CHARGE, _HEADWIND)
    with TemporaryDirectory(prefix="shap_explainer_demo_") as scratch:
        os.environ |= {"ROS_HOME": scratch, "ROS_LOG_DIR": scratch}
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        if os.getenv("ROS_DISTRO") == "humble":  # which predates the setting above
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        bags = Path(scratch, "bags")
        if arguments.board:
            from .demo_fleet import run_fleet

            run_fleet(bags, arguments.port)
            return FINE
        print(f"Starting the node, with a battery at {_CHARGE:.0%}.", end=" ")
        print("Can it deliver up a hill, wait, and come back?\n", flush=True)
        with demo_robot(EXAMPLE_MODEL, bags, delivery) as robot:
            for line in _story(robot, delivery):
                print(line, flush=True)

        with needs_extra("audit", "The audit"):
            from ..audit.auditor import audit
            from ..report.text import describe
        findings = audit([bags])
        report = describe(findings)
        print(
            "\nAuditing the node's bag.", report.partition("\n")[0] if findings.passed else report
        )
    return FINE if findings.passed else FAILED


def _story(robot: "DemoRobot", delivery: SimulatedDelivery) -> Iterator[str]:
    def verdict() -> str:
        return f"{robot.ask(_ID)['summary'].partition(';')[0]} min"

    robot.dock()
    answer = robot.ask(_ID)
    yield from (headline(_ID, answer["summary"]), "", *tables(answer), "")
    delivery.charge = _TOPPED_UP
    robot.dock()
    yield f"A simulated robot charges to {_TOPPED_UP:.0%} and asks again: {verdict()}."
    yield f"It sets off, into a headwind of {_HEADWIND:g} m/s.\n"
    for news in robot.drive():
        if isinstance(news, ReceivedDebrief):
            yield f"Debrief: {news.debrief['summary']}"
        elif isinstance(news, ReceivedProgress):
            progress = news.progress
            if progress["verdict"] == progress["earlier_verdict"]:
                continue
            yield f"After {progress['driven_m']:,.0f} m: {progress['summary']}"
            for advice in progress["advice"]:
                if advice["name"] == "speed":
                    delivery.follow_advice("speed", advice["value"], advice["bound"])
                    yield f"It takes the advice to {advice['text']}, and asks again: {verdict()}."
