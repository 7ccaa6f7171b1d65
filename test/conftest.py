import os
import tempfile
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

from rig.model_files import SHARED
from shap_explainer import Explainer
from shap_explainer.cli import main
from shap_explainer.shipped import EXAMPLE_MODEL

# Before any ROS process starts: stay on loopback, and out of the user's home.
_ros_home = tempfile.TemporaryDirectory(prefix="shap_explainer_test_")
os.environ |= {"ROS_HOME": _ros_home.name, "ROS_LOG_DIR": _ros_home.name}
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # as Humble always does
os.environ["MPLCONFIGDIR"] = _ros_home.name
if os.getenv("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"

# Tests that need a library are left out where it is absent.
NEEDS = {"ros": "rclpy"} | dict.fromkeys(["audit", "bags", "formats", "report", "robot"], "rosbags")
collect_ignore = [folder for folder, library in NEEDS.items() if not find_spec(library)]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.getenv("EXAMPLES", "100")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_report_header():
    return [f"not running test/{folder}: it needs {NEEDS[folder]}" for folder in collect_ignore]


@pytest.fixture(scope="session")
def example():
    return Explainer.from_yaml(EXAMPLE_MODEL)


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the outside test data is not in ../shared")
    return SHARED


@pytest.fixture
def cli(capsys):
    """Runs the command line, and gives its exit status, output and errors."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def state_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("state")


@pytest.fixture
def desk(example, tmp_path):
    """Starts the robot's logic, which records under `tmp_path`."""
    from rig.desk import Desk

    started = []

    def start(explainer=example, **options):
        started.append(Desk(explainer, tmp_path, **options))
        return started[-1]

    yield start
    for each in started:
        each.responder.close()
