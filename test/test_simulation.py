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


def delivery(example, charge=1.0):
    legs = read_legs(EXAMPLE_ROUTE, example.spec).legs
    return SimulatedDelivery(example, {"speed": 1.6, "temperature": 4}, legs, charge)


def test_a_round_trip_ends_where_it_began(example):
    robot = delivery(example)
    moments = [robot.go_on(5) for _ in range(900)]
    assert max(each.metres for each in moments) == pytest.approx(3000)
    assert moments[-1].metres == pytest.approx(0, abs=1e-6)
    assert [each.faces_home for each in moments if each.speed] == [False] * 375 + [True] * 375


def test_a_robot_that_turns_back_carries_its_load_down_the_way_that_it_came(example):
    robot = delivery(example)
    robot.go_on(500)
    robot.turn_back()
    assert (robot.features["load"], robot.features["slope"], robot.is_outbound) == (8.1, -5, False)
    assert robot.go_on(250).metres == pytest.approx(400)
    assert robot.go_on(300).metres == pytest.approx(0) and not robot.legs


def test_the_charger_feeds_the_battery_up_to_its_limit(example):
    robot = delivery(example, 0.5)
    assert robot.charge_up(3600, 1.0).charge == pytest.approx(0.5 + 200 / 420, abs=1e-3)
    last = robot.charge_up(3600, 0.99)
    assert (last.charge, last.is_charging) == (0.99, True)
