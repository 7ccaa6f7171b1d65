"""The usual ways to take bags off a robot, while a real node answers."""

import shutil
import signal

import pytest

from rig.faults import send
from rig.robots import Process, request, running
from rig.synthetic_bags import answers_in
from shap_explainer.audit.auditor import audit
from shap_explainer.audit.trust import Trust

RSYNC = "rsync -a --remove-source-files bags/ depot/"
# The node records more answers after each step.
WAYS = {
    "mv": ["mv bags/* depot/"],
    "mv of the files": ["mv bags/*/*.mcap depot/"],
    "mv of it all": ["mv bags $(mktemp -d -p depot)"],
    "rsync": [f"{RSYNC}; find bags -type d -empty -delete"],
    "rsync and rm": [RSYNC, "rm -rf bags/*"],
    "cp and rm": ["cp -r bags/. depot/", "rm -rf bags/*"],
}


@pytest.mark.parametrize("way", WAYS)
def test_collecting_from_a_busy_node_loses_nothing(cli, tmp_path, state_dir, way):
    if way.startswith("rsync") and not shutil.which("rsync"):
        pytest.skip("rsync is not on the PATH")
    (tmp_path / "depot").mkdir()
    options = {"record_dir": tmp_path / "bags", "record_file_megabytes": 0.05}
    with running(state_dir=state_dir, **options) as (robot, operator):
        operator.ask(request())
        for step in WAYS[way] * 3:
            with Process(["sh", "-c", step], cwd=tmp_path) as tool:
                while tool.process.poll() is None:
                    operator.ask(request())
            count = len(operator.answers) + (more := 60 // len(WAYS[way]))
            send(operator, more, per_second=200)
            operator.wait(lambda count=count: len(operator.answers) == count)
        assert robot.stop() == 0
    (tmp_path / "trust").write_text(cli("key", "--state-dir", state_dir)[1])
    findings = audit([tmp_path], trust=Trust(tmp_path / "trust"))
    assert all(answer.recorded for answer in operator.answers) and answers_in(tmp_path / "depot")
    assert findings.headline.startswith(f"Passed: {count:,} of {count:,} "), findings.problems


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
