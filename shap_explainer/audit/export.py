"""One row for each mission, for a spreadsheet."""

import csv
import json
import math
import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from pathlib import Path
from typing import IO, Any

from .. import limits
from ..answers.causes import Status, Verdict
from ..errors import printable
from ..formats.wear_records import Event, outcome_of
from ..planning.outcomes import MEASURED, Lesson
from .findings import Mission
from .robots import moment

_MINUTES = ("predicted_minutes", "base_minutes", "required_minutes", "low_minutes", "high_minutes")
_BATTERY = (
    "distance_m",
    "charge",
    "health",
    "available_minutes",
    "safe_minutes",
    "margin_minutes",
    "needed_minutes",
)
_COLUMNS = ["time_utc", "node", "mission_id", "audit", "status", "verdict", *_MINUTES]
_COLUMNS += ["summary", "method", "model_id", "run_id", "sequence", "problem", "file"]
_COLUMNS += ["robot", *_BATTERY, "advice", "reason"]
_OUTCOME = ("outcome", "minutes_driven", "charge_used", "observed_minutes")
# What a spreadsheet would run as a formula, or turn into another number or a date.
_NOT_KEPT_AS_TEXT = re.compile(
    r"\s*[=+\-@'].*|(?![1-9]\d{0,10}$|0$)\s*\d[\d\s.,:/%eE+-]*", re.DOTALL
)


class Export:
    """Rows wait in `spool` until every feature, and so every column, is known."""

    def __init__(self, spool: IO[str]) -> None:
        self._spool = spool
        self._features: dict[str, None] = {}
        self._outcomes: dict[tuple[str, int], Any] = {}  # by the answer that each is the end of
        self._other_outcomes: list[Any] = []

    def add(self, mission: Mission) -> None:
        message = mission.message
        numbers = {i.name: [i.value, i.minutes] for i in message.contributions[: limits.FEATURES]}
        row = [_time(message), _text(mission.node), _text(message.mission_id)]
        row += [mission.outcome, label(Status, message.status), label(Verdict, message.verdict)]
        row += [getattr(message, field) for field in _MINUTES]
        row += map(_text, (message.summary, message.method, message.model_id, message.run_id))
        row += [message.sequence, _text(mission.detail), _text(str(mission.file))]
        row += [_text(mission.robot), *map(mission.field, _BATTERY)]
        row += [_text(mission.advice), _text(message.reason)]
        self._note_features(numbers)
        print(json.dumps([message.run_id, message.sequence, row, numbers]), file=self._spool)

    def add_wear(self, record: Any) -> None:
        """An outcome joins its answer's row. It has its own if there is none, or it is unsound."""
        if record.event != Event.OUTCOME:
            return
        outcome, answered = outcome_of(record)
        is_measured = record.lesson in MEASURED
        observed = outcome.when_full if is_measured else math.nan
        cells = [Lesson(record.lesson).words, outcome.minutes, outcome.charge_used, observed]
        numbers = {name: [value, ""] for name, value in zip(answered.names, answered.values)}
        self._note_features(numbers)
        alone = (_time(record), _text(record.robot), _text(outcome.mission_id), numbers)
        if is_measured:
            self._outcomes[answered.answer_run_id, answered.answer_sequence] = (cells, *alone)
        else:
            self._other_outcomes.append((cells, *alone))

    def write(self, path: Path) -> None:
        names = sorted(self._features)
        # The byte-order mark tells Excel that this is UTF-8.
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
            headings = [f"{name} ({part})" for name in names for part in ("value", "minutes")]
            writer.writerow([*_COLUMNS, *_OUTCOME, *map(_text, headings)])
            for row, numbers in self._rows():
                row += [cell for name in names for cell in numbers.get(name, ["", ""])]
                writer.writerow(map(_cell, row))

    def _rows(self) -> Iterator[tuple[list[Any], dict[str, list[Any]]]]:
        self._spool.seek(0)
        for run_id, sequence, row, numbers in map(json.loads, self._spool):
            outcome, *_ = self._outcomes.pop((run_id, sequence), [[""] * len(_OUTCOME)])
            yield row + outcome, numbers
        for outcome, time, robot, mission_id, numbers in [
            *self._outcomes.values(),
            *self._other_outcomes,
        ]:
            known = {"time_utc": time, "robot": robot, "mission_id": mission_id}
            yield [known.get(column, "") for column in _COLUMNS] + outcome, numbers

    def _note_features(self, names: Iterable[str]) -> None:
        for name in names:
            if len(self._features) < 10 * limits.FEATURES and len(name) <= limits.NAME_LENGTH:
                self._features[name] = None


def label(kind: type[IntEnum], number: int) -> str:
    """A status or verdict in words. A forged one stays a number."""
    return next(
        (item.name.lower().replace("_", " ") for item in kind if item == number), str(number)
    )


def _time(message: Any) -> str:
    stamp = message.header.stamp
    return moment(stamp.sec + (stamp.nanosec // 10**6 + 0.5) / 1000, "milliseconds")


def _text(text: str) -> str:
    text = printable(text)
    return f"'{text}" if _NOT_KEPT_AS_TEXT.fullmatch(text) else text


def _cell(value: Any) -> Any:
    return "" if isinstance(value, float) and not math.isfinite(value) else value
