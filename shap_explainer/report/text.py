"""An audit's findings for the terminal."""

from itertools import islice

from ..answers.wording import minutes
from ..arrays import batches
from ..audit.findings import Findings, Remark, plural
from ..audit.followed import FollowedTally
from ..audit.outcomes import RobotWear
from ..audit.times import in_natural_order, moment
from ..errors import printable, quoted
from ..views.text import table

_SHOWN = 20
_MORE = "  and more, which --json and --report list"
_PERIODS = 6


def describe(findings: Findings) -> str:
    lines = [findings.headline, findings.scope, findings.seal_line]
    if not findings.explanations:
        topics = [
            f"  {printable(name)} ({printable(kind)}): {plural(count, 'message')}"
            for (name, kind), count in sorted(findings.topics.items())
        ]
        lines[1:] = [f"Read {plural(findings.files, 'file')}. Topics:", *(topics or ["  none"])]
    lines += _followed(findings.followed)
    lines += _listed("Problems", findings.problems)
    lines += _listed("Notes, which are no failure", findings.notes)
    for name in in_natural_order(findings.wear):
        lines += _wear(findings.wear[name])
    return "\n".join(lines)


def _followed(tally: FollowedTally) -> list[str]:
    lines = [
        f"  stranded: mission {quoted(m.mission_id)} at {m.covered:.0%} of the way "
        f"(robot {m.robot}, {moment(m.seconds)} UTC)"
        for m in tally.stranded_missions[:_SHOWN]
    ]
    if tally.stranded > _SHOWN:
        lines.append(_MORE)
    return [tally.line, *lines] if tally.line else []


def _listed(title: str, remarks: list[Remark]) -> list[str]:
    lines = [
        f"  {r.kind}: {r.where}: {printable(r.text)}{_whereabouts(r)}" for r in remarks[:_SHOWN]
    ]
    if len(remarks) > _SHOWN:
        lines.append(_MORE)
    return ["", f"{title}:", *lines] if lines else []


def _whereabouts(remark: Remark) -> str:
    parts = [f"robot {remark.robot}"] * bool(remark.robot)
    parts += [f"{moment(remark.seconds)} UTC"] if remark.seconds is not None else []
    for side, mission in (("after", remark.before), ("before", remark.after)):
        parts += [f"{side} mission {quoted(mission.mission_id)}"] if mission else []
    return f" ({', '.join(parts)})" if parts else ""


def _wear(robot: RobotWear) -> list[str]:
    lines = ["", f"Robot {robot.robot}: {robot.headline}"]
    if finished := robot.finished:
        rows = [("from (UTC)", "missions", "predicted", "delivered", "health")]
        missions = robot.in_order
        for part in batches(finished, -(-finished // _PERIODS)):
            count, first = part.stop - part.start, next(missions)
            predicted, delivered, last = first.predicted_minutes, first.delivered_minutes, first
            for last in islice(missions, count - 1):
                predicted += last.predicted_minutes
                delivered += last.delivered_minutes
            figures = (minutes(predicted / count), minutes(delivered / count), f"{last.health:.0%}")
            rows.append((moment(first.seconds), f"{count:,}", *figures))
        lines += ["  Mean minutes of a full battery:", *table(rows, "<>>>>")]
    if shortfalls := robot.shortfalls:
        lines.append(f"  Told ENOUGH and fell short: {plural(len(shortfalls), 'mission')}.")
        lines += [
            f"  {moment(m.seconds)}  mission {m.mission_id}: {m.shortfall}" for m in shortfalls
        ]
    elif finished:
        lines.append("  No mission that was told ENOUGH fell short.")
    return lines
