"""A route's legs as text and as a picture."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.model_files import MISSION_9, example_with
from shap_explainer import Explainer, Verdict
from shap_explainer.answers.fields import explanation_fields
from shap_explainer.views.charge_plot import draw_charge, safe_line
from shap_explainer.views.text import explained, received

DELIVERY = [
    {"name": "out", "distance_m": 3000, "wait_minutes": 5},
    {"name": "back", "distance_m": 3000, "load": 0, "slope": -5},
]


@pytest.fixture(scope="module")
def with_reserve(tmp_path_factory):
    """It has no idle_minutes, so a wait costs as much as driving."""
    folder = tmp_path_factory.mktemp("model")
    return Explainer.from_yaml(example_with(folder, "idle_minutes: 400", "reserve: 0.1"))


def words(result):
    return " ".join(explained(result).split())


def test_the_text_has_each_leg_and_says_where_the_battery_runs_out(example, with_reserve):
    shown = words(example.explain(MISSION_9, legs=DELIVERY, charge=0.75))
    for part in (
        "1 out 3,000 36.2 5.0 48.9% 26.1% 65.6: temperature -19.3, load -13.2",
        "2 back 3,000 31.2 29.1% -3.0% 107.5: load +20.6",
        "load = 0 to 8.1 kg",
        "waiting = 5 min +4.8",
        "The battery runs out on leg 2 (back) after 5,695 m.",
        "Charge at the end: -3.0%. Safe reach at this pace: 5,439 m.",
        "Descents are planned as flat",
    ):
        assert part in shown
    result = with_reserve.explain(MISSION_9, legs=DELIVERY, charge=0.5)
    assert "The battery is at the reserve on leg 1 (out) after 2,519 m." in words(result)


def test_a_long_route_shows_its_ends_its_costliest_leg_and_where_it_runs_out(example):
    legs = [{"distance_m": 500 if n == 699 else 3} for n in range(2000)]
    result = example.explain(MISSION_9, legs=legs, charge=0.5)
    lines = explained(result).splitlines()
    rows = [line.split() for line in lines[3 : lines.index("", 3)]]
    metres = {
        " ".join(row[:3]) if row[1] == "to" else row[0]: row[3 if row[1] == "to" else 1]
        for row in rows
    }
    assert len(rows) <= 20 and {"1", "700", str(result.runs_out[0] + 1), "2000"} <= metres.keys()
    assert sum(int(each.replace(",", "")) for each in metres.values()) == 3 * 1999 + 500


@given(st.data())
def test_any_received_answer_is_shown_as_plain_text(example, data):
    def scrambled(value):
        if isinstance(value, dict):
            return {key: scrambled(item) for key, item in value.items()}
        if data.draw(st.integers(0, 5)):
            return [*map(scrambled, value)] if isinstance(value, list) else value
        kinds = {str: st.text("a\x1b\n\u202e", max_size=4), int: st.integers(-3, 255)}
        return data.draw(
            st.just([]) if isinstance(value, list) else kinds.get(type(value), st.floats())
        )

    answer = scrambled(explanation_fields(example.explain(MISSION_9, legs=DELIVERY, charge=0.7)))
    answer["legs"] *= data.draw(st.sampled_from([1, 10]))
    answer |= {"header": (0, 0, ""), "recorded": True, "robot": "r", "sequence": 1}
    assert all(line.isprintable() for line in received(answer).split("\n"))


@given(st.floats(0, 1), st.floats(0.5, 1), st.floats(10, 6000))
def test_a_route_is_enough_just_when_it_ends_above_the_safe_line(with_reserve, charge, health, far):
    result = with_reserve.explain(
        MISSION_9, legs=[{"distance_m": far}], charge=charge, health=health
    )
    assert (result.charge_at_end >= safe_line(result)) == (result.verdict is Verdict.ENOUGH)


def drawn(result):
    axes = pytest.importorskip("matplotlib.figure").Figure().subplots()
    draw_charge(axes, result, result.route)
    return axes.get_xlabel(), [line.get_xydata() for line in axes.lines]


def test_the_charge_falls_along_the_metres_and_drops_at_a_wait(example, with_reserve):
    for explainer, wait in ((example, 5 / 400), (with_reserve, 5 / 65.595)):
        result = explainer.explain(MISSION_9, legs=DELIVERY, charge=0.75)
        unit, (charge, _, reserve, cross) = drawn(result)
        top = 0.75 - 31.25 / 65.595
        end = top - wait - 31.25 / 107.52
        assert (unit, charge[:, 0].tolist()) == ("metres", [0, 3000, 3000, 6000, 6000])
        assert charge[:, 1] / 100 == pytest.approx([0.75, top, top - wait, end, end])
        assert cross[0] == pytest.approx([result.runs_out[1], reserve[0, 1]])


def test_the_charge_falls_along_the_minutes_where_a_leg_has_no_distance(example):
    legs = [DELIVERY[0], {"required_minutes": 10}]
    unit, (charge, *_) = drawn(example.explain(MISSION_9, legs=legs))
    assert (unit, charge[:, 0].tolist()) == ("minutes", [0, 31.25, 36.25, 46.25, 46.25])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("wait", [0, 5])
def test_the_charge_plot_ends_before_a_leg_that_has_no_minutes(example, with_reserve, wait):
    legs = [{"distance_m": 100}, {"distance_m": 100, "temperature": 277, "wait_minutes": wait}]
    for explainer in (example, with_reserve):
        _, (charge, *_, cross) = drawn(explainer.explain(MISSION_9, legs=legs))
        assert charge[-1, 0] == cross[0, 0] == 100
