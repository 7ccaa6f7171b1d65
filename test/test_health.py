import pytest
from model_files import MISSION_9

from shap_explainer.health import WARN_SECONDS, Health, Level


@pytest.mark.parametrize(
    ("change", "required", "kind"),
    [({"load": float("nan")}, 0, "rejected"), ({"load": 11}, 0, "out of range"), ({}, 70, "short")],
)
def test_a_warning_outlasts_good_answers_and_then_clears(example, change, required, kind):
    now = [0.0]
    health = Health(lambda: now[0])
    mission = MISSION_9 | change
    health.answered(example.answer(list(mission), list(mission.values()), required), "bad", 0.001)
    health.answered(example.explain(MISSION_9), "good", 0.003)
    report = health.answers(example.spec)
    assert report.level is Level.WARN and kind in report.message
    assert report.values["median latency (ms)"] == "3.000"
    now[0] = WARN_SECONDS
    report = health.answers(example.spec)
    assert report.level is Level.OK
    assert (report.values[kind], report.values["answered"], report.values["last summary"]) == (
        1,
        2,
        "good",
    )


def test_lost_requests_are_an_error_and_stay_counted():
    now = [0.0]
    health = Health(lambda: now[0])
    health.lost(3)
    assert health.requests("/in", 1, []).level is Level.ERROR
    now[0] = WARN_SECONDS
    report = health.requests("/in", 1, [])
    assert (report.level, report.values["lost"]) == (Level.OK, 3)
