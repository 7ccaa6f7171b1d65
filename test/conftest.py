import faulthandler
import os
import tempfile
from importlib.util import find_spec

# Before numpy is imported. Workers fill the cores, so the libraries' threads would only contend.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

import pytest
from hypothesis import HealthCheck, settings

from shap_explainer import Explainer
from shap_explainer.cli import main
from shap_explainer.shipped import EXAMPLE_MODEL

pytest.register_assert_rewrite("rig", "oracle", "scenarios")

# Before any ROS process starts: stay on loopback, and out of the user's home.
_ros_home = tempfile.TemporaryDirectory(prefix="shap_explainer_test_")
os.environ |= {"ROS_HOME": _ros_home.name, "ROS_LOG_DIR": _ros_home.name}
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # as Humble always does
os.environ["MPLCONFIGDIR"] = _ros_home.name
if os.getenv("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"

if worker := os.getenv("PYTEST_XDIST_WORKER"):  # each hears only its own nodes
    domain = int(os.getenv("ROS_DOMAIN_ID") or 0) + 1 + int(worker.removeprefix("gw"))
    os.environ["ROS_DOMAIN_ID"] = str(domain % 102)  # higher ones clash with the kernel's ports

# Tests that need a library are left out where it is absent.
NEEDS = {"ros": "rclpy"} | dict.fromkeys(
    ["audit", "bags", "formats", "logs", "report", "robot", "sensors", "tracking"], "rosbags"
)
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


# pytest-timeout fails a test by a signal, which lets it clean up. Python cannot handle a signal
# while a call into C is stuck, so later a thread in C prints every stack and ends the process.
def pytest_configure(config):
    config.console = os.dup(2)  # during a test, standard error is captured


def _start_last_resort(item):
    if seconds := getattr(item, "last_resort_seconds", None):
        faulthandler.dump_traceback_later(seconds, exit=True, file=item.config.console)


@pytest.hookimpl(optionalhook=True)
def pytest_timeout_set_timer(item, settings):
    item.last_resort_seconds = 1.5 * settings.timeout
    _start_last_resort(item)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_teardown(item):
    _start_last_resort(item)  # a failure has stopped both timers
    yield
    faulthandler.cancel_dump_traceback_later()


def pytest_report_header():
    return [f"not running test/{folder}: it needs {NEEDS[folder]}" for folder in collect_ignore]


@pytest.fixture(scope="session")
def example():
    return Explainer.from_yaml(EXAMPLE_MODEL)


@pytest.fixture
def shared():
    from rig.model_files import SHARED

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
