"""A test that hangs is ended, and so is its node."""

import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

from rig.model_files import ROOT
from rig.robots import PATIENCE, Operator, Process, new_namespace

TESTS = """
import ctypes, pathlib, time
import pytest
from rig.robots import Robot

def deadlock():
    # As a call into DDS does, this holds Python's lock and ignores signals.
    mutex = ctypes.create_string_buffer(64)
    for _ in range(2):
        ctypes.PyDLL(None).pthread_mutex_lock(mutex)

@pytest.fixture
def node():
    with Robot() as robot:
        pathlib.Path("pid").write_text(str(robot.process.pid))
        robot.pause()
        yield

@pytest.fixture
def stuck_teardown():
    yield
    deadlock()

def test_in_python(node):
    time.sleep(600)

def test_in_c(node):
    deadlock()

def test_after_a_failure(node, stuck_teardown):
    assert False
"""


def has_ended(pid):
    return not Path(f"/proc/{pid}/exe").exists()  # which a zombie lacks too


def test_a_hang_fails_says_where_and_leaves_no_node(tmp_path):
    places = {
        "in_python": "time.sleep(600)",
        "in_c": "in deadlock",
        "after_a_failure": "in deadlock",
    }
    command = [sys.executable, "-m", "pytest", "-o", f"pythonpath={ROOT}", "--timeout", "4"]
    with ExitStack() as stack:
        runs = {}
        for test in places:  # side by side, since each only waits
            (folder := tmp_path / test).mkdir()
            shutil.copy(ROOT / "test/conftest.py", folder)
            (folder / "test_stuck.py").write_text(TESTS)
            stuck = Process([*command, f"test_stuck.py::test_{test}"], cwd=folder)
            runs[test] = stack.enter_context(stuck)
        for test, run in runs.items():
            assert run.process.wait(PATIENCE) == 1
            assert "Timeout" in run.log and places[test] in run.log
        pids = [(tmp_path / test / "pid").read_text() for test in places]
        with Operator(new_namespace()) as operator:
            operator.wait(lambda: all(map(has_ended, pids)))
