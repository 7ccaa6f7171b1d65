"""Unplanned stops, standing in the cold and the far margin, beside sums worked out by hand."""

import pytest

from rig.golden import standing_model
from shap_explainer.rules.legs import Leg
from shap_explainer.rules.verdict import BatteryEstimate, Need
from shap_explainer.spec.model import Unplanned

NAMES = ["speed", "temperature"]
ESTIMATE = BatteryEstimate(unplanned=Unplanned(stops=2, slowing=0.1))


@pytest.mark.parametrize(
    ("celsius", "idle_minutes"), [(20, 400), (30, 400), (-5, 800 / 3), (40, 4000 / 11)]
)
def test_three_km_take_their_stops_at_the_standing_rate_of_that_temperature(celsius, idle_minutes):
    model, values = standing_model(), [2.0, celsius]
    legs = [Leg(distance_m=3000, wait_minutes=4), Leg(required_minutes=10)]
    route = model.answer(NAMES, values, estimate=ESTIMATE, legs=legs)
    # 25 minutes at 2 m/s, with 6 of stops and 2.5 of slowing.
    assert route.values["unplanned stops"] == pytest.approx(8.5)
    assert [leg.minutes for leg in route.legs] == pytest.approx([37.5, 10])
    assert 1 - route.charge_at_end == pytest.approx(0.35 + 12.5 / idle_minutes)
    assert route.base_minutes + sum(route.contributions.values()) == pytest.approx(
        route.predicted_minutes
    )
    alone = model.answer(NAMES, values, Need(10, 3000), estimate=ESTIMATE)
    assert 1 - alone.charge_at_end == pytest.approx(0.35 + 8.5 / idle_minutes)


def test_a_far_margin_allows_for_that_much_more_use():
    result = standing_model().answer(
        NAMES, [1, 20], Need(30), estimate=BatteryEstimate(far_margin=0.5)
    )
    assert result.safe_minutes == pytest.approx(90 / 1.5) and result.available_minutes == 100
