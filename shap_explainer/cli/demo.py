"""`shap-explainer demo`."""

import math
import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from ..codes import Ending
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
_HEADWIND = 10.0  # [m/s]
# Before the story the robot charges to `_CHARGE`, from which the node learns its charger's rate.
_FIRST_CHARGE, _FIRST_SPELL_MINUTES = 0.7, 45


def run(arguments: Namespace) -> int:
    if arguments.board:
        check_board()
    else:
        check_ros()
    from ..ros.demo import demo_robot

    explainer = Explainer.from_yaml(EXAMPLE_MODEL)
    legs = read_legs(EXAMPLE_ROUTE, explainer.spec).legs
    delivery = SimulatedDelivery(explainer, EXAMPLE_MISSION, legs, _FIRST_CHARGE, _HEADWIND)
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
        print(f"Starting the node, on a simulated robot at {_CHARGE:.0%}.", end=" ")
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
    robot.dock()
    robot.charge(_FIRST_SPELL_MINUTES, _CHARGE)
    answer = robot.ask(_ID)
    yield from (headline(_ID, answer["summary"]), "", *tables(answer), "")
    for advice in answer["advice"]:
        if advice["name"] == "charge":
            robot.charge(minutes := math.ceil(advice["minutes"]))
            verdict = robot.ask(_ID)["summary"].partition(";")[0]
            yield f"It charges for {minutes} min as advised, and asks again: {verdict} min."
    yield f"It sets off at its usual speed, and meets a headwind of {_HEADWIND:g} m/s.\n"
    for news in robot.drive():
        if isinstance(news, ReceivedDebrief):
            if news.debrief["ending"] == Ending.ARRIVED:
                yield f"It is home, with {delivery.charge:.0%} left."
            yield f"Debrief: {news.debrief['summary']}"
        elif isinstance(news, ReceivedProgress) and delivery.is_outbound:
            progress = news.progress
            must_turn = robot.must_turn_back(progress)
            if must_turn or progress["verdict"] != progress["earlier_verdict"]:
                yield f"After {progress['driven_m']:,.0f} m: {progress['summary']}"
            if must_turn:
                verdict = robot.turn_back(_ID)["summary"].partition(";")[0]
                yield f"\nIt turns back as told, and asks about the way home: {verdict} min."
