"""The launch file inside a robot's own, where ROS has `launch`."""

import shutil
import signal

import pytest
from sensor_msgs.msg import BatteryState

from rig.model_files import example_with
from rig.robots import Operator, Process, new_namespace, request
from shap_explainer import Cause

PARENT = """
<launch>
  <arg name="namespace"/>
  <arg name="params_file"/>
  <let name="ours" value="$(find-pkg-share shap_explainer)/launch/explainer.launch.py"/>
  <group>
    <push-ros-namespace namespace="$(var namespace)"/>
    <include file="$(var ours)"/>
  </group>
  <group>
    <push-ros-namespace namespace="$(var namespace)_told"/>
    <include file="$(var ours)"><arg name="namespace" value="$(var namespace)_told"/></include>
  </group>
  <let name="top" value="$(var namespace)"/>
  <include file="$(var ours)">
    <arg name="namespace" value="$(var top)_a"/>
    <arg name="config" value="{config}"/>
    <arg name="battery_topic" value="power"/>
    <arg name="odom_topic" value="wheels"/>
    <arg name="imu_topic" value="tilt"/>
  </include>
  <include file="$(var ours)"><arg name="namespace" value="$(var top)_b"/></include>
  <arg name="input_topic" default="the_parents_own"/>
  <log message="input_topic is $(var input_topic)"/>
</launch>
"""


@pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 launch comes only with a ROS install")
def test_each_include_takes_only_its_own_arguments(tmp_path):
    ours, theirs = (example_with(tmp_path, "160", n, name=f"{n}.yaml") for n in ("170", "999"))
    (tmp_path / "nav2.yaml").write_text(f"/**:\n  ros__parameters: {{config: {theirs}}}")
    (tmp_path / "robot.launch.xml").write_text(PARENT.format(config=ours))
    top = new_namespace()
    command = ["ros2", "launch", tmp_path / "robot.launch.xml", f"namespace:={top.strip('/')}"]
    with Process([*command, f"params_file:={tmp_path}/nav2.yaml"], ending=signal.SIGINT) as launch:
        for namespace in (top, f"{top}_told", f"{top}_b"):
            with Operator(namespace) as operator:
                assert Cause.EXAMPLE_MODEL in operator.connect().ask(request()).causes
        with Operator(f"{top}_a") as operator:
            operator.connect().tell("power", BatteryState(percentage=0.5))
            answer = operator.ask(request())
            heard = operator.node.count_subscribers
            operator.wait(lambda: heard(f"{top}_a/wheels") and heard(f"{top}_a/tilt"))
        assert (round(answer.predicted_minutes), answer.charge) == (76, 0.5)
        assert "input_topic is the_parents_own" in launch.log
