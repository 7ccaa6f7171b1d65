"""Starts the explanation node."""

from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    def shipped(name: str) -> PathJoinSubstitution:
        return PathJoinSubstitution([FindPackageShare("shap_explainer"), "config", name])

    arguments = {
        "config": (shipped("delivery_robot.yaml"), "The model file."),
        "namespace": ("", "The robot's namespace."),
        "input_topic": ("mission_features", "Where the requests arrive."),
        "params_file": (shipped("node_params.yaml"), "The node's other parameters."),
    }
    node = Node(
        package="shap_explainer",
        executable="explainer_node",
        name="shap_explainer",
        namespace=LaunchConfiguration("namespace"),
        parameters=[
            LaunchConfiguration("params_file"),
            {"config": ParameterValue(LaunchConfiguration("config"), value_type=str)},
        ],
        remappings=[("mission_features", LaunchConfiguration("input_topic"))],
        output="screen",
    )
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]
    return LaunchDescription([*declarations, node])
