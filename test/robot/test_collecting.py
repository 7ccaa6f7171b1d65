"""Bags are taken off a robot while it runs. ros/test_collection.py does so with the real tools."""

import errno
import os
import shutil

import pytest

from shap_explainer import limits
from shap_explainer.audit.auditor import audit


@pytest.fixture
def depot(tmp_path_factory):
    return tmp_path_factory.mktemp("depot")


def ask(robot, count):
    assert all(robot.ask().recorded for _ in range(count))


def clear(folder):
    for run in folder.iterdir():
        shutil.rmtree(run)


def is_whole(answers, *folders):
    findings = audit(folders)
    assert findings.headline.startswith(f"Passed: {answers} of {answers} "), findings.problems
    return findings.seals == {"sealed": answers}


@pytest.mark.parametrize("is_idle", [True, False])
def test_a_moved_folder_is_closed_and_recording_goes_on_under_a_new_name(
    desk, tmp_path, depot, is_idle
):
    robot = desk()
    for _ in range(3):
        ask(robot, 2)
        (folder,) = tmp_path.iterdir()
        folder.rename(depot / folder.name)  # which fails for a name that is taken
        if is_idle:
            robot.settle()
            assert not list(tmp_path.iterdir()) and not audit([depot]).seals["unsealed"]
    robot.responder.close()
    assert is_whole(6, tmp_path, depot)


@pytest.mark.parametrize("file_bytes", [10**6, 2500], ids=["one file", "new files meanwhile"])
@pytest.mark.parametrize("then", ["settle", "ask", "close"])
def test_what_is_written_between_a_copy_and_the_deletion_is_saved_again(
    desk, tmp_path, depot, file_bytes, then
):
    robot = desk(file_bytes=file_bytes)
    ask(robot, 2)
    shutil.copytree(tmp_path, depot, dirs_exist_ok=True)
    ask(robot, 9)
    clear(tmp_path)
    {"settle": robot.settle, "ask": robot.ask, "close": robot.responder.close}[then]()
    answers = 11 + (then == "ask")
    assert +audit([tmp_path, depot]).counts == {"verified": answers}
    robot.responder.close()
    assert is_whole(answers, tmp_path, depot)


def test_a_file_that_was_saved_again_stays_until_it_has_been_copied(desk, tmp_path, depot):
    robot = desk()
    ask(robot, 3)
    for _ in range(3):
        clear(tmp_path)
        robot.settle()
    (file,) = tmp_path.glob("*/*.mcap")
    shutil.copy(file, depot)
    clear(tmp_path)
    robot.settle()
    assert not list(tmp_path.iterdir()) and audit([depot]).seals == {"sealed": 3}


def test_old_files_are_let_go_and_few_are_held(desk, tmp_path, monkeypatch):
    def held():
        links = [f"/proc/self/fd/{number}" for number in os.listdir("/proc/self/fd")]  # noqa: PTH208
        return len(
            {path for path in map(os.path.realpath, links) if path.startswith(str(tmp_path))}
        )

    monkeypatch.setattr(limits, "HELD_FILES", 3)
    robot = desk(file_bytes=1)
    ask(robot, 9)
    assert held() == 3 + 1
    robot.responder.close()
    assert held() == 0
    monkeypatch.setattr(limits, "HELD_MINUTES", 0)
    robot = desk(file_bytes=1)
    ask(robot, 3)
    robot.settle()
    assert held() == 1


def test_a_deleted_file_is_kept_until_the_disk_takes_it_again(desk, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    robot = desk()
    ask(robot, 3)
    robot.settle()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        clear(tmp_path)
        robot.settle()
        assert "No space left" in robot.report("recording").message
    robot.settle()
    robot.responder.close()
    assert is_whole(3, tmp_path)


def test_a_file_that_is_copied_and_then_emptied_is_left_for_a_new_one(desk, tmp_path, depot):
    robot = desk()
    ask(robot, 3)
    robot.settle()
    (file,) = tmp_path.glob("*/*.mcap")
    shutil.copy(file, depot)
    os.truncate(file, 0)
    ask(robot, 2)
    robot.responder.close()
    assert not file.stat().st_size and is_whole(5, tmp_path, depot)
