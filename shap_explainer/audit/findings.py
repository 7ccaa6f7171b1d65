"""What an audit found."""

import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .. import limits
from ..codes import Verdict
from ..errors import plural
from .clocks import Calendar, Clocks
from .figures.followed import FollowedTally
from .figures.outcomes import RobotWear
from .remarks import (
    ANSWER,
    BROKEN,
    DAMAGE,
    MISMATCHED,
    MISSING,
    NEWER,
    OUTCOMES,
    RUN,
    SEAL_PROBLEM,
    SEAL_STATES,
    SEALED,
    UNSEALED,
    UNSIGNED,
    UNVERIFIABLE,
    VERIFIED,
    Incident,
    RecordId,
    Remark,
)
from .times import Period, in_natural_order, moment

_FAULTS = (MISMATCHED, UNVERIFIABLE, MISSING)
_NAMED_RUNS = 2  # of each kind, in the headline
_NAMED_ROBOTS = 20


class RunSummary(NamedTuple):
    run_id: str
    robot: str
    is_open: bool
    is_partial: bool
    seal: str  # sealed, unsigned or broken
    key: str


class FileSummary(NamedTuple):
    path: str
    size: int
    sha256: str


@dataclass
class RobotTally:
    verdicts: Counter[int] = field(default_factory=Counter)
    seals: Counter[str] = field(default_factory=Counter)  # its answers, by `SEAL_STATES`
    problems: int = 0
    incidents: int = 0
    stranded: int = 0
    runs: list[RunSummary] = field(default_factory=list)
    period: Period | None = None

    @property
    def explanations(self) -> int:
        return self.verdicts.total()

    @property
    def seal(self) -> str:
        """The worst of its runs and answers."""
        states = {run.seal for run in self.runs} | {*+self.seals}
        return next((s for s in (BROKEN, UNSIGNED, UNSEALED) if s in states), SEALED)

    @property
    def seal_in_words(self) -> str:
        parts = [f"{self.seals[UNSEALED]:,} unsealed" if self.seal == UNSEALED else self.seal]
        for state in ("open", "partial"):
            if count := sum(getattr(run, f"is_{state}") for run in self.runs):
                parts.append(f"{plural(count, 'run')} {state}")
        return ", ".join(parts)

    def as_json(self) -> dict[str, Any]:
        times = [*map(moment, self.period)] if self.period else [None, None]
        return {
            "explanations": self.explanations,
            "verdicts": {verdict.name: self.verdicts[verdict] for verdict in Verdict},
            "problems": self.problems,
            "incidents": self.incidents,
            "stranded": self.stranded,
            "seal": self.seal,
            **dict(zip(("first_utc", "last_utc"), times)),
            "runs": [run._asdict() for run in self.runs],
        }


@dataclass
class Findings:
    paths: list[str] = field(default_factory=list)  # as they were given
    trust_file: str = ""
    audited_at: float = field(default_factory=time.time)
    file_list: list[FileSummary] = field(default_factory=list)
    explanations: int = 0
    duplicates: int = 0
    rejections: int = 0
    missing_runs: int = 0
    counts: Counter[str] = field(default_factory=Counter)  # by kind, of all records
    other_records: Counter[str] = field(default_factory=Counter)  # those that are no answers
    incidents: list[Incident] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    unlisted: int = 0
    unlisted_problems: int = 0
    # By robot, noun and kind, and by the known cause or the record that they need.
    unlisted_by_cause: Counter[tuple[str, str, str, str | RecordId]] = field(
        default_factory=Counter
    )
    calendar: Calendar = field(default_factory=Calendar)
    clocks: Clocks = field(default_factory=Clocks)
    topics: Counter[tuple[str, str]] = field(default_factory=Counter)
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    run_list: list[RunSummary] = field(default_factory=list)
    absent_robots: list[str] = field(default_factory=list)  # in the trust file, and in no bag
    forks: list[str] = field(default_factory=list)  # a sentence for each key that has one
    robots: dict[str, RobotTally] = field(default_factory=dict)
    wear: dict[str, RobotWear] = field(default_factory=dict)  # by robot, if it has any
    followed: FollowedTally = field(default_factory=FollowedTally)
    _listed: Counter[str] = field(default_factory=Counter)

    @property
    def files(self) -> int:
        return len(self.file_list)

    @property
    def runs(self) -> int:
        return len(self.run_list)

    @property
    def seals(self) -> Counter[str]:
        return sum((robot.seals for robot in self.robots.values()), Counter[str]())

    @property
    def period(self) -> Period | None:
        return self.clocks.period

    @property
    def answers(self) -> dict[str, int]:
        return {k: self.counts[k] - self.other_records[k] for k in (*OUTCOMES, MISSING)}

    @property
    def passed(self) -> bool:
        return self.explanations > 0 and not self.problems

    @property
    def is_whole(self) -> bool:
        return not (self.forks or any(run.is_open or run.is_partial for run in self.run_list))

    @property
    def has_failed(self) -> bool:
        """Whether the records are at fault, and not merely absent or too new for us."""
        is_ours = self.explanations > 0 or any(run.key for run in self.run_list)
        return is_ours and any(remark.kind != NEWER for remark in self.problems)

    @property
    def headline(self) -> str:
        if not (self.explanations or self.has_failed):
            return "There are no explanations to audit."
        counts = self.counts
        verified = f"{counts[VERIFIED]:,} of {plural(self.explanations, 'explanation')} verified"
        if self.passed:
            lead = "Passed" if self.is_whole else "Passed, but not whole"
            return f"{lead}: {verified}, and none is missing between two others.{self._incomplete}"
        faults = [f"{self.answers[k]:,} {k}" for k in _FAULTS if self.answers[k]]
        others = self.other_records
        faults += [f"{plural(others[k], 'other record')} {k}" for k in _FAULTS if others[k]]
        if self.missing_runs:
            faults.append(f"{plural(self.missing_runs, 'whole run')} missing")
        if counts[SEAL_PROBLEM]:
            faults.append(f"{plural(counts[SEAL_PROBLEM], 'problem')} with seals")
        if counts[DAMAGE]:
            faults.append(f"damage in {plural(counts[DAMAGE], 'place')}")
        if counts[NEWER] or not faults:
            faults.append(f"{counts[NEWER]:,} in a newer format, so upgrade shap_explainer")
        lead = "Failed" if self.has_failed else "Unfinished"
        return f"{lead}: {verified}; {', '.join(faults)}.{self._incomplete}"

    @property
    def scope(self) -> str:
        return (
            f"Read {plural(self.files, 'file')}: {plural(self.runs, 'run')}, "
            f"{plural(len(self.models), 'model')}, {plural(self.rejections, 'rejected request')}, "
            f"{plural(self.duplicates, 'duplicate')}."
        )

    @property
    def seal_line(self) -> str:
        seals = self.seals
        line = ", ".join(f"{seals[state]:,} {state}" for state in SEAL_STATES if seals[state])
        if self.trust_file:
            return f"Answers: {line or 'none'}. Keys were checked against the trust file."
        fix = " Pass --trust to check whose keys signed them." if seals[SEALED] else ""
        return f"Answers: {line or 'none'}.{fix}"

    def robot(self, name: str) -> RobotTally:
        return self.robots.setdefault(name, RobotTally())

    def has_room_for(self, kind: str) -> bool:
        return self._listed[kind] < limits.LISTED_PROBLEMS

    def problem(self, remark: Remark, count: int = 1) -> None:
        self.counts[remark.kind] += count
        if remark.kind in _FAULTS and remark.noun not in (ANSWER, RUN):
            self.other_records[remark.kind] += count
        if not self.has_room_for(remark.kind):
            self._count_unlisted(remark)
        if remark.robot:
            self.robot(remark.robot).problems += 1
        self._list(self.problems, remark)

    def note(self, remark: Remark) -> None:
        self._list(self.notes, remark)

    def as_json(self) -> dict[str, Any]:
        sizes = ("rejections", "duplicates", "files", "runs", "missing_runs", "unlisted")
        wear = {name: robot.as_json() for name, robot in self.wear.items()}
        times = [*map(moment, self.period)] if self.period else [None, None]
        return {
            "passed": self.passed,
            "whole": self.is_whole,
            "headline": self.headline,
            "audited_utc": moment(self.audited_at),
            "explanations": self.explanations,
            **{kind: self.counts[kind] for kind in (*OUTCOMES, MISSING, DAMAGE)},
            "answers": self.answers,
            "other_records": {kind: self.other_records[kind] for kind in _FAULTS},
            "seal_problems": self.counts[SEAL_PROBLEM],
            **{state: self.seals[state] for state in SEAL_STATES},
            **{name: getattr(self, name) for name in sizes},
            **self.followed.as_json(),
            "open_runs": [run.run_id for run in self.run_list if run.is_open],
            "partial_runs": [run.run_id for run in self.run_list if run.is_partial],
            "absent_robots": self.absent_robots,
            "forks": self.forks,
            **dict(zip(("first_utc", "last_utc"), times)),
            "clocks_unset": self.clocks.are_unset,
            "odd_clocks": [clock.as_json() for clock in self.clocks.odd],
            "incidents": [incident.as_json() for incident in self.incidents],
            "problems": [remark.as_json() for remark in self.problems],
            "notes": [remark.as_json() for remark in self.notes],
            "models": [{"model_id": key, **model} for key, model in self.models.items()],
            "robots": [
                {"robot": name, **self.robot(name).as_json(), **wear.get(name, {})}
                for name in in_natural_order({*self.robots, *wear})
            ],
            "file_list": [file._asdict() for file in self.file_list],
            "topics": [{"name": n, "type": t, "messages": c} for (n, t), c in self.topics.items()],
        }

    @property
    def _incomplete(self) -> str:
        sentences = "".join(f" {fork}" for fork in self.forks[:_NAMED_RUNS])
        if absent := self.absent_robots:
            rest = f", and {len(absent) - _NAMED_ROBOTS:,} more" if absent[_NAMED_ROBOTS:] else ""
            named = ", ".join(absent[:_NAMED_ROBOTS]) + rest
            sentences += f" No bag is here from {plural(len(absent), 'trusted robot')}: {named}."
        if self.trust_file and (left_out := self.seals.total() - self.seals[SEALED]):
            sentences += (
                f" The figures leave out {plural(left_out, 'answer')} with no trusted seal."
            )
        for state in ("open", "partial"):
            runs = [run for run in self.run_list if getattr(run, f"is_{state}")]
            names = [
                f"{r.run_id} of {r.robot}" if r.robot else r.run_id for r in runs[:_NAMED_RUNS]
            ]
            if len(runs) == 1:
                sentences += f" Run {names[0]} is {state}."
            elif runs:
                more = f", and {len(runs) - len(names):,} more" if len(runs) > len(names) else ""
                sentences += f" {len(runs):,} runs are {state}: {', '.join(names)}{more}."
        return sentences

    def _count_unlisted(self, remark: Remark) -> None:
        self.unlisted_problems += 1
        trace, counts = remark.trace, self.unlisted_by_cause
        reason = trace.needs[0] if remark.kind == UNVERIFIABLE and trace.needs else trace.cause
        key = remark.robot, remark.noun, remark.kind, reason
        has_room = key in counts or len(counts) < limits.LISTED_PROBLEMS
        if reason and has_room and not trace.is_changed:
            counts[key] += 1

    def _list(self, remarks: list[Remark], remark: Remark) -> None:
        if self.has_room_for(remark.kind):
            remarks.append(remark)
        else:
            self.unlisted += 1
        self._listed[remark.kind] += 1
