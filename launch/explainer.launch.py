"""Starts the explanation node. It can be included more than once, and beside other stacks."""

import inspect
from pathlib import Path

import yaml
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
)
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription

ARGUMENTS = {
    "config": ("", "The model file. It wins over `config` in params_file."),
    "namespace": ("", "The robot's namespace."),
    "input_topic": ("mission_features", "Where the requests arrive."),
    "battery_topic": ("battery_state", "Where the battery's sensor_msgs/BatteryState arrives."),
    "outcome_topic": ("mission_outcomes", "Where the outcomes of missions arrive."),
    "odom_topic": ("odom", "Where the robot's nav_msgs/Odometry arrives."),
    "imu_topic": ("imu", "Where a sensor_msgs/Imu arrives, if there is one."),
    "pose_topic": ("pose", "Where poses in the map's frame arrive, such as amcl_pose, if any do."),
    "nav2": ("", "true makes each of Nav2's goals a mission. It wins over params_file."),
    "params_file": ("", "The node's parameters; config/node_params.yaml lists them."),
}


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    # The group keeps our defaults from becoming those of files that are included later.
    return LaunchDescription([GroupAction([*declarations, OpaqueFunction(function=_node)])])


def _node(context: LaunchContext) -> list[Node]:
    given = _own_arguments(context)
    files = [Path(given["params_file"]).expanduser()] if given["params_file"] else []
    if files and not files[0].is_file():  # launch_ros would only warn, and start the example
        raise FileNotFoundError(f"params_file {files[0]} is not a file; check the path")
    pushed = context.launch_configurations.get("ros_namespace", "")
    is_pushed_already = f"/{pushed.strip('/')}".endswith(f"/{given['namespace'].strip('/')}")
    nav2 = [{"nav2": yaml.safe_load(given["nav2"])}] if given["nav2"] else []
    node = Node(
        package="shap_explainer",
        executable="explainer_node",
        name="shap_explainer",
        namespace="" if is_pushed_already else given["namespace"],
        arguments=[f"--config={given['config']}" if given["config"] else "--or-example"],
        parameters=[*files, *nav2],
        remappings=[
            ("mission_features", given["input_topic"]),
            ("mission_outcomes", given["outcome_topic"]),
            ("battery_state", given["battery_topic"]),
            ("odom", given["odom_topic"]),
            ("imu", given["imu_topic"]),
            ("pose", given["pose_topic"]),
        ],
        output="screen",
    )
    return [node]


def _own_arguments(context: LaunchContext) -> dict[str, str]:
    """The arguments that were passed to this file, and the defaults of the rest.

    launch keeps all files' arguments in one table, where a parent's params_file or another robot's
    config looks like our own. Only the action that included us knows, and only the stack has it.
    """
    values = {name: context.launch_configurations[name] for name in ARGUMENTS}
    visited = (frame.frame.f_locals.get("entity") for frame in inspect.stack(context=0))
    include = next((each for each in visited if isinstance(each, IncludeLaunchDescription)), None)
    if include is None:
        return values
    passed = {
        perform_substitutions(context, normalize_to_list_of_substitutions(name))
        for name, _ in include.launch_arguments
    }
    return {name: values[name] if name in passed else ARGUMENTS[name][0] for name in ARGUMENTS}
