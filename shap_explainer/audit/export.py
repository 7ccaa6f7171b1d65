"""One row for each mission, for a spreadsheet."""

import csv
import json
import math
import re
from datetime import datetime, timedelta
from enum import IntEnum
from pathlib import Path
from typing import IO, Any

from .. import limits
from ..answers.causes import Status, Verdict
from ..errors import printable
from .findings import Mission

_MINUTES = ("predicted_minutes", "base_minutes", "required_minutes", "low_minutes", "high_minutes")
_BATTERY = ("distance_m", "charge", "health", "available_minutes", "safe_minutes", "needed_minutes")
_COLUMNS = ["time_utc", "node", "mission_id", "audit", "status", "verdict", *_MINUTES]
_COLUMNS += ["summary", "method", "model_id", "run_id", "sequence", "problem", "file"]
_COLUMNS += ["robot", *_BATTERY, "advice", "reason"]
# What a spreadsheet would run as a formula, or turn into another number or a date.
_NOT_KEPT_AS_TEXT = re.compile(
    r"\s*[=+\-@'].*|(?![1-9]\d{0,10}$|0$)\s*\d[\d\s.,:/%eE+-]*", re.DOTALL
)


class Export:
    """Rows wait in `spool` until every feature, and so every column, is known."""

    def __init__(self, spool: IO[str]) -> None:
        self._spool = spool
        self._features: dict[str, None] = {}

    def add(self, mission: Mission) -> None:
        message = mission.message
        numbers = {i.name: [i.value, i.minutes] for i in message.contributions[: limits.FEATURES]}
        for name in numbers:
            if len(self._features) < 10 * limits.FEATURES and len(name) <= limits.NAME_LENGTH:
                self._features[name] = None
        stamp = message.header.stamp
        time = datetime(1970, 1, 1) + timedelta(
            seconds=stamp.sec, milliseconds=stamp.nanosec // 10**6
        )
        row = [time.isoformat(" ", "milliseconds"), _text(mission.node), _text(message.mission_id)]
        row += [mission.outcome, label(Status, message.status), label(Verdict, message.verdict)]
        row += [getattr(message, field) for field in _MINUTES]
        row += map(_text, (message.summary, message.method, message.model_id, message.run_id))
        row += [message.sequence, _text(mission.detail), _text(str(mission.file))]
        row += [_text(mission.robot), *map(mission.field, _BATTERY)]
        row += [_text(mission.advice), _text(message.reason)]
        print(json.dumps([row, numbers]), file=self._spool)

    def write(self, path: Path) -> None:
        names = sorted(self._features)
        self._spool.seek(0)
        # The byte-order mark tells Excel that this is UTF-8.
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
            headings = [f"{name} ({part})" for name in names for part in ("value", "minutes")]
            writer.writerow([*_COLUMNS, *map(_text, headings)])
            for row, numbers in map(json.loads, self._spool):
                row += [cell for name in names for cell in numbers.get(name, ["", ""])]
                writer.writerow(map(_cell, row))


def label(kind: type[IntEnum], number: int) -> str:
    """A status or verdict in words. A forged one stays a number."""
    return next(
        (item.name.lower().replace("_", " ") for item in kind if item == number), str(number)
    )


def _text(text: str) -> str:
    text = printable(text)
    return f"'{text}" if _NOT_KEPT_AS_TEXT.fullmatch(text) else text


def _cell(value: Any) -> Any:
    return "" if isinstance(value, float) and not math.isfinite(value) else value
