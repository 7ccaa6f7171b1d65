import signal
import sys

from rig.driving import delivery, driving
from rig.faults import TimeSkip, node_with
from rig.robots import Process, request, running
from shap_explainer import Verdict, msg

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


def test_watch_follows_a_mission_and_withdraws_the_verdict_of_a_robot_that_dies(tmp_path):
    skip = TimeSkip(tmp_path, seconds=5)
    with (
        Process(node_with(skip.patch, "watch")) as watch,
        driving(delivery(0.87, headwind=10), robot="r7") as (node, driver),
    ):
        driver.wait(lambda: f"{node.namespace}/shap_explainer/progress" in watch.log)
        driver.plan("windy")
        driver.drive_out_in_step(1200)
        driver.robot.headwind = 0
        driver.drive(rate=2000)
        driver.wait(lambda: "after 6,000 m" in watch.log)
        driver.robot.legs, driver.robot.charge = delivery().legs, 1.0
        driver.dock().plan("calm")
        driver.drive(100)
        driver.wait(
            lambda: "mission calm: " in watch.log.rpartition("answer 2")[2].partition("[r7]")[2]
        )
        node.stop(signal.SIGKILL)
        skip.make()
        driver.wait(lambda: "no progress" in watch.log)
        lines = watch.log.splitlines()
    on_the_way = [line for line in lines if line.startswith("[r7]") and "mission windy" in line]
    assert 5 <= len(on_the_way) <= 15 < len(driver.progress)
    assert any("MARGINAL with" in line for line in on_the_way)
    advice = [line for line in lines if line.startswith("  Advice: ")]
    assert "Advice: go at " in advice[0] and ", or turn back within " in advice[0]
    assert not any("charge to" in line for line in advice + on_the_way)
    assert ["planned", "78.0%"] in [line.split() for line in lines]
    assert lines[-1].startswith("[r7] mission calm: UNKNOWN (no progress for 5 s)")


def test_watch_tells_a_sound_mission_to_turn_back_and_advises_no_charge_far_from_home():
    robot = delivery(0.5)
    del robot.legs[1:]
    robot.legs[0] = robot.legs[0]._replace(distance_m=2400.0)
    with Process(WATCH) as watch, driving(robot, robot="r8") as (node, driver):
        driver.wait(lambda: f"{node.namespace}/shap_explainer/progress" in watch.log)
        assert driver.plan("one-way").verdict == Verdict.ENOUGH
        driver.drive(1400)
        driver.wait(lambda: "  Advice: turn back now." in watch.log)
        robot.legs = delivery(metres=800).legs
        assert driver.plan("farther").verdict == Verdict.SHORT
        driver.wait(lambda: "mission farther: SHORT with" in watch.log)
        lines = [line for line in watch.log.splitlines() if "one-way" in line or "farther" in line]
    assert any("ENOUGH with" in line and line.endswith("turn back now") for line in lines)
    assert any("SHORT for" in line for line in lines) and "charge to" not in "".join(lines)
