"""The scenarios against the shipped launch file. test_node.py runs them without launch."""

import unittest
from importlib.util import find_spec

import pytest
from scenarios import SCENARIOS

from rig.robots import Operator, new_namespace
from shap_explainer.shipped import EXAMPLE_MODEL

if find_spec("launch_testing"):
    import launch_testing
    import launch_testing.actions
    import launch_testing.asserts
    from ament_index_python.packages import get_package_share_path
    from launch.actions import IncludeLaunchDescription
    from launch.launch_description_sources import PythonLaunchDescriptionSource

    from launch import LaunchDescription

    @pytest.mark.launch_test
    def generate_test_description():
        path = get_package_share_path("shap_explainer") / "launch" / "explainer.launch.py"
        arguments = {"namespace": new_namespace(), "input_topic": "planned_missions"}
        arguments |= {"odom_topic": "wheels", "imu_topic": "tilt"}
        arguments["config"] = str(EXAMPLE_MODEL)
        source = PythonLaunchDescriptionSource(str(path))
        include = IncludeLaunchDescription(source, launch_arguments=arguments.items())
        return LaunchDescription([include, launch_testing.actions.ReadyToTest()]), arguments

    @launch_testing.post_shutdown_test()
    class TestShutdown(unittest.TestCase):
        def test_it_exits_with_status_0(self, proc_info):
            launch_testing.asserts.assertExitCodes(proc_info)


# Skipping the whole module instead would leave pytest with no test, which fails `colcon test`.
@unittest.skipUnless(find_spec("launch_testing"), "launch_testing comes only with a ROS install")
class TestLaunchedNode(unittest.TestCase):
    def test_scenarios(self, namespace=None, input_topic=None):
        with Operator(namespace, input_topic) as operator:
            operator.connect()
            heard = operator.node.count_subscribers
            operator.wait(lambda: heard(f"{namespace}/wheels") and heard(f"{namespace}/tilt"))
            for scenario in SCENARIOS:
                scenario(operator)
