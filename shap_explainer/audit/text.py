"""An audit's findings for the terminal."""

from statistics import fmean

from ..answers.wording import minutes
from ..arrays import batches
from ..errors import printable
from ..views.text import table
from .findings import Findings, Remark, plural
from .robots import RobotWear, moment

_SHOWN = 20
_PERIODS = 6


def describe(findings: Findings) -> str:
    lines = [findings.headline, findings.scope]
    if not findings.explanations:
        topics = [
            f"  {printable(name)} ({printable(kind)}): {plural(count, 'message')}"
            for (name, kind), count in sorted(findings.topics.items())
        ]
        lines[1:] = [f"Read {plural(findings.files, 'file')}. Topics:", *(topics or ["  none"])]
    lines += _listed("Problems", findings.problems) + _listed(
        "Notes, which are no failure", findings.notes
    )
    for _, robot in sorted(findings.robots.items()):
        lines += _wear(robot)
    return "\n".join(lines)


def _listed(title: str, remarks: list[Remark]) -> list[str]:
    lines = [f"  {r.kind}: {r.where}: {printable(r.text)}" for r in remarks[:_SHOWN]]
    if len(remarks) > _SHOWN:
        lines.append("  and more, which --json and --report list")
    return ["", f"{title}:", *lines] if lines else []


def _wear(robot: RobotWear) -> list[str]:
    lines = ["", f"Robot {robot.robot}: {robot.headline}"]
    if driven := robot.in_order:
        rows = [("from (UTC)", "missions", "predicted", "delivered", "health")]
        for period in (driven[part] for part in batches(len(driven), -(-len(driven) // _PERIODS))):
            predicted = fmean(mission.predicted_minutes for mission in period)
            delivered = fmean(mission.delivered_minutes for mission in period)
            figures = (minutes(predicted), minutes(delivered), f"{period[-1].health:.0%}")
            rows.append((moment(period[0].seconds), f"{len(period):,}", *figures))
        lines += ["  Mean minutes of a full battery:", *table(rows, "<>>>>")]
    if shortfalls := robot.shortfalls:
        lines.append(f"  Told ENOUGH and fell short: {plural(len(shortfalls), 'mission')}.")
        lines += [
            f"  {moment(m.seconds)}  mission {m.mission_id}: {m.shortfall}" for m in shortfalls
        ]
    elif driven:
        lines.append("  No mission that was told ENOUGH fell short.")
    return lines
