import signal
import sys

from rig.robots import Process, request, running
from shap_explainer import msg

WATCH = [sys.executable, "-m", "shap_explainer", "watch"]


def test_watch_shows_recent_and_new_answers_of_every_robot_as_plain_text():
    with running(robot="first") as (_, first):
        for number in range(12):
            first.ask(request(f"early-{number}."))
        with Process(WATCH) as watch, running(robot="second") as (_, second):
            first.wait(lambda: "early-11." in watch.log)
            second.ask(request("\x1b[2J\a", required_minutes=60, charge=0.8))
            first.ask(request("late", load=float("nan")))
            route = request("route", charge=0.5)
            route.legs = [msg.Leg(name="\x1b[2Jhill", distance_m=6000.0)]
            first.ask(route)
            awaited = ("late: REJECTED", "4.7 kg.", "The battery runs out on leg 1")
            first.wait(lambda: all(part in watch.log for part in awaited))
            assert watch.stop(signal.SIGINT) == 0
            shown = watch.log
    assert "early-1." not in shown and "early-2." in shown and "Leaving out 2 earlier" in shown
    assert "[first]" in shown and "[second]" in shown and "Traceback" not in shown
    assert "\x1b" not in shown and "\a" not in shown and r"mission \x1b[2J\x07: SHORT" in shown
    assert r"1 \x1b[2Jhill 6,000 62.5 95.3% -45.3%" in " ".join(shown.split())
    for part in ("available minutes 52.5", "Advice: charge to 100%, or carry at most 4.7 kg."):
        assert part in " ".join(shown.split())
