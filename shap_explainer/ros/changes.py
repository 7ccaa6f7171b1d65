"""Changes several parameters at once, or none of them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rcl_interfaces.srv import SetParameters, SetParametersAtomically
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.parameter_service import ParameterService
from rclpy.qos import qos_profile_parameters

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
        """Make `node` with `start_parameter_services=False`, and do not spin it before this.

        `lock` is held while changes are applied, but not during their slow preparation.
        """
        self._node, self._lock = node, lock
        self._preparers: dict[str, Callable[[Any], Commit]] = {}
        ours = [
            node.create_service(kind, name, serve, qos_profile=qos_profile_parameters)
            for kind, name, serve in (
                (SetParameters, "~/set_parameters", self._on_set_parameters),
                (SetParametersAtomically, "~/set_parameters_atomically", self._on_set_atomically),
            )
        ]
        # rclpy starts all six services or none. Ours come first, so that no early call is lost.
        ParameterService(node)
        replaced = {service.srv_type for service in ours}
        for service in list(node.services):
            if service.srv_type in replaced and service not in ours:
                node.destroy_service(service)

    def allow(self, name: str, prepare: Callable[[Any], Commit]) -> None:
        """`prepare` only checks a value. It returns a function that applies it and cannot fail."""
        self._preparers[name] = prepare

    def _on_set_parameters(self, request: Any, response: Any) -> Any:
        response.results = [self._set(request.parameters)] * len(request.parameters)
        return response

    def _on_set_atomically(self, request: Any, response: Any) -> Any:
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
        give_back_unused()  # loading a model leaves much behind, as does the model it replaced
        return result

    def _is_current(self, parameter: Any) -> bool:
        current = self._node.get_parameter(parameter.name)
        return (current.type_, current.value) == (parameter.type_, parameter.value)
