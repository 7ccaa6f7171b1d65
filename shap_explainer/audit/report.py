"""The audit as one HTML file that needs no network."""

import json
import math
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from .. import __version__, limits
from ..answers.causes import Status, Verdict
from ..answers.spec import COMPARED_WITH
from ..answers.wording import minutes
from ..errors import printable
from ..views import waterfall
from .charts import Charts, wear_chart
from .export import label
from .findings import VERIFIED, Findings, Mission
from .robots import moment


class Report:
    def __init__(self) -> None:
        self._charts = Charts()
        self._rows: list[str] = []
        self._words: dict[str, int] = {}  # text that repeats is stored once
        self._bytes = self._unlisted = 0

    def add(self, mission: Mission) -> None:
        message = mission.message
        is_verified = mission.outcome == VERIFIED
        if is_verified and message.status == Status.OK:
            self._charts.add(message)
        # Problems get some room of their own, so that a long audit does not crowd them out.
        if self._bytes > limits.REPORT_LIST_BYTES * (0.9 if is_verified else 1):
            self._unlisted += 1
            return
        states = (mission.outcome, label(Status, message.status), label(Verdict, message.verdict))
        compared = COMPARED_WITH.get(message.method, "")
        words = (mission.robot, *states, compared, message.model_id, message.run_id, mission.advice)
        numbers = (
            message.predicted_minutes,
            message.base_minutes,
            mission.field("needed_minutes", message.required_minutes),
            mission.field("available_minutes"),
            mission.field("safe_minutes"),
        )
        # As in the text, a step is shown if it takes minutes or its value is unknown.
        steps = [
            i for i in mission.field("battery", []) if abs(i.minutes) > 0 or i.value != i.value
        ]
        row = [
            printable(message.mission_id, 2 * limits.MISSION_ID_LENGTH),
            message.header.stamp.sec,
            message.sequence,
            self._word(mission.detail or message.reason, 1000),
            *map(_rounded, numbers),
            *map(self._word, words),
            self._parts(message.contributions),
            self._parts(steps),
        ]
        self._rows.append(_in_script(row))
        self._bytes += len(self._rows[-1])

    def write(self, path: Path, findings: Findings) -> None:
        environment = Environment(
            loader=FileSystemLoader(Path(__file__).parent / "page", followlinks=True),
            autoescape=True,
            undefined=StrictUndefined,
        )
        page = environment.get_template("report.html").generate(
            findings=findings,
            charts=self._charts,
            wear_chart=wear_chart,
            moment=moment,
            minutes=minutes,
            rows=self._rows,
            words=_in_script(list(self._words)),
            unlisted=self._unlisted,
            colours=waterfall,
            version=__version__,
        )
        with path.open("w", encoding="utf-8") as file:
            file.writelines(page)

    def _parts(self, items: list[Any]) -> list[list[float | None]]:
        return [
            [self._word(i.name), self._word(i.unit), _rounded(i.value), _rounded(i.minutes)]
            for i in items[: limits.FEATURES]
        ]

    def _word(self, text: str, length: int = 256) -> int:
        text = printable(text, length)
        if text not in self._words:
            self._words[text] = len(self._words)
            self._bytes += len(text) + 100
        return self._words[text]


def _rounded(number: float) -> float | None:
    return float(f"{number:.7g}") if math.isfinite(number) else None


def _in_script(value: object) -> str:
    """JSON that cannot close the script element around it."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
