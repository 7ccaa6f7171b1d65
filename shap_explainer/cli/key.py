"""`shap-explainer key`."""

import sys
from argparse import Namespace

from ..errors import located, needs_extra, quoted
from ..robot import defaults
from ..robot.key import RobotKey, robots_in
from ..robot.state import StateFolder
from ..spec.features import check_label
from . import FINE


def run(arguments: Namespace) -> int:
    state_dir = defaults.absolute(arguments.state_dir or str(defaults.state_dir()))
    robots = [arguments.robot] if arguments.robot else robots_in(state_dir)
    if not robots:
        robots = [defaults.robot_name()]
        print(
            f"No node has a key in {state_dir} yet, so this one is for {quoted(robots[0])}, the "
            "host name. For a node with a namespace or a `robot` parameter, pass --robot NAME.",
            file=sys.stderr,
        )
    for robot in robots:
        with located("--robot"):
            check_label(robot)
        with needs_extra("audit", "A key"):
            print(RobotKey.kept_in(StateFolder(state_dir, robot)).public, robot)
    return FINE
