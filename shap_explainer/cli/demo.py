"""`shap-explainer demo`."""

import os
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import needs_extra
from ..explainer import Explainer
from ..formats.v2 import from_message
from ..shipped import EXAMPLE_MODEL
from ..views.text import waterfall
from . import FAILED, FINE
from .node import check_ros

MISSION_9 = {"load": 8.1, "speed": 1.6, "temperature": 4.0, "slope": 5.0}


def run(_: Namespace) -> int:
    check_ros()
    from ..ros.demo import ask_new_node

    with TemporaryDirectory(prefix="shap_explainer_demo_") as scratch:
        os.environ |= {"ROS_HOME": scratch, "ROS_LOG_DIR": scratch}
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        if os.getenv("ROS_DISTRO") == "humble":  # which predates the setting above
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        bags = Path(scratch, "bags")
        print("Starting the node and sending it mission 9 over DDS.\n", flush=True)
        answer = ask_new_node(EXAMPLE_MODEL, bags, "9", MISSION_9)
        print(waterfall(from_message(Explainer.from_yaml(EXAMPLE_MODEL).info, answer)))

        print("\nAuditing the bag that the node recorded.\n", flush=True)
        with needs_extra("audit", "The audit"):
            from ..audit.auditor import audit
            from ..audit.text import describe
        findings = audit([bags])
        print(describe(findings))
    return FINE if findings.passed else FAILED
