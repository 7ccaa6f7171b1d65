import pytest

from rig.model_files import MISSION_9
from shap_explainer.robot.backlog import Backlog
from shap_explainer.robot.diagnostics import WARN_SECONDS, DiagnosticTasks, Level
from shap_explainer.robot.tallies import AnswerTally, RequestTally, Senders
from shap_explainer.rules.verdict import Need


@pytest.mark.parametrize(
    ("change", "required", "kind"),
    [({"load": float("nan")}, 0, "rejected"), ({"load": 11}, 0, "out of range"), ({}, 70, "short")],
)
def test_a_warning_outlasts_good_answers_and_then_clears(example, change, required, kind):
    now, board = [0.0], DiagnosticTasks()
    tally = AnswerTally(board, example.info, lambda: now[0])
    mission, good = MISSION_9 | change, example.explain(MISSION_9)
    tally.add(example.answer(list(mission), list(mission.values()), Need(required)), 0.001)
    tally.add(good, 0.003)
    report = board.reports()["answers"]
    assert report.level is Level.WARN and kind in report.message
    assert report.values["median latency (ms)"] == "3.000"
    now[0] = WARN_SECONDS
    report = board.reports()["answers"]
    assert report.level is Level.OK
    shown = [report.values[key] for key in (kind, "answered", "last summary")]
    assert shown == [1, 2, good.summary]


def test_lost_requests_are_an_error_and_stay_counted():
    now, board = [0.0], DiagnosticTasks()
    RequestTally(
        board, Backlog(lambda: None), lambda: Senders("/in", 1, []), lambda: now[0]
    ).add_lost(3)
    assert board.reports()["requests"].level is Level.ERROR
    now[0] = WARN_SECONDS
    report = board.reports()["requests"]
    assert (report.level, report.values["lost"]) == (Level.OK, 3)


@pytest.mark.parametrize(
    ("middleware", "shown"),
    [
        ("rmw_fastrtps_cpp", [0, 3]),
        ("rmw_fastrtps_dynamic_cpp", [0, 3]),
        ("rmw_cyclonedds_cpp", ["unknown", "at least 3"]),
        ("rmw_zenoh_cpp", ["unknown", "at least 3"]),
    ],
)
def test_no_loss_is_claimed_only_where_the_middleware_counts_it(middleware, shown):
    board, senders = DiagnosticTasks(), Senders("/in", 1, [])
    tally = RequestTally(board, Backlog(lambda: None), lambda: senders, middleware=middleware)
    before = board.reports()["requests"].values["lost"]
    tally.add_lost(3)
    assert [before, board.reports()["requests"].values["lost"]] == shown


def test_the_last_answers_numbers_have_names(desk):
    robot = desk()
    robot.ask(60, charge=0.8)
    values = robot.report("answers").values
    names = [
        "predicted_minutes",
        "available_minutes",
        "verdict",
        "contributions/load",
        "battery/charge",
    ]
    assert [values[name] for name in names] == pytest.approx(
        [65.595, 52.476, 3, -13.18157, -13.119]
    )


def test_the_charge_at_the_end_and_the_reach_can_be_plotted(desk):
    robot = desk()
    robot.ask(distance_m=4800.0, charge=0.8)  # 50 minutes
    values = robot.report("answers").values
    expected = [0.8 - 50 / 65.595, 0.8 * 60.595 * 1.6 * 60]
    assert [values["charge_at_end"], values["reach_m"]] == pytest.approx(expected)
