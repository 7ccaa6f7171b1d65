"""One run as all files together show it: its seals, its ends, and the answers that it lacks."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...errors import plural, printable, quoted
from ..batches import StoredBatch
from ..by_file.reading import FileResult
from ..by_file.seals import IN_SEAL, NOT_IN_SEAL
from ..findings import (
    BROKEN,
    MISSING,
    NOTE,
    SEAL,
    SEAL_STATES,
    SEALED,
    UNSEALED,
    UNSIGNED,
    Findings,
    RunSummary,
)
from ..remarks import ANSWER, NO_TRACE, RecordId, Remark, Trace
from ..trust import Trust
from ..wear_store import StoredWear, WearStore
from .gaps import numbers
from .ordering import Block, by_batch, in_order
from .results import AnswerIndex
from .seals import Seals

UNCOVERED = "no seal covers it"
NOT_AS_SEALED = "it is not as the robot sealed it"


class Run:
    def __init__(self, run_id: str, seals: Seals, findings: Findings, trust: Trust | None) -> None:
        self.run_id, self.seals, self._findings, self._trust = run_id, seals, findings, trust
        self.batches: list[tuple[StoredBatch, FileResult]] = []
        self.first = self.last = 0  # of its answers' sequence numbers; 0 when there are none
        self.has_empty_file = self.has_failed_seals = False
        self.unsealed_sequences: list[Array] = []  # with a trust file, of the answers left out
        self._unsealed_others: Counter[str] = Counter()  # by noun; they are left out too
        self._unsealed = self._uncovered = 0
        self._uncovered_ends: list[int] = []  # the first and last of them in each block
        self._last_sealed_wear = 0  # the highest number that a sealed record has or names

    @cached_property
    def is_trusted(self) -> bool:
        """Whether what its seals cover is its robot's own, by the trust file."""
        identity = self.seals.identity
        return bool(identity and self.seals.is_trusted and self._robots <= {identity.robot})

    @property
    def _robots(self) -> set[str]:
        return {kept.source.robot for kept, _ in self.batches}

    @cached_property
    def answers(self) -> AnswerIndex:
        return AnswerIndex([kept for kept, _ in self.batches])

    @property
    def robot(self) -> str:
        if self.batches:
            return self.batches[0][0].source.name
        return printable(self.seals.identity.robot, 200) if self.seals.identity else ""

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
        holders = [file for kept, file in self.batches if kept.last == self.last]
        return self.has_empty_file or all(file.is_damaged for file in holders)

    def check_seals(self) -> None:
        """After `check_answers`, so that a problem can name the missions beside it."""
        for place, text, since, trace in self.seals.faults(self.run_id):
            self.seal_problem(text, since, place.seconds, trace, place.sequence)
        identity = self.seals.identity
        if identity and (others := self._robots - {identity.robot}):
            text = (
                f"its answers are of {quoted(min(others))}, its seals of {quoted(identity.robot)}"
            )
            self.seal_problem(text)
        if self._trust and identity:
            if text := self._trust.key_problem(identity.robot, identity.key):
                self.seal_problem(text)
        elif self._trust and self.batches:
            self.seal_problem("it is not signed")

    def check_answers(self, wear: WearStore, known_last: int) -> None:
        """`known_last` is how many answers the robot's next run says that it gave."""
        seals, gaps = self.seals, []
        self._last_sealed_wear = wear.last_trusted(self.run_id) if self._trust else 0
        for kept, _ in self.batches:
            kept.needs_seals = bool(self._trust)
        # The answers after a seal are due, and before the first seal there were none to record.
        reached = (
            None if not seals.first else 0 if seals.first.number == 1 else seals.first.sequence
        )
        batches = [(kept, file.coverage) for kept, file in self.batches]
        for block in in_order(batches, bool(self._trust)):
            self._set_seal_states(block)
            sequences = block.entries["sequence"][block.is_first]
            wear_numbers = block.entries["wear_number"][block.is_first]
            wear.note_use(self.run_id, dict(zip(wear_numbers.tolist(), sequences.tolist())))
            if reached is not None and int(sequences[0]) > reached + 1:
                gaps.append((reached, int(sequences[0])))
            (jumps,) = (np.diff(sequences) > 1).nonzero()
            gaps += zip(sequences[jumps].tolist(), sequences[jumps + 1].tolist())
            self.first, self.last = self.first or int(sequences[0]), int(sequences[-1])
            reached = max(self.last, reached or 0)
        due = max(known_last, seals.last.sequence if seals.last else 0)
        if reached is not None and due > reached:
            gaps.append((reached, due + 1))
        for before, after in gaps:
            self.missing(before, after)

    def missing(self, before: int, after: int) -> None:
        first, last = before + 1, after - 1
        trace = Trace(
            RecordId(ANSWER, self.run_id, first), absent=last - before, span=(2 * first, 2 * last)
        )
        remark = self.remark(MISSING, f"sequence {numbers(first, last)} is in no bag", trace)
        if self._findings.has_room_for(MISSING):
            remark = self.between(remark, before, after)
        self._findings.problem(remark, after - before - 1)

    def seal_problem(
        self,
        text: str,
        since: int = 0,
        seconds: float | None = None,
        trace: Trace = NO_TRACE,
        until: int = 0,
    ) -> None:
        """It lies after the answer `since`, and before the one that follows `until`."""
        self.has_failed_seals = True
        remark = replace(self.remark(SEAL, text, trace), seconds=seconds)
        if self._findings.has_room_for(SEAL):
            remark = self.between(remark, since, max(since + 1, until + 1, self.first))
        self._findings.problem(remark)

    def wear_seal_problem(self, wear: StoredWear, coverage: int) -> str:
        record, is_after_sealed = wear.summary, wear.number > self._last_sealed_wear
        return self.record_seal_problem(
            "wear message", record.robot, record.sequence, is_after_sealed, coverage
        )

    def record_seal_problem(
        self, noun: str, robot: str, sequence: int, is_after_sealed: bool, coverage: int
    ) -> str:
        """For a record that is no answer. `is_after_sealed` goes by the numbers of its kind."""
        last, identity = self.seals.last, self.seals.identity
        if not last or not identity:
            is_reported = bool(self.batches)  # as a run that is not signed
            return UNCOVERED if self._trust and not is_reported else ""
        if coverage == NOT_IN_SEAL or robot != identity.robot:
            return NOT_AS_SEALED
        if not self._trust or coverage == IN_SEAL:
            return ""
        if last.ends_run or not (is_after_sealed and sequence >= last.sequence):
            return UNCOVERED
        self._unsealed_others[noun] += 1
        return ""

    def remark(self, kind: str, text: str, trace: Trace = NO_TRACE) -> Remark:
        return Remark(kind, f"run {printable(self.run_id)}", text, (), self.robot, trace=trace)

    def between(self, remark: Remark, before: int, after: int) -> Remark:
        """The remark with the answers of these numbers, and their time if it has none."""
        earlier, later = self.answers.neighbour(before), self.answers.neighbour(after)
        known = [each.seconds for each in (earlier, later, self.seals.last) if each]
        seconds = remark.seconds if remark.seconds is not None else next(iter(known), None)
        return replace(remark, before=earlier, after=later, seconds=seconds)

    def summary(self) -> RunSummary:
        """Also adds the run's notes."""
        for kind, text in self._notes():
            if kind == SEAL:
                ends = (RecordId(ANSWER, self.run_id, number) for number in self._uncovered_ends)
                self.seal_problem(text, trace=Trace(needs=(*ends,)))
            else:
                seconds = self.between(remark := self.remark(kind, text), self.last, 0).seconds
                self._findings.note(replace(remark, seconds=seconds))
        identity = self.seals.identity
        state = BROKEN if self.has_failed_seals else SEALED if identity else UNSIGNED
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
        if self._unsealed:
            yield NOTE, f"{plural(self._unsealed, 'answer')} after its last seal: unsealed"
        for noun, count in self._unsealed_others.items():
            yield NOTE, f"{plural(count, noun)} after its last seal: unsealed"
        if self._uncovered:
            text = f"{plural(self._uncovered, 'answer')} that no seal here covers: unsealed"
            yield SEAL if self._trust else NOTE, text

    def _set_seal_states(self, block: Block) -> None:
        states = self._seal_states(block.entries)
        if self._trust:
            is_sealed = states == SEAL_STATES.index(SEALED)
            self.unsealed_sequences.append(block.entries["sequence"][~is_sealed])
            named = int(block.entries["wear_number"][is_sealed].max(initial=0))
            self._last_sealed_wear = max(self._last_sealed_wear, named)
        for number, rows, chosen in by_batch(block.entries):
            self.batches[number][0].seal[rows] = states[chosen]

    def _seal_states(self, entries: Array) -> Array:
        coverage, last = entries["coverage"], self.seals.last
        states = np.full(len(entries), SEAL_STATES.index(UNSEALED if last else UNSIGNED))
        is_broken = coverage == NOT_IN_SEAL
        if last:
            has_no_seal, is_later = (
                coverage < NOT_IN_SEAL,
                entries["sequence"] > np.uint64(last.sequence),
            )
            is_broken |= has_no_seal & is_later & last.ends_run
            self._unsealed += int((has_no_seal & is_later & ~is_broken).sum())
            if len(uncovered := entries["sequence"][has_no_seal & ~is_later]):
                self._uncovered += len(uncovered)
                self._uncovered_ends += uncovered[[0, -1]].tolist()
        is_believed = self.is_trusted or not self._trust
        states[coverage == IN_SEAL] = SEAL_STATES.index(SEALED if is_believed else UNSEALED)
        states[is_broken] = SEAL_STATES.index(BROKEN)
        self.has_failed_seals |= bool(is_broken.any())
        return states
