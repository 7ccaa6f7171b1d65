import errno
import os
import shutil
import threading
import time

import pytest
import yaml
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from shap_explainer import limits
from shap_explainer.audit.auditor import audit
from shap_explainer.robot import disk
from shap_explainer.robot.diagnostics import Level


def recovered(robot):
    deadline = time.monotonic() + 30
    while (report := robot.report("recording")).level is not Level.OK:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return report


def test_an_answer_is_written_and_synced_before_it_is_sent(desk, tmp_path, monkeypatch):
    robot = desk()
    recovered(robot)
    events, sync = [], os.fsync
    monkeypatch.setattr(disk, "TIMEOUT_SECONDS", 60)  # this sync also runs an audit
    monkeypatch.setattr(
        os, "fsync", lambda file: (sync(file), events.append(audit([tmp_path]).explanations))
    )
    robot.on_publish = lambda: events.append("sent")
    assert robot.ask().recorded and events == [1, "sent"]


def test_one_thread_does_all_the_writing(desk, monkeypatch):
    threads, sync = set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: (threads.add(threading.get_ident()), sync(file)))
    robot = desk(file_bytes=1)
    assert robot.ask().recorded and robot.ask().recorded and recovered(robot)
    robot.responder.close()
    assert len(threads) == 1 and threading.get_ident() not in threads


def test_files_rotate_and_each_is_a_standard_bag_that_audits_alone(desk):
    robot = desk(file_bytes=3000)
    assert all(robot.ask().recorded for _ in range(12))
    robot.responder.close()
    folder = robot.responder.recorder.folder
    files = sorted(folder.iterdir())
    assert len(files) > 2 and folder.name.startswith("r1_node_")
    assert [file.name for file in files] == [f"{folder.name}_{n}.mcap" for n in range(len(files))]
    for file in files:
        assert audit([file]).passed
        with AnyReader([file]) as reader:  # which decodes by the definitions in the file
            decoded = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()]
        assert decoded[0].formula and decoded[3].mission_id == decoded[2].mission_id
    with files[0].open("rb") as file:
        channels = make_reader(file, validate_crcs=True).get_summary().channels.values()
    profiles = [yaml.safe_load(c.metadata["offered_qos_profiles"])[0] for c in channels]
    assert [profile["durability"] for profile in profiles] == [2, 1, 1, 1, 1, 2, 1]


def test_an_existing_file_is_never_overwritten(desk):
    robot = desk(file_bytes=1)
    assert robot.ask().recorded
    folder = robot.responder.recorder.folder
    (older := folder / f"{folder.name}_1.mcap").write_text("older")
    assert robot.ask().recorded and older.read_text() == "older"


def test_the_reserve_is_never_recorded_into(desk, tmp_path):
    robot = desk(reserve=2 * shutil.disk_usage(tmp_path).total)
    assert not robot.ask().recorded and not list(tmp_path.iterdir())
    report = robot.report("recording")
    assert report.level is Level.ERROR and "reserve" in report.message


def test_a_failing_disk_leaves_no_litter_and_recording_resumes(desk, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    robot = desk()
    assert robot.ask().recorded
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        assert not any(robot.ask().recorded for _ in range(7))
        assert "Input/output error" in robot.report("recording").message
    assert recovered(robot).values["not recorded"] == 7
    assert robot.ask().recorded and len(list(robot.responder.recorder.folder.iterdir())) == 2
    assert audit([tmp_path]).counts["missing"] == 6


@pytest.mark.parametrize(("room", "missing"), [(10**6, 0), (1, 19)])
def test_answers_wait_in_bounded_memory_for_a_stalled_disk(
    desk, tmp_path, monkeypatch, room, missing
):
    robot, is_back, sync = desk(), threading.Event(), os.fsync
    assert robot.ask().recorded
    monkeypatch.setattr(limits, "UNWRITTEN_BYTES", room)
    monkeypatch.setattr(os, "fsync", lambda file: (is_back.wait(60), sync(file)))
    assert not any(robot.ask().recorded for _ in range(20))
    assert "does not respond" in robot.report("recording").message
    is_back.set()
    assert recovered(robot) and robot.ask().recorded
    counts = audit([tmp_path]).counts
    assert (counts["verified"], counts["missing"]) == (22 - missing, missing)
