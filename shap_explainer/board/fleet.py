"""The robots that have been heard, and the network that they are heard on."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, Protocol

from .. import limits
from ..formats.messages import ExplanationFields, Received
from ..robot.diagnostics import Report
from ..robot.link import Request
from .models import ModelSummary
from .robot import Robot


class Diagnostics(NamedTuple):
    node: str
    reports: dict[str, Report]
    seconds: int  # on the robot's clock


class SpareCharge(NamedTuple):
    node: str
    charge: float


News = Received | Diagnostics | SpareCharge


class FleetLink(Protocol):
    def news(self) -> Iterator[News]:
        """What has come since the last call. It never waits."""

    def forget(self, node: str) -> None:
        """Stop listening to it, until it is found again."""

    async def what_if(self, requests: Mapping[str, Request]) -> dict[str, ExplanationFields]:
        """The answers of those nodes that give one in time. Nothing is recorded."""


class Fleet:
    def __init__(self, on_forgotten: Callable[[str], None]) -> None:
        self._on_forgotten = on_forgotten
        self.robots: dict[str, Robot] = {}

    @property
    def models(self) -> list[ModelSummary]:
        return [robot.model for _, robot in sorted(self.robots.items()) if robot.model]

    def hear(self, news: News, now: float) -> None:
        if not (robot := self.robots.get(news.node) or self._add(news.node, now)):
            return
        if isinstance(news, Diagnostics):
            robot.hear_reports(news.reports, news.seconds, now)
        elif isinstance(news, SpareCharge):
            robot.hear_spare_charge(news.charge, now)
        else:
            robot.hear(news, now)

    def _add(self, node: str, now: float) -> Robot | None:
        """A silent robot stays on show, until its room is needed."""
        if len(self.robots) >= limits.BOARD_ROBOTS:
            oldest = min(self.robots.values(), key=lambda robot: robot.heard_at)
            if not oldest.is_silent(now):
                return None
            del self.robots[oldest.node]
            self._on_forgotten(oldest.node)
        return self.robots.setdefault(node, Robot(node, now))
