"""Starts the explanation node."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription

ARGUMENTS = {
    "config": ("", "The model file. It wins over `config` in params_file."),
    "namespace": ("", "The robot's namespace."),
    "input_topic": ("mission_features", "Where the requests arrive."),
    "params_file": ("", "The node's parameters; config/node_params.yaml lists them."),
}


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_node)])


def _node(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    files = [Path(given["params_file"]).expanduser()] if given["params_file"] else []
    if files and not files[0].is_file():  # launch_ros would only warn, and start the example
        raise FileNotFoundError(f"params_file {files[0]} is not a file; check the path")
    node = Node(
        package="shap_explainer",
        executable="explainer_node",
        name="shap_explainer",
        namespace=given["namespace"],
        arguments=[f"--config={given['config']}" if given["config"] else "--or-example"],
        parameters=files,
        remappings=[("mission_features", given["input_topic"])],
        output="screen",
    )
    return [node]
