"""The scenarios against the shipped launch file. test_node.py runs them without launch."""

import unittest

import pytest

launch_testing = pytest.importorskip("launch_testing", reason="launch_testing comes with ROS only")

from ament_index_python.packages import get_package_share_path  # noqa: E402
from launch.actions import IncludeLaunchDescription  # noqa: E402
from launch.launch_description_sources import PythonLaunchDescriptionSource  # noqa: E402
from launch_testing.actions import ReadyToTest  # noqa: E402
from launch_testing.asserts import assertExitCodes  # noqa: E402
from robots import Operator, new_namespace  # noqa: E402
from scenarios import SCENARIOS  # noqa: E402

from launch import LaunchDescription  # noqa: E402


@pytest.mark.launch_test
def generate_test_description():
    path = get_package_share_path("shap_explainer") / "launch" / "explainer.launch.py"
    arguments = {"namespace": new_namespace(), "input_topic": "planned_missions"}
    include = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(path)), launch_arguments=arguments.items()
    )
    return LaunchDescription([include, ReadyToTest()]), arguments


class TestLaunchedNode(unittest.TestCase):
    def test_scenarios(self, namespace, input_topic):
        with Operator(namespace, input_topic) as operator:
            operator.connect()
            for scenario in SCENARIOS:
                scenario(operator)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_it_exits_with_status_0(self, proc_info):
        assertExitCodes(proc_info)
