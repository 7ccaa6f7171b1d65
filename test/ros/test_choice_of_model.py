"""Which model runs: an explicit argument, then the parameter file, then the example in doubt.

Each case runs the node as the launch file does and, where ROS has it, through `ros2 launch`.
"""

import shutil
import signal

import pytest
from diagnostic_msgs.msg import DiagnosticStatus

from rig.model_files import example_with
from rig.robots import NODE, Operator, Process, new_namespace, request
from shap_explainer import Cause, Verdict
from shap_explainer.audit.auditor import audit
from shap_explainer.shipped import EXAMPLE_MODEL


@pytest.fixture(params=["directly", "by launch"])
def start(request, tmp_path):
    if request.param == "by launch" and not shutil.which("ros2"):
        pytest.skip("ros2 launch comes only with a ROS install")
    namespace, file = new_namespace(), tmp_path / "params.yaml"

    def run(argument=None, in_file=None):
        # With the wildcard first, a section that names the node would beat a later `-p`.
        text = f"/**:\n  ros__parameters: {{record_dir: {tmp_path}}}\n"
        if in_file:
            text += f"{namespace}/shap_explainer:\n  ros__parameters: {{config: {in_file}}}"
        file.write_text(text)
        if request.param == "directly":
            command = [*NODE, f"--config={argument}" if argument else "--or-example", "--ros-args"]
            return Process([*command, "-r", f"__ns:={namespace}", "--params-file", file])
        command = ["ros2", "launch", "shap_explainer", "explainer.launch.py"]
        command += [f"namespace:={namespace}", f"params_file:={file}"]
        if argument:
            command.append(f"config:={argument}")
        return Process(command, ending=signal.SIGINT)

    with Operator(namespace) as operator:
        yield run, operator


@pytest.mark.parametrize(("is_explicit", "top"), [(True, 180), (False, 170)])
def test_an_explicit_argument_wins_and_then_the_file(start, tmp_path, is_explicit, top):
    run, operator = start
    in_file, explicit = (example_with(tmp_path, "160", n, name=f"{n}.yaml") for n in ("170", "180"))
    with run(explicit if is_explicit else None, in_file):
        answer = operator.connect().ask(request(required_minutes=60, charge=1))
        assert operator.parameter("config").string_value.endswith(f"{top}.yaml")
    assert (answer.predicted_minutes, answer.verdict) == (
        pytest.approx(top - 94.405),
        Verdict.ENOUGH,
    )


def test_with_neither_the_example_runs_in_doubt_until_a_model_is_chosen(start, tmp_path):
    run, operator = start
    with run():
        status, _ = operator.connect().status("answers")
        assert status.level == DiagnosticStatus.WARN and "set config" in status.message
        answer = operator.ask(request(required_minutes=60, charge=1))
        assert (answer.verdict, list(answer.causes)) == (Verdict.UNKNOWN, [Cause.EXAMPLE_MODEL])
        assert answer.predicted_minutes == pytest.approx(65.595) and "set config" in answer.reason
        assert operator.set_config(EXAMPLE_MODEL).successful
        assert operator.ask(request(required_minutes=60, charge=1)).verdict == Verdict.ENOUGH
        # The first answer stays a warning for ten seconds, but no longer one about every verdict.
        settled = ("recent missions were in doubt", "answering")
        operator.status("answers", lambda status: status.message in settled)
    assert audit([tmp_path]).counts["verified"] == 2
