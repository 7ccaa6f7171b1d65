"""The real board against real nodes."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("aiohttp")

from rig.board import Board
from rig.driving import Driver, delivery, driving
from rig.model_files import MISSION_9, example_with
from rig.robots import Robot, request
from shap_explainer import Verdict

LEGS = [{"name": "out", "distance_m": 3000, "wait_minutes": 5}, {"distance_m": 1000, "load": 0}]


@pytest.fixture(scope="module")
def board():
    with Board() as started:
        yield started
        assert started.stop(signal.SIGINT) == 0 and "Traceback" not in started.log


def node_of(robot):
    return f"{robot.namespace}/shap_explainer"


def test_the_board_follows_a_mission_and_withdraws_the_go_of_a_robot_that_dies(board):
    with driving(delivery(), robot="<b>r1</b>") as (robot, driver):
        driver.plan()
        row = board.row(node_of(robot), lambda row: row["covered"], lambda: driver.drive(20))
        assert (row["name"], row["state"], row["verdict"]) == (
            "<b>r1</b>",
            "on a mission",
            "ENOUGH",
        )
        assert board.robot(row["id"])["trail"]["length"] == pytest.approx(6000, abs=10)
        robot.stop(signal.SIGKILL)
        row = board.row(row["id"], lambda row: row["is_silent"])
        assert (row["verdict"], row["attention"]) == ("UNKNOWN", 2)


def test_a_board_that_falls_behind_still_shows_why_a_verdict_changed(board):
    with driving(delivery(0.88, headwind=15)) as (robot, driver):
        driver.plan()
        board.row(node_of(robot), lambda row: row["covered"], lambda: driver.drive(5))
        board.pause()
        try:
            driver.wait(lambda: driver.drive(20) or driver.progress[-1].verdict == Verdict.SHORT)
            count = len(driver.progress) + 10
            driver.wait(lambda: driver.drive(5) or len(driver.progress) >= count)
        finally:
            board.process.send_signal(signal.SIGCONT)
        board.row(node_of(robot), lambda row: row["verdict"] == "SHORT")
        answer = board.robot(node_of(robot))["answer"]
    assert answer["is_rest"] and answer["safe_minutes"] < answer["needed_minutes"]


def test_robots_are_ranked_by_the_charge_that_is_safely_left_and_nothing_is_recorded(
    board, tmp_path, example
):
    in_pounds = example_with(tmp_path, "unit: kg,", "unit: lb,")
    with ExitStack() as stack:
        # A battery is heard only as its robot docks, and must not go stale while others start.
        options = {"assume_full_battery": False, "max_reading_age": 600}
        fleet = {charge: stack.enter_context(Robot(**options)) for charge in (0.5, 0.95, 0.8)}
        other = stack.enter_context(Robot("/zz_pounds", config=in_pounds))
        for charge, robot in fleet.items():
            driver = stack.enter_context(Driver(robot.namespace, delivery(charge))).dock()
        nodes = [node_of(fleet[charge]) for charge in (0.95, 0.8, 0.5)] + [node_of(other)]

        def ranked():
            rows = board.rank(MISSION_9, LEGS).get("robots", [])
            rows = [row for row in rows if row["id"] in nodes]
            is_whole = sum(bool(row["answer"]) for row in rows) == 3 and len(rows) == 4
            return rows if is_whole and "unit" in rows[3]["error"] else None

        rows = driver.wait(ranked)
        assert [row["id"] for row in rows] == nodes
        for row, charge in zip(rows, (0.95, 0.8, 0.5)):
            result = example.explain(MISSION_9, legs=LEGS, charge=charge)
            use = result.needed_minutes / (result.predicted_minutes - 5)
            assert row["spare_charge"] == pytest.approx(charge - use)
            assert row["answer"]["summary"] == result.summary
        assert driver.decide(request()).sequence == 1


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("{", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[]", "no legs"),
        ('{"legs": [7]}', "no object"),
        ('{"legs": [{"distance_m": "far"}]}', "give a number"),
        ('{"legs": [{"distance_m": NaN}]}', "give a number"),
        ('{"legs": [{"distance_m": 1, "colour": 2}]}', "no robot has the feature 'colour'"),
        (json.dumps({"legs": [{}] * 201}), "the limit is 200"),
    ],
    ids=range(8),
)
def test_a_bad_job_gets_a_reason(board, body, words):
    response = board.open("/rank", body)
    assert response.status == 400 and words in json.load(response)["error"]


@pytest.mark.parametrize("path", ["/", "/events", "/features", "/robot?id=x"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "foreign.example"},
        {"Host": "127.0.0.1.foreign.example:8080"},
        {"Host": "192.0.2.1"},
        {"Host": "[:"},
        {"Origin": "http://foreign.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_a_foreign_host_or_origin_is_refused(board, path, headers):
    assert board.open(path, **headers).status == 403


def test_the_board_listens_on_the_loopback_and_serves_only_its_own_files(board):
    psutil = pytest.importorskip("psutil")
    sockets = psutil.Process(board.process.pid).net_connections("tcp")
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    tunnelled = board.open("/features", Host="localhost:9", Origin="http://localhost:9")
    assert tunnelled.status == 200
    assert "default-src 'self'" in tunnelled.headers["Content-Security-Policy"]
    for path in ("/page/..%2Fserver.py", "/page/../server.py", "/shared/%2Fetc%2Fpasswd"):
        assert board.open(path).status == 404


def test_listening_elsewhere_takes_the_token_that_it_makes():
    with Board("--listen", "0.0.0.0") as board:
        token = board.address.partition("?token=")[2]
        assert len(token) >= 32
        for path in ("/", "/events", "/features", "/?token=", "/?token=wr%C3%B6ng"):
            assert board.open(path).status == 403
        moved = board.open(f"/?token={token}")
        assert (moved.status, moved.headers["Location"]) == (302, "/")
        cookie, _, options = moved.headers["Set-Cookie"].partition(";")
        assert "HttpOnly" in options and board.open("/features", Cookie=cookie).status == 200
        assert board.open("/features", Cookie=cookie, Origin="http://x.example").status == 403
        foreign = f"foreign.example:{board.port}"
        assert board.open("/features", Cookie=cookie, Host=foreign).status == 403


def test_browsers_that_do_not_read_hold_up_nobody_and_are_limited():
    with Board() as board, ExitStack() as stack:
        events = board.events()
        assert next(events)["all"]
        for _ in range(99):
            assert stack.enter_context(board.open("/events")).status == 200
        assert board.open("/events").status == 503
        assert not next(events)["all"] and board.open("/features").status == 200


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [
            sys.executable,
            "-m",
            "shap_explainer",
            "board",
            f"--port={taken.getsockname()[1]}",
        ]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "give another --port" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_demo_shows_robots_in_trouble_and_ends_cleanly():
    with Board(command=("demo", "--board")) as board:
        seen = set()
        for event in board.events():
            seen |= {(row["name"], row["state"], row["verdict"]) for row in event["robots"]}
            if seen >= {("calm", "on a mission", "ENOUGH"), ("heedless", "on a mission", "SHORT")}:
                break
        assert board.stop(signal.SIGINT) == 0 and "Traceback" not in board.log
