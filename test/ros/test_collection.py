"""The usual ways to take bags off a robot, while a real node answers."""

import shutil
import signal
import subprocess

import pytest

from rig.faults import send
from rig.robots import request, running
from rig.synthetic_bags import answers_in
from shap_explainer.audit.auditor import audit
from shap_explainer.audit.trust import Trust

WAYS = {
    "mv": "mv bags/* depot/",
    "mv of the files": "mv bags/*/*.mcap depot/",
    "mv of it all": "mv bags $(mktemp -d -p depot)",
    "rsync": "rsync -a --remove-source-files bags/ depot/; find bags -type d -empty -delete",
    "rsync and rm": "rsync -a --remove-source-files bags/ depot/; sleep 0.1; rm -rf bags/*",
    "cp and rm": "cp -r bags/. depot/; sleep 0.2; rm -rf bags/*",
}


@pytest.mark.parametrize("way", WAYS)
def test_collecting_from_a_busy_node_loses_nothing(cli, tmp_path, state_dir, way):
    if way.startswith("rsync") and not shutil.which("rsync"):
        pytest.skip("rsync is not on the PATH")
    (tmp_path / "depot").mkdir()
    options = {"record_dir": tmp_path / "bags", "record_file_megabytes": 0.05}
    with running(state_dir=state_dir, **options) as (robot, operator):
        operator.ask(request())
        script = f"for turn in 1 2 3 4 5; do sleep 0.3; {WAYS[way]}; done"
        with subprocess.Popen(script, shell=True, cwd=tmp_path):
            send(operator, 599, per_second=200)
        operator.wait(lambda: len(operator.answers) == 600)
        assert robot.stop() == 0
    (tmp_path / "trust").write_text(cli("key", "--state-dir", state_dir)[1])
    findings = audit([tmp_path], trust=Trust(tmp_path / "trust"))
    assert all(answer.recorded for answer in operator.answers) and answers_in(tmp_path / "depot")
    assert findings.headline.startswith("Passed: 600 of 600 "), findings.problems


def test_an_idle_node_seals_its_answers_and_saves_a_deleted_file_again(tmp_path):
    with running(record_dir=tmp_path) as (robot, operator):
        operator.ask(request())
        operator.wait(lambda: audit([tmp_path]).seals == {"sealed": 1})
        operator.ask(request())
        shutil.rmtree(next(tmp_path.iterdir()))
        operator.wait(lambda: list(tmp_path.glob("*/*.mcap")))
        robot.stop(signal.SIGKILL)
    findings = audit([tmp_path])
    assert findings.passed and findings.seals == {"sealed": 2}
