import pytest

from rig.followed_runs import ROBOT
from rig.following import Rover
from shap_explainer import Explainer
from shap_explainer.audit.trust import Trust


@pytest.fixture
def run(desk, state_dir):
    """Records a run of several files, and gives them in order."""

    def record(missions=8, name="r1", is_killed=False, state=state_dir):
        robot = desk(state_dir=state, name=name, file_bytes=7000)
        for number in range(missions):
            robot.drive(0.9)
            if number % 2 == 0:
                robot.settle()
        folder = robot.responder.recorder.folder
        if is_killed:
            robot.settle()
            robot.ask()
            robot.kill()
        else:
            robot.responder.close()
        return sorted(folder.iterdir(), key=lambda file: (len(file.name), file.name))

    return record


@pytest.fixture
def trusting(cli, state_dir, tmp_path_factory):
    def trust(edit=lambda lines: lines):
        path = tmp_path_factory.mktemp("trust") / "fleet.txt"
        path.write_text(edit(cli("key", "--state-dir", state_dir)[1]))
        return Trust(path)

    return trust


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    return Explainer.from_yaml(ROBOT.write_model(tmp_path_factory.mktemp("model"), 3))


@pytest.fixture
def rover(simulated, tmp_path, state_dir):
    """Starts a robot with odometry, which records under `tmp_path`."""
    started = []

    def start(explainer=simulated, charge=0.9, **options):
        options = {"state_dir": state_dir, "look_seconds": 20.0} | options
        started.append(Rover(explainer, tmp_path, charge, **options))
        return started[-1]

    yield start
    for each in started:
        each.responder.close()
