"""Starts the node, and runs it until something is put in `stop`."""

from queue import SimpleQueue

import rclpy
from rclpy.exceptions import ParameterException
from rclpy.signals import SignalHandlerOptions

from ..errors import InputError


def run(arguments: list[str], stop: SimpleQueue[BaseException | None]) -> None:
    try:
        # rclpy's own handlers would pull the context away in the middle of an answer.
        no_handlers = SignalHandlerOptions.NO
        rclpy.init(args=["explainer_node", *arguments], signal_handler_options=no_handlers)
        node = rclpy.create_node("shap_explainer")
        # Only now, so that DDS finds its peers while these load.
        from .node import ExplainerNode
        from .running import run_until

        explainer = ExplainerNode(node)
    except (ParameterException, RuntimeError) as error:
        raise InputError(f"the node cannot start: {error}; check its --ros-args") from None
    run_until(stop, node, explainer)
    node.destroy_node()
    rclpy.shutdown()
