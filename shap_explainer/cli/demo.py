"""`shap-explainer demo`."""

import os
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import needs_extra
from ..explainer import Explainer
from ..files.legs import read_legs
from ..formats.definitions import Fields
from ..formats.newest import Leg
from ..shipped import EXAMPLE_MODEL, EXAMPLE_ROUTE
from ..views.text import headline, waterfall
from . import FAILED, FINE
from .node import check_ros

_MISSION, _CHARGE = {"speed": 1.6, "temperature": 4.0}, 0.8


def run(_: Namespace) -> int:
    check_ros()
    from ..ros.demo import demo_robot

    legs = read_legs(EXAMPLE_ROUTE, Explainer.from_yaml(EXAMPLE_MODEL).spec).legs
    with TemporaryDirectory(prefix="shap_explainer_demo_") as scratch:
        os.environ |= {"ROS_HOME": scratch, "ROS_LOG_DIR": scratch}
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        if os.getenv("ROS_DISTRO") == "humble":  # which predates the setting above
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        bags = Path(scratch, "bags")
        print(f"Starting the node, with a battery at {_CHARGE:.0%}.", end=" ")
        print("Can it deliver up a hill, wait, and come back?\n", flush=True)
        with demo_robot(EXAMPLE_MODEL, bags, _CHARGE) as robot:
            answer = robot.decide("delivery", _MISSION, legs)
            print(waterfall(answer, answer["model_id"]))
            advice = next(each for each in answer["advice"] if each["name"] in legs[0].names)
            print(f"\nFollowing the advice to {advice['text']}.\n", flush=True)
            answer = robot.decide("delivery", _MISSION, [_following(advice, leg) for leg in legs])
            print(headline(answer["mission_id"], answer["summary"]))

        print("\nAuditing the bag that the node recorded.\n", flush=True)
        with needs_extra("audit", "The audit"):
            from ..audit.auditor import audit
            from ..report.text import describe
        findings = audit([bags])
        print(describe(findings))
    return FINE if findings.passed else FAILED


def _following(advice: Fields, leg: Leg) -> Leg:
    """A cap or a floor leaves a leg that is already within it as it is."""
    values, name = dict(zip(leg.names, leg.values)), advice["name"]
    if advice["bound"] * (advice["value"] - values[name]) >= 0:
        values[name] = advice["value"]
    return leg._replace(values=[*values.values()])
