"""One run as all files together show it: its robot, its seals and its ends."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from ...errors import plural, printable, quoted
from ..by_file.seals import IN_SEAL, NOT_IN_SEAL
from ..findings import Findings, RunSummary
from ..index import Index, IndexEntry
from ..remarks import (
    ANSWER,
    BROKEN,
    FOLLOWED_RECORD,
    NO_TRACE,
    NOTE,
    SEAL_PROBLEM,
    SEALED,
    UNCOVERED,
    UNSEALED,
    UNSIGNED,
    Neighbour,
    RecordId,
    Remark,
    Trace,
    robot_name,
)
from ..trust import Trust
from .seals import Seals

_NOUNS = {FOLLOWED_RECORD: "followed mission's record"}


class Run:
    def __init__(
        self, run_id: str, seals: Seals, index: Index, findings: Findings, trust: Trust | None
    ) -> None:
        self.run_id, self.seals = run_id, seals
        self._index, self._findings, self._trust = index, findings, trust
        self.robots: dict[str, str] = {}  # that its answers name, each with a topic
        self.first = self.last = 0  # of its answers' sequence numbers; 0 when there are none
        self.ends_in_damage = False  # no whole file has its last answer, or one is emptied
        self._has_failed_seals = False
        self._after_last_seal: Counter[str] = Counter()  # by series
        self._uncovered = 0  # answers before the last seal, and in none
        self._uncovered_ends: list[int] = []  # the first and last of them

    @cached_property
    def is_trusted(self) -> bool:
        """Whether what its seals cover is its robot's own, by the trust file."""
        identity = self.seals.identity
        return bool(identity and self.seals.is_trusted and {*self.robots} <= {identity.robot})

    @property
    def robot(self) -> str:
        if self.robots:
            return robot_name(*next(iter(self.robots.items())))
        return robot_name(self.seals.identity.robot) if self.seals.identity else ""

    @property
    def place(self) -> tuple[str, int] | None:
        """Its key, and its number among that key's runs."""
        identity = self.seals.identity
        return (identity.key, identity.run_number) if identity else None

    @property
    def is_partial(self) -> bool:
        return self.seals.first.number > 1 if self.seals.first else self.first > 1

    @property
    def is_open(self) -> bool:
        """An unsigned run has no mark at its end, so only its files can tell."""
        if self.seals.last:
            return not self.seals.last.ends_run
        return self.ends_in_damage or not self.robots

    def seal_state(self, entry: IndexEntry, coverage: int, last_sealed: int) -> str:
        """`last_sealed` is the highest number of its series that a seal lists."""
        last, identity, is_answer = self.seals.last, self.seals.identity, entry.series == ANSWER
        if coverage == NOT_IN_SEAL or (
            identity and not is_answer and entry.robot != identity.robot
        ):
            return self._broken(entry)
        if coverage == IN_SEAL:
            return SEALED if self.is_trusted or not self._trust else UNSEALED
        if not last:  # a run with answers fails as a whole for that
            return UNCOVERED if self._trust and not self.robots else UNSIGNED
        if entry.sequence >= last.sequence and entry.number > last_sealed:
            if not last.ends_run:
                if is_answer or self._trust:
                    self._after_last_seal[entry.series] += 1
                return UNSEALED
            if entry.is_recorded and (is_answer or not self.is_partial):
                return self._broken(entry)
        if is_answer:
            self._uncovered += 1
            self._uncovered_ends[1:] = [entry.number]
        return UNCOVERED if self._trust and not is_answer else UNSEALED

    def _broken(self, entry: IndexEntry) -> str:
        self._has_failed_seals |= entry.series == ANSWER
        return BROKEN

    def check_seals(self) -> None:
        """Once its answers are in order, so that a problem can name the missions beside it."""
        for place, text, since, trace in self.seals.faults(self.run_id):
            self.seal_problem(text, since, place.seconds, trace, place.sequence)
        identity = self.seals.identity
        if identity and (others := self.robots.keys() - {identity.robot}):
            text = (
                f"its answers are of {quoted(min(others))}, its seals of {quoted(identity.robot)}"
            )
            self.seal_problem(text)
        if self._trust and identity:
            if text := self._trust.key_problem(identity.robot, identity.key):
                self.seal_problem(text)
        elif self._trust and self.robots:
            self.seal_problem("it is not signed")

    def seal_problem(
        self,
        text: str,
        since: int = 0,
        seconds: float | None = None,
        trace: Trace = NO_TRACE,
        until: int = 0,
    ) -> None:
        """It lies after the answer `since`, and before the one that follows `until`."""
        self._has_failed_seals = True
        remark = replace(self.remark(SEAL_PROBLEM, text, trace), seconds=seconds)
        if self._findings.has_room_for(SEAL_PROBLEM):
            remark = self.between(remark, since, max(since + 1, until + 1, self.first))
        self._findings.problem(remark)

    def remark(self, kind: str, text: str, trace: Trace = NO_TRACE) -> Remark:
        return Remark(kind, f"run {printable(self.run_id)}", text, (), self.robot, trace=trace)

    def neighbour(self, sequence: int) -> Neighbour | None:
        return self._index.neighbour(self.run_id, sequence)

    def between(self, remark: Remark, before: int, after: int) -> Remark:
        """The remark with the answers of these numbers, and their time if it has none."""
        earlier, later = self.neighbour(before), self.neighbour(after)
        known = [each.seconds for each in (earlier, later, self.seals.last) if each]
        seconds = remark.seconds if remark.seconds is not None else next(iter(known), None)
        return replace(remark, before=earlier, after=later, seconds=seconds)

    def summary(self) -> RunSummary:
        """Also adds the run's notes."""
        for kind, text in self._notes():
            if kind == SEAL_PROBLEM:
                ends = (RecordId(ANSWER, self.run_id, number) for number in self._uncovered_ends)
                self.seal_problem(text, trace=Trace(needs=(*ends,)))
            else:
                seconds = self.between(remark := self.remark(kind, text), self.last, 0).seconds
                self._findings.note(replace(remark, seconds=seconds))
        identity = self.seals.identity
        state = BROKEN if self._has_failed_seals else SEALED if identity else UNSIGNED
        key = printable(identity.key, 100) if identity else ""
        return RunSummary(
            printable(self.run_id), self.robot, self.is_open, self.is_partial, state, key
        )

    def _notes(self) -> Iterator[tuple[str, str]]:
        if self.is_partial:
            start = (
                f"it starts at sequence {self.first}" if self.first > 1 else "its start is absent"
            )
            yield NOTE, f"it is partial: {start}; earlier records are not here"
        if self.is_open:
            yield NOTE, "it is open: it was killed or still runs, or its end is not here"
        for series, count in self._after_last_seal.items():
            yield NOTE, f"{plural(count, _NOUNS.get(series, series))} after its last seal: unsealed"
        if self._uncovered:
            text = f"{plural(self._uncovered, 'answer')} that no seal here covers: unsealed"
            yield SEAL_PROBLEM if self._trust else NOTE, text
