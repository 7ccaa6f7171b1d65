"""A fitted model on the street robot, as a planner asks. `make bench ONLY=plans` has the rates."""

import numpy as np
import pytest

from rig.log_tables import figures
from rig.street_fleets import COLD, MILD, Delivered, as_advised, drawn_robot, fitted, fresh
from rig.street_shifts import StreetShift, datasheet_model
from shap_explainer import Verdict
from shap_explainer.audit.auditor import audit


@pytest.fixture(scope="module", params=[0, 1])
def street(request, tmp_path_factory):
    robot, folder = (
        drawn_robot(np.random.default_rng([31, request.param])),
        tmp_path_factory.mktemp("fit"),
    )
    return robot, *fitted(robot, folder, [MILD], 1), folder


def mission(robot, celsius=MILD):
    return {"speed": robot.cruise, "temperature": celsius}


def test_a_plan_has_the_minutes_that_the_route_really_takes(street):
    robot, model, *_ = street
    ratios = []
    for order in robot.town.orders(30, 2):
        own, result = fresh(robot, MILD), model.explain(mission(robot), legs=robot.town.legs(order))
        own.deliver(order._replace(wait_minutes=3.5))
        ratios.append(own.seconds / 60 / result.needed_minutes)
    assert np.mean(ratios) == pytest.approx(1, abs=0.03)
    driving = sum(leg.distance_m for leg in result.legs) / robot.cruise / 60
    parts = driving, result.values["waiting"], result.values["unplanned stops"]
    assert sum(parts) == pytest.approx(result.needed_minutes) and parts[1] == 3.5
    total = result.base_minutes + sum(result.contributions.values())
    assert total == pytest.approx(result.predicted_minutes)


def test_a_distance_costs_the_same_with_and_without_legs(street):
    robot, model, *_ = street
    flat = mission(robot, 5) | {"load": 3, "slope": 0}
    alone, route = (
        model.explain(flat, distance_m=900),
        model.explain(flat, legs=[{"distance_m": 900}]),
    )
    many = model.explain_many({name: [value] for name, value in flat.items()}, distance_m=900)
    assert alone.charge_at_end == pytest.approx(route.charge_at_end)
    assert many.safe_minutes[0] == pytest.approx(alone.safe_minutes)
    assert alone.needed_minutes > 1.05 * 900 / robot.cruise / 60
    assert model.explain(flat, 20).needed_minutes == 20


def test_the_margin_widens_with_the_distance_from_what_was_driven(street):
    robot, model, printed, _ = street
    results = [
        model.explain(mission(robot, celsius) | {"load": 3, "slope": 0}, 20)
        for celsius in (MILD, 10, 0, COLD)
    ]
    shares = [each.margin_minutes / each.predicted_minutes for each in results]
    assert shares[0] == pytest.approx(printed["margin_share"], abs=0.002)
    assert min(np.diff(shares)) > 0.05


@pytest.mark.parametrize("celsius", [MILD, COLD])
def test_a_fitted_robot_that_charges_as_advised_is_planned_well(street, celsius):
    robot, model, *_ = street
    delivered = [*as_advised(model, fresh(robot, celsius, 0.3), robot.town.orders(5, 3))]
    mean = Delivered(*np.mean(delivered, axis=0))
    assert len(delivered) >= 4 and not mean.is_stranded and mean.use_over_plan < 1.08
    assert mean.use_over_plan > 0.92 or celsius == COLD  # unseen weather is planned with caution


def test_score_judges_the_plans_and_sees_a_model_that_lacks_the_stops(street):
    *_, folder = street
    text = (folder / "fitted.yaml").read_text("utf-8")
    lacking = text[: text.index("unplanned:")] + text[text.index("driven:") :]
    (folder / "lacking.yaml").write_text(lacking, encoding="utf-8")
    with_them, without = (
        figures("score", folder / f"{MILD}.csv", "--config", folder / name)
        for name in ("fitted.yaml", "lacking.yaml")
    )
    assert with_them["trip_error"] < 0.06 < 0.09 < without["trip_error"]


def test_the_node_learns_the_stops_from_its_missions_and_all_passes_the_audit(street, tmp_path):
    robot, model, *_ = street
    options = {"folder": tmp_path / "bags", "state_dir": tmp_path / "state"}
    for explainer in (datasheet_model(tmp_path), model):
        on_board = StreetShift(fresh(robot, 5), explainer, **options)
        first, *others = robot.town.orders(5, 4)
        before = on_board.ask(first)["unplanned_stops"]
        on_board.work(others)
        answer = on_board.ask(first)
        assert answer["verdict"] != Verdict.UNKNOWN and (before > 0) == (explainer is model)
        assert answer["unplanned_stops"] == pytest.approx(model.spec.unplanned.stops, rel=0.4)
        assert answer["unplanned_slowing"] == pytest.approx(model.spec.unplanned.slowing, abs=0.04)
        flat = mission(robot, 5.0) | {"load": 3.0, "slope": 0.0}
        on_board.rover.responder.answer(on_board.rover.request(distance_m=9000.0, **flat))
        on_board.rover.responder.close()
    findings = audit([tmp_path / "bags"])
    assert findings.passed, findings.problems
