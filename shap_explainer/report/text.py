"""An audit's findings for the terminal."""

from collections.abc import Iterator
from itertools import islice

from ..answers.wording import minutes
from ..arrays import batches
from ..audit.clocks import UNSET_CLOCKS, Clocks
from ..audit.figures.followed import FollowedTally
from ..audit.figures.outcomes import RobotWear
from ..audit.findings import Findings
from ..audit.remarks import Incident, Remark
from ..audit.times import moment
from ..errors import plural, printable, quoted
from ..views.text import table
from .robots import RobotRow, incident_line, robot_rows

_SHOWN = 20
_MORE = "  and more, which --json and --report list"
_PERIODS = 6
_SHOWN_MISSES = 5  # of one robot


def describe(findings: Findings) -> str:
    rows = robot_rows(findings)
    lines = [findings.headline, findings.scope, findings.seal_line]
    if not findings.explanations:
        topics = [
            f"  {printable(name)} ({printable(kind)}): {plural(count, 'message')}"
            for (name, kind), count in sorted(findings.topics.items())
        ]
        lines[1:] = [f"Read {plural(findings.files, 'file')}. Topics:", *(topics or ["  none"])]
    lines[1:1] = filter(None, [incident_line(findings)])
    lines += _followed(findings.followed)
    if findings.clocks.are_unset:
        lines.append(UNSET_CLOCKS)
    lines += _incidents(findings)
    lines += _listed("Notes, which are no failure", findings.notes)
    lines += _robots(rows) if rows[1:] else []
    for row in rows[:_SHOWN]:
        if row.wear and row.shows_wear:
            lines += _wear(row.wear, findings.clocks)
    return "\n".join(lines)


def _more(count: int, shown: int = _SHOWN) -> list[str]:
    return [_MORE] if count > shown else []


def _followed(tally: FollowedTally) -> list[str]:
    lines = [
        f"  stranded: mission {quoted(m.mission_id)} at {m.covered:.0%} of the way "
        f"(robot {m.robot}, {moment(m.seconds)} UTC)"
        for m in tally.stranded_missions[:_SHOWN]
    ]
    lines += _more(tally.stranded)
    return [tally.line, *lines] if tally.line else []


def _incidents(findings: Findings) -> list[str]:
    shown = enumerate(findings.incidents[:_SHOWN], 1)
    lines = [line for number, incident in shown for line in _incident(number, incident)]
    lines += _more(len(findings.incidents))
    return ["", "Incidents:", *lines] if lines else []


def _incident(number: int, incident: Incident) -> Iterator[str]:
    cause = incident.cause
    mission = [f"mission {quoted(cause.mission.mission_id)}"] if cause.mission else []
    yield f"{number:>3}. {incident.title}{_whereabouts(cause, *mission)}"
    yield f"     {cause.kind}: {cause.where}: {printable(cause.text)}"
    for text, records, missions in incident.consequences:
        named = ", ".join(quoted(mission.mission_id) for mission in missions)
        more = ", ..." if records > len(missions) else ""
        yield f"     - {printable(text)}" + (f" ({named}{more})" if named else "")


def _robots(rows: list[RobotRow]) -> list[str]:
    cells = [("robot", "missions", "incidents", "health", "missed needs", "stranded", "")]
    for row in rows[:_SHOWN]:
        counts = row.tally.explanations, row.tally.incidents, row.missed_needs, row.tally.stranded
        missions, incidents, missed, stranded = (f"{count:,}" for count in counts)
        health, missed = (f"{row.wear.health:.0%}", missed) if row.wear else ("-", "-")
        cells.append((row.name, missions, incidents, health, missed, stranded, row.flags))
    lines = [line.rstrip() for line in table(cells, "<>>>>><")]
    return ["", "Robots, with those that need attention first:", *lines, *_more(len(rows))]


def _listed(title: str, remarks: list[Remark]) -> list[str]:
    lines = [
        f"  {r.kind}: {r.where}: {printable(r.text)}{_whereabouts(r)}" for r in remarks[:_SHOWN]
    ]
    lines += _more(len(remarks))
    return ["", f"{title}:", *lines] if lines else []


def _whereabouts(remark: Remark, *more: str) -> str:
    parts = [f"robot {remark.robot}"] if remark.robot else []
    parts += [f"{moment(remark.seconds)} UTC"] if remark.seconds is not None else []
    for side, mission in (("after", remark.before), ("before", remark.after)):
        parts += [f"{side} mission {quoted(mission.mission_id)}"] if mission else []
    return f" ({', '.join([*parts, *more])})" if parts or more else ""


def _wear(robot: RobotWear, clocks: Clocks) -> list[str]:
    lines = ["", f"Robot {robot.robot}: {robot.headline}"]
    if finished := sum(1 for _ in robot.dated(clocks)):
        rows = [("from (UTC)", "missions", "predicted", "delivered", "health")]
        missions = robot.dated(clocks)
        for part in batches(finished, -(-finished // _PERIODS)):
            count, first = part.stop - part.start, next(missions)
            predicted, delivered, last = first.predicted_minutes, first.delivered_minutes, first
            for last in islice(missions, count - 1):
                predicted += last.predicted_minutes
                delivered += last.delivered_minutes
            figures = (minutes(predicted / count), minutes(delivered / count), f"{last.health:.0%}")
            rows.append((moment(first.seconds), f"{count:,}", *figures))
        lines += ["  Mean minutes of a full battery:", *table(rows, "<>>>>")]
    if missed := robot.missed_needs:
        lines.append(f"  Told ENOUGH and missed its need: {plural(missed, 'mission')}.")
        lines += [
            f"  {moment(m.seconds)}  mission {m.mission_id}: {m.shortfall}"
            for m in islice(robot.missed, _SHOWN_MISSES)
        ]
        lines += _more(missed, _SHOWN_MISSES)
    if met := robot.near_misses:
        lines.append(f"  Told ENOUGH and fell short, but met its need: {plural(met, 'mission')}.")
    if finished and not (missed or met):
        lines.append("  No mission that was told ENOUGH fell short.")
    return lines
