"""Progress and debriefs in words, from their fields. These may come from anyone on the network."""

import math
import re
from itertools import accumulate

from ..codes import Ending
from ..errors import printable
from ..formats.messages import DebriefFields, ProgressBody, ProgressFields
from .text import byline, headline, table

_ENDINGS: dict[int, str] = {
    Ending.ARRIVED: "It arrived",
    Ending.CHARGED: "It began to charge, or its pack was swapped,",
    Ending.NEXT_MISSION: "It set off on its next mission",
    Ending.OUTCOME: "The fleet sent its outcome",
    Ending.STRANDED: "The battery ran out",
    Ending.ABANDONED: "It was given up",
    Ending.NEW_MODEL: "A new model could not follow it",
    Ending.OTHER_MISSION: "It turned out to be another job",
    Ending.CANCELLED: "It was cancelled",
    Ending.REPLACED: "Another mission replaced it",
}
_WARNING = re.compile(r"(turn back now|turn back within [\d,]+ m|leave within [\d,]+ min)$")


def warning_in(words: str) -> str:
    """When to turn back, or nothing. A summary and a list of advice both say that last."""
    return found[1] if (found := _WARNING.search(words)) else ""


def advice_on_the_way(progress: ProgressBody) -> list[str]:
    return [each["text"] for each in progress["advice"]]


def progress_line(progress: ProgressFields) -> str:
    return f"{byline(progress)}, {headline(progress['mission_id'], progress['summary'])}"


def change_lines(progress: ProgressFields) -> list[str]:
    lines = [progress_line(progress)]
    if advice := advice_on_the_way(progress):
        lines.append(printable(f"  Advice: {', or '.join(advice)}."))
    if progress["reason"]:
        lines.append(printable(f"  Warning: {progress['reason']}."))
    return lines


def silence_line(last: ProgressFields, seconds: float) -> str:
    words = f"UNKNOWN (no progress for {seconds:.0f} s); check the robot, its node and the network"
    return f"[{printable(last['robot'])}] {headline(last['mission_id'], words)}"


def debrief_lines(debrief: DebriefFields) -> list[str]:
    record = "recorded" if debrief["recorded"] else "NOT RECORDED"
    ending = _ENDINGS.get(debrief["ending"], "It ended")
    return [
        f"{byline(debrief)}, debrief, {record}",
        headline(debrief["mission_id"], debrief["summary"]),
        "",
        *table(_use_rows(debrief), "<>"),
        "",
        f"{ending} after {debrief['driven_m']:,.0f} m and {debrief['minutes']:,.1f} min.",
    ]


def _use_rows(debrief: DebriefFields) -> list[tuple[str, str]]:
    """The running total is what is rounded, so that the rows add up as they are shown."""
    uses = accumulate(debrief["shares"], initial=debrief["planned_use"])
    totals = [round(100 * use, 1) for use in uses]
    shares = [
        (printable(name, 32), _points(after - before, "+"))
        for name, before, after in zip(debrief["names"], totals, totals[1:])
    ]
    used = _points(100 * debrief["actual_use"])
    return [("planned", _points(totals[0])), *shares, ("used", used)]


def _points(per_cent: float, sign: str = "") -> str:
    return f"{per_cent + 0.0:{sign}.1f}%" if math.isfinite(per_cent) else "unknown"
