"""The explanation node: wires a `Responder` to topics, services and parameters."""

from typing import Any

from rclpy.node import Node

from .. import srv
from ..errors import printable
from ..explainer import Explainer
from ..formats.definitions import EXPLANATION
from ..robot.diagnostics import Board
from ..robot.link import Request
from ..robot.responder import Responder
from ..shipped import EXAMPLE_MODEL
from .diagnostics import Diagnostics
from .link import RosLink, to_message, to_request
from .parameters import Changes, Commit, declare_config, declare_recording, load_model
from .requests import Requests


class ExplainerNode:
    def __init__(self, node: Node, config: str | None, or_example: bool) -> None:
        self._log = node.get_logger()
        config = declare_config(node, config)
        is_chosen = bool(config) or not or_example
        explainer = load_model(config if is_chosen else str(EXAMPLE_MODEL))
        board = Board()
        self.diagnostics = Diagnostics(node, board)
        Requests(node, board, self._on_request)
        link = RosLink(node)
        self.responder = Responder(board, link, explainer, declare_recording(node), is_chosen)
        node.create_service(srv.Explain, "~/explain", self._on_what_if)
        Changes(node).allow("config", self._prepare_model)
        if self.responder.folder:
            self._log.info(f"Audit bags go to {printable(str(self.responder.folder))}")
        self._announce(explainer)

    def _on_request(self, request: Request | None) -> None:
        self.responder.answer(request)

    def _on_what_if(self, question: Any, response: Any) -> Any:
        answer = self.responder.what_if(to_request(question.features))
        response.explanation = to_message(EXPLANATION, answer)
        return response

    def _prepare_model(self, config: object) -> Commit:
        explainer = load_model(config)

        def swap() -> None:
            self.responder.use(explainer)
            self._announce(explainer)

        return swap

    def _announce(self, explainer: Explainer) -> None:
        model = explainer.info
        self._log.info(f"Explaining {model.name} ({model.model_id}), method {model.method}.")
