import errno
import os
import shutil

import pytest
import yaml
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader
from synthetic_bags import card, encode, exchange, topics

from shap_explainer.audit.auditor import audit
from shap_explainer.bags.recorder import Recorder
from shap_explainer.bags.series import BagSeries
from shap_explainer.health import Level


@pytest.fixture
def recording(tmp_path, example):
    def start(file_bytes=10**6, reserve=0):
        recorder = Recorder(
            BagSeries(tmp_path / "run", topics(), file_bytes, reserve), encode(card(example))[1]
        )

        def record(sequence):
            sent = []
            recorder.record([*map(encode, exchange(example, sequence))], sequence, sent.append)
            (is_recorded,) = sent
            return is_recorded

        return recorder, record

    return start


def test_an_answer_is_written_and_synced_before_it_is_sent(
    recording, tmp_path, example, monkeypatch
):
    recorder, _ = recording()
    recorder.report()
    events, sync = [], os.fsync
    monkeypatch.setattr(
        os, "fsync", lambda file: (sync(file), events.append(audit([tmp_path]).explanations))
    )
    recorder.record([*map(encode, exchange(example, 1))], 1, events.append)
    assert events == [1, True]


def test_files_rotate_and_each_is_a_standard_bag_that_audits_alone(recording, tmp_path):
    recorder, record = recording(file_bytes=3000)
    assert all(map(record, range(1, 13)))
    recorder.close()
    files = sorted(tmp_path.glob("run/*"))
    assert [file.name for file in files] == [f"run_{n}.mcap" for n in range(3)]
    for file in files:
        assert audit([file]).passed
        with AnyReader([file]) as reader:  # which decodes by the definitions in the file
            decoded = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()]
        assert decoded[0].formula and decoded[2].mission_id == decoded[1].mission_id
    with files[0].open("rb") as file:
        channels = make_reader(file, validate_crcs=True).get_summary().channels.values()
    assert [
        yaml.safe_load(c.metadata["offered_qos_profiles"])[0]["durability"] for c in channels
    ] == [2, 1, 1]


def test_an_existing_file_is_never_overwritten(recording, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/run_0.mcap").write_text("older")
    recorder, record = recording()
    recorder.report()
    assert record(1) and (tmp_path / "run/run_0.mcap").read_text() == "older"


def test_a_deleted_folder_is_started_again(recording, tmp_path):
    _, record = recording()
    assert record(1)
    shutil.rmtree(tmp_path / "run")
    assert record(2) and audit([tmp_path]).counts["verified"] == 1


def test_the_reserve_is_never_recorded_into(recording, tmp_path):
    recorder, record = recording(reserve=2 * shutil.disk_usage(tmp_path).total)
    assert not record(1) and not list(tmp_path.iterdir())
    report = recorder.report()
    assert report.level is Level.ERROR and "reserve" in report.message


def test_a_failing_disk_leaves_no_litter_and_recording_resumes(recording, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    recorder, record = recording()
    assert record(1)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        assert not any(map(record, range(2, 9)))
        assert "Input/output error" in recorder.report().message
    report = recorder.report()
    assert (report.level, report.values["not recorded"]) == (Level.OK, 7)
    assert record(9) and len(list(tmp_path.glob("run/*"))) == 2
    assert audit([tmp_path]).counts["missing"] == 6
