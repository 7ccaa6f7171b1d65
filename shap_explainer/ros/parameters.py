"""The node's parameters: declaring them, and changing several at once or not at all."""

import os
from collections.abc import Callable
from os.path import expanduser
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rcl_interfaces.srv import SetParameters, SetParametersAtomically
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..errors import ExplainerError, InputError, printable
from ..explainer import Explainer
from ..limits import MB
from ..robot.responder import Recording

Commit = Callable[[], None]


class Changes:
    """Serves both of ROS's services that set parameters.

    rclpy's own would apply a plain call one parameter at a time, and on Humble it has no callback
    for the moment when every check has passed.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._preparers: dict[str, Callable[[Any], Commit]] = {}
        ours = {SetParameters: self._on_each, SetParametersAtomically: self._on_all}
        for service in node.services:
            service.callback = ours.get(service.srv_type, service.callback)

    def allow(self, name: str, prepare: Callable[[Any], Commit]) -> None:
        """`prepare` checks a value and changes nothing. What it returns cannot fail."""
        self._preparers[name] = prepare

    def _on_each(self, request: Any, response: Any) -> Any:
        response.results = [self._set(request.parameters)] * len(request.parameters)
        return response

    def _on_all(self, request: Any, response: Any) -> Any:
        response.result = self._set(request.parameters)
        return response

    def _set(self, messages: list[Any]) -> Any:
        node = self._node
        try:
            asked = [*map(Parameter.from_parameter_msg, messages)]
            # `ros2 param load` also sends the read-only ones, with the values that they have.
            new = [p for p in asked if p.name in self._preparers or not self._is_current(p)]
            commits = [self._preparers[p.name](p.value) for p in new if p.name in self._preparers]
            result = node.set_parameters_atomically(new)
        except (ExplainerError, ParameterException, ValueError) as error:
            result = SetParametersResult(successful=False, reason=printable(str(error)))
        if result.successful:
            for commit in commits:
                commit()
        else:
            node.get_logger().warning(f"Keeping the old parameters: {result.reason}")
        return result

    def _is_current(self, parameter: Any) -> bool:
        current = self._node.get_parameter(parameter.name)
        return (current.type_, current.value) == (parameter.type_, parameter.value)


def declare_config(node: Node, explicit: str | None) -> str:
    """`explicit` is no parameter, as ROS lets the order of a file's sections decide among those."""
    about = ParameterDescriptor(description="The model file. Set it to swap the model.")
    return node.declare_parameter("config", explicit or "", about, bool(explicit)).value


def load_model(config: object) -> Explainer:
    if not config or not isinstance(config, str):
        raise InputError("config names no model file; pass --ros-args -p config:=FILE")
    return Explainer.from_yaml(expanduser(config))  # noqa: PTH111 (pathlib raises for ~typo)


def declare_recording(node: Node) -> Recording | None:
    home = Path(os.getenv("ROS_HOME") or "~/.ros").expanduser()
    about = ParameterDescriptor(description="Where audit bags go. Empty: nowhere.", read_only=True)
    folder = node.declare_parameter("record_dir", str(home / "shap_explainer"), about).value
    file_bytes = _size(node, "record_file_megabytes", 8, "The size at which the next file starts.")
    reserve = _size(
        node, "record_reserve_megabytes", 500, "Free space that is never recorded into."
    )
    if not folder:
        return None
    name = node.get_fully_qualified_name()
    return Recording(Path(folder).expanduser().absolute(), name, file_bytes, reserve)


def _size(node: Node, name: str, default: int, description: str) -> int:
    # Dynamic typing, because ROS would refuse either 8 or 0.5 for a parameter of one type.
    about = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
    megabytes = node.declare_parameter(name, default, about).value
    if type(megabytes) not in (int, float) or not 0 <= megabytes < float("inf"):
        raise InputError(f"{name} is {megabytes!r}; give a number of zero or more")
    return int(megabytes * MB)
