"""`shap-explainer demo`."""

import os
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import needs_extra
from ..shipped import EXAMPLE_MODEL
from ..views.text import headline, waterfall
from . import FAILED, FINE
from .node import check_ros

MISSION_9 = {"load": 8.1, "speed": 1.6, "temperature": 4.0, "slope": 5.0}
_CHARGE, _REQUIRED = 0.8, 60.0


def run(_: Namespace) -> int:
    check_ros()
    from ..ros.demo import demo_robot

    with TemporaryDirectory(prefix="shap_explainer_demo_") as scratch:
        os.environ |= {"ROS_HOME": scratch, "ROS_LOG_DIR": scratch}
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        if os.getenv("ROS_DISTRO") == "humble":  # which predates the setting above
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        bags = Path(scratch, "bags")
        print(f"Starting the node, with a battery at {_CHARGE:.0%}.", end=" ")
        print(f"Can mission 9 run for {_REQUIRED:g} minutes?\n", flush=True)
        with demo_robot(EXAMPLE_MODEL, bags, _CHARGE) as robot:
            answer = robot.decide("9", MISSION_9, _REQUIRED)
            print(waterfall(answer, answer["model_id"]))
            advice = next(each for each in answer["advice"] if each["name"] in MISSION_9)
            print(f"\nFollowing the advice to {advice['text']}.\n", flush=True)
            answer = robot.decide("9", MISSION_9 | {advice["name"]: advice["value"]}, _REQUIRED)
            print(headline(answer["mission_id"], answer["summary"]))

        print("\nAuditing the bag that the node recorded.\n", flush=True)
        with needs_extra("audit", "The audit"):
            from ..audit.auditor import audit
            from ..report.text import describe
        findings = audit([bags])
        print(describe(findings))
    return FINE if findings.passed else FAILED
