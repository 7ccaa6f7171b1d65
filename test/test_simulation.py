import pytest

from shap_explainer.files.legs import read_legs
from shap_explainer.shipped import EXAMPLE_ROUTE
from shap_explainer.simulation import SimulatedDelivery


@pytest.mark.parametrize("step", [7.0, 30.0, 4200.0])
@pytest.mark.parametrize("wind", [0.0, 9.0])
def test_the_simulated_robot_uses_the_routes_cost_and_the_winds_at_any_step(example, step, wind):
    legs = read_legs(EXAMPLE_ROUTE, example.spec).legs
    robot = SimulatedDelivery(example, {"speed": 1.6, "temperature": 4}, legs, 1.0, wind)
    moments = [robot.go_on(step) for _ in range(round(4200 / step))]
    standing = (4200 - 3750) / 60 / 400
    drag = 0.2 * (wind**2 + 2 * 1.6 * wind) * 6000 / (420 * 3600)
    assert 1 - robot.charge == pytest.approx(31.25 / 65.595 + 31.25 / 107.52 + standing + drag)
    assert not robot.legs and sum(each.speed * step for each in moments) == pytest.approx(6000)
