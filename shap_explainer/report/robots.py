"""The robots as the terminal and the page list them: those that need attention first."""

from heapq import nsmallest
from typing import NamedTuple

from .. import limits
from ..audit.figures.finished import FinishedMission
from ..audit.figures.outcomes import RobotWear
from ..audit.findings import Findings, RobotTally
from ..audit.times import in_natural_order
from ..errors import plural

_NAMED_ROBOTS = 10
_FEW_ROBOTS = 2  # whose wear is shown even if all is well


class RobotRow(NamedTuple):
    name: str
    tally: RobotTally
    wear: RobotWear | None
    missed_needs: int
    clock: list[str]  # what is odd about it
    is_one_of_few: bool

    @property
    def is_worn(self) -> bool:
        return bool(self.wear and self.wear.is_worn)

    @property
    def concerns(self) -> tuple[bool, ...]:
        """From the gravest."""
        counts = self.tally.problems, self.tally.stranded, self.missed_needs
        return *map(bool, counts), self.is_worn, bool(self.clock)

    @property
    def flags(self) -> str:
        flags = {"failed": self.tally.problems, "worn": self.is_worn}
        words = [word for word, applies in flags.items() if applies]
        return ", ".join(words + [f"clock {state}" for state in self.clock])

    @property
    def shows_wear(self) -> bool:
        return self.is_one_of_few or self.is_worn or bool(self.missed_needs or self.tally.stranded)


def robot_rows(findings: Findings) -> list[RobotRow]:
    rows = []
    for name in in_natural_order({*findings.robots, *findings.wear}):
        tally, wear = findings.robots.get(name, RobotTally()), findings.wear.get(name)
        missed, is_one_of_few = wear.missed_needs if wear else 0, len(findings.wear) <= _FEW_ROBOTS
        rows.append(RobotRow(name, tally, wear, missed, findings.clocks.of(name), is_one_of_few))
    return sorted(rows, key=lambda row: row.concerns, reverse=True)


def missed_needs(rows: list[RobotRow]) -> list[tuple[str, FinishedMission]]:
    """The missions that were told ENOUGH and missed their need, from the widest miss."""
    missed = ((row.name, m) for row in rows if row.wear for m in row.wear.missed)
    return nsmallest(
        limits.LISTED_PROBLEMS, missed, lambda each: each[1].lasted_minutes - each[1].needed_minutes
    )


def incident_line(findings: Findings) -> str:
    """Empty if there is none."""
    if not findings.incidents:
        return ""
    count = plural(len(findings.incidents), "incident")
    count = f"At least {count}" if findings.unlisted_problems else count
    failed = in_natural_order(name for name, robot in findings.robots.items() if robot.problems)
    return f"{count}, on {named(failed)}." if failed else f"{count}."


def named(robots: list[str]) -> str:
    more = robots[_NAMED_ROBOTS:]
    return ", ".join(robots[:_NAMED_ROBOTS]) + (f" and {len(more):,} more" if more else "")
