"""Changes several parameters at once, or none of them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rcl_interfaces.srv import SetParameters, SetParametersAtomically
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..errors import ExplainerError, printable
from ..robot.diagnostics import Level
from .log import log
from .memory import give_back_unused

Commit = Callable[[], None]


class Changes:
    """Serves both of ROS's services that set parameters.

    rclpy's own would apply a plain call one parameter at a time, and on Humble it has no callback
    for the moment when every check has passed.
    """

    def __init__(self, node: Node, lock: AbstractContextManager[object]) -> None:
        """`lock` is held while changes are applied, but not during their slow preparation."""
        self._node, self._lock = node, lock
        self._preparers: dict[str, Callable[[Any], Commit]] = {}
        ours = {
            SetParameters: self._on_set_parameters,
            SetParametersAtomically: self._on_set_parameters_atomically,
        }
        for service in node.services:
            service.callback = ours.get(service.srv_type, service.callback)

    def allow(self, name: str, prepare: Callable[[Any], Commit]) -> None:
        """`prepare` only checks a value. It returns a function that applies it and cannot fail."""
        self._preparers[name] = prepare

    def _on_set_parameters(self, request: Any, response: Any) -> Any:
        response.results = [self._set(request.parameters)] * len(request.parameters)
        return response

    def _on_set_parameters_atomically(self, request: Any, response: Any) -> Any:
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
            with self._lock:
                for commit in commits:
                    commit()
        else:
            log(node, f"Keeping the old parameters: {result.reason}", Level.WARN)
        give_back_unused()  # of loading a model, and of the one that it replaced
        return result

    def _is_current(self, parameter: Any) -> bool:
        current = self._node.get_parameter(parameter.name)
        return (current.type_, current.value) == (parameter.type_, parameter.value)
