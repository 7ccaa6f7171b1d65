import json
import os
import re

from shap_explainer.audit.auditor import audit
from shap_explainer.robot.diagnostics import Level


def test_the_key_is_made_once_kept_private_and_never_enters_a_bag(cli, desk, state_dir, tmp_path):
    status, line, _ = cli("key", "--robot", "r1", "--state-dir", state_dir)
    assert status == 0 and re.fullmatch(r"ed25519:[0-9a-f]{64} r1\n", line)
    (file,) = (state_dir / "r1").iterdir()
    assert file.stat().st_mode & 0o777 == 0o600
    robot = desk(state_dir=state_dir)
    robot.ask()
    report = robot.report("recording")
    robot.responder.close()
    assert report.values["key"] == line.split()[0] == audit([tmp_path]).run_list[0].key
    secret = json.loads(file.read_text())["data"]["private"]
    (bag,) = tmp_path.glob("*/*.mcap")
    assert not any(form in bag.read_bytes() for form in (secret.encode(), bytes.fromhex(secret)))
    assert secret not in repr(report) + line


def test_with_no_name_it_prints_the_robots_that_have_run_here_or_else_the_host(
    cli, desk, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("ROS_HOME", str(home := tmp_path_factory.mktemp("used")))
    for name in ("depot/r 2", "r1"):
        desk(state_dir=home / "shap_explainer_state", name=name).ask()
    assert [line[73:] for line in cli("key")[1].splitlines()] == ["depot/r 2", "r1"]
    monkeypatch.setenv("ROS_HOME", str(tmp_path_factory.mktemp("new")))
    _, line, errors = cli("key")
    assert line.split()[1] == os.uname().nodename and "--robot NAME" in errors
    assert cli("key")[1:] == (line, "")


def test_a_damaged_key_is_never_replaced_and_stops_no_record(cli, desk, state_dir, tmp_path):
    cli("key", "--robot", "r1", "--state-dir", state_dir)
    (file := state_dir / "r1/key.json").write_text("damaged")
    robot = desk(state_dir=state_dir)
    assert robot.ask().recorded
    report = robot.report("recording")
    assert report.level is Level.ERROR and "temporary key" in report.message
    status, _, errors = cli("key", "--state-dir", state_dir)
    assert status == 2 and "restore it" in errors and file.read_text() == "damaged"
    robot.responder.close()
    assert audit([tmp_path]).seals == {"sealed": 1}
