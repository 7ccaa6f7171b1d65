"""A courier on the simulated robot's model, for the tests of following."""

import pytest

from rig.courier import Courier
from rig.simulated_robot import SimulatedRobot
from shap_explainer import Explainer


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    return SimulatedRobot().write_model(tmp_path_factory.mktemp("model"), margin_minutes=20)


@pytest.fixture(scope="module")
def model(model_file):
    return Explainer.from_yaml(model_file)


@pytest.fixture
def courier(model):
    started = []

    def start(explainer=model, **options):
        started.append(Courier(explainer, **options))
        return started[-1]

    yield start
    for each in started:
        each.kill()
