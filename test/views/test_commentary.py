import math

from hypothesis import given
from hypothesis import strategies as st

from shap_explainer.views.commentary import Commentary
from shap_explainer.views.underway import debrief_lines


def progress(driven=0.0, second=0, **changes):
    fields = {"header": (second, 0, ""), "robot": "r1", "mission_id": "job", "summary": "ENOUGH"}
    fields |= {"verdict": 1, "causes": [], "advice": [], "reason": "", "driven_m": driven}
    return fields | {"remaining_m": 1000 - driven, "remaining_minutes": 10.0} | changes


def debrief(second=0, **changes):
    fields = {"header": (second, 0, ""), "robot": "r1", "mission_id": "job", "summary": "over"}
    fields |= {"recorded": True, "ending": 0, "driven_m": 1000.0, "minutes": 10.0}
    fields |= {"planned_use": 0.37, "actual_use": 0.44, "shares": [0.03, 0.04]}
    return fields | {"names": ["waiting", "unexplained"]} | changes


def test_a_steady_mission_gets_a_line_for_each_tenth_of_its_metres_or_minutes():
    by_metres = [progress(float(metres)) for metres in range(1000)]
    by_minutes = [progress(remaining_m=0.0, remaining_minutes=1000.0 - n) for n in range(1000)]
    for messages in (by_metres, by_minutes):
        commentary = Commentary()
        assert sum(len(commentary.progress("/r1", each, 0)) for each in messages) == 10


def test_a_change_shows_its_advice_and_reason_once_and_as_plain_text():
    commentary = Commentary()
    commentary.progress("/r1", progress(), 0)
    worse = progress(1.0, verdict=3, advice=[{"text": "go\x1b[2J"}], reason="why\a", robot="\a")
    first, *rest = commentary.progress("/r1", worse, 1)
    assert first.isprintable() and rest == [r"  Advice: go\x1b[2J.", r"  Warning: why\x07."]
    assert not commentary.progress("/r1", worse, 2)
    assert commentary.progress("/r1", worse | {"causes": [9]}, 3)


def test_each_kind_of_advice_is_shown_once_while_the_verdict_stays_as_it_is():
    commentary = Commentary()
    commentary.progress("/r1", progress(), 0)
    said = ["turn back within 1,640 m", "turn back within 990 m", "leave within 6 min"]
    said += ["turn back within 900 m", "leave within 5 min", "turn back now", "turn back now"]
    messages = [progress(1.0, advice=[{"text": words}]) for words in said]
    shown = [line for each in messages for line in commentary.progress("/r1", each, 1)[1:]]
    assert shown == [f"  Advice: {said[index]}." for index in (0, 2, 5)]


def test_advice_is_shown_again_with_a_new_verdict():
    commentary, advice = Commentary(), [{"text": "go at 1.8 m/s"}, {"text": "turn back now"}]
    for verdict in (2, 3):
        lines = commentary.progress("/r1", progress(verdict=verdict, advice=advice), 0)
        assert lines[1:] == ["  Advice: go at 1.8 m/s, or turn back now."]


def test_silence_withdraws_that_robots_verdict_until_it_is_heard_again():
    commentary = Commentary()
    commentary.progress("/r1", progress(), 0)
    commentary.progress("/r2", progress(robot="r2"), 3)
    assert not commentary.silences(4.9)
    (line,) = commentary.silences(5)
    assert line.startswith("[r1] mission job: UNKNOWN") and not commentary.silences(6)
    assert "ENOUGH" in commentary.progress("/r1", progress(), 7)[0]


def test_a_debrief_ends_its_own_mission_in_whatever_order_they_come():
    commentary = Commentary()
    commentary.progress("/r1", progress(second=1), 0)
    commentary.debrief("/r1", debrief(second=3), 0)
    assert not commentary.progress("/r1", progress(second=2), 0) and not commentary.silences(9)
    assert commentary.progress("/r1", progress(second=4), 1)
    commentary.debrief("/r1", debrief(second=3), 1)
    assert commentary.silences(9)


@given(st.floats(0, 1), st.lists(st.floats(-0.2, 0.2), min_size=3, max_size=8))
def test_a_debriefs_rows_add_up_as_they_are_shown(planned, shares):
    fields = debrief(planned_use=planned, shares=shares, names=["x"] * len(shares))
    lines = debrief_lines(fields | {"actual_use": sum(shares, planned)})[3:-2]
    *parts, used = (round(10 * float(line.split()[-1].rstrip("%"))) for line in lines)
    assert sum(parts) == used
    assert all(abs(a - 1000 * b) <= 1.001 for a, b in zip(parts, [planned, *shares], strict=True))


@given(st.floats(), st.floats(), st.floats())
def test_any_numbers_from_the_network_are_shown(first, second, third):
    commentary = Commentary()
    assert commentary.progress(
        "/r", progress(first, remaining_m=second, remaining_minutes=third), 0
    )
    odd = debrief(planned_use=first, shares=[second], actual_use=math.nan, ending=99)
    assert ["used", "unknown"] in [line.split() for line in commentary.debrief("/r", odd, 0)]
