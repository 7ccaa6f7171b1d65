"""Goes through each series of a run in order, to find copies, rivals, gaps and what is sealed."""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from ...formats.decoding import canonical_bytes
from ...formats.definitions import DEBRIEF
from ..by_file.reading import FileResult
from ..by_file.seals import IN_SEAL, NO_SEAL
from ..findings import Findings
from ..index import FIRST, RIVAL, Index, IndexEntry
from ..record_types import SERIES
from ..remarks import ANSWER, BROKEN, FOLLOWED_RECORD, NOTE, UNCOVERED, RecordId
from .gaps import gaps
from .missing import Gap, missing_remark
from .runs import Run

_IN_ORDER = "run_id = ? AND series = ? ORDER BY number"


class Ordering:
    def __init__(
        self,
        index: Index,
        files: Mapping[int, FileResult],
        unusable: Iterable[RecordId],
        findings: Findings,
    ) -> None:
        self._index, self._files, self._findings = index, files, findings
        self._unusable: dict[tuple[str, str], list[int]] = defaultdict(list)  # but not missing
        for series, run_id, number in sorted(unusable):
            self._unusable[run_id, series].append(number)

    def check(self, run: Run, known_answers: int) -> None:
        """`known_answers` is how many the robot's next run says that it gave."""
        if run.seals.last:
            known_answers = max(known_answers, run.seals.last.sequence)
        for series in SERIES:
            self._index.settle(self._results(run, series, known_answers if series == ANSWER else 0))

    def _results(self, run: Run, series: str, due: int) -> Iterator[tuple[int, str, bool, int]]:
        """For each record that is no copy, what `Index.settle` takes. `due` is the last number."""
        reached, previous = _numbered_after(run, series), None
        last_sealed = self._last_sealed(run, series)
        # A recorder that starts late is sent the last debriefs, but not the changes between them.
        may_be_late = reached is None and series == FOLLOWED_RECORD
        entries, copies = self._index.where(_IN_ORDER, run.run_id, series), []
        for number, group in groupby(entries, attrgetter("number")):
            first, *rivals = self._distinct(copies := [*group])
            seal = run.seal_state(first, self._coverage(first), last_sealed)
            yield FIRST, seal, self._has_request(first), first.id
            for rival in rivals:
                state = run.seal_state(rival, self._coverage(rival), last_sealed)
                yield RIVAL, state, self._has_request(rival), rival.id
            if series == ANSWER:
                self._findings.duplicates += len(copies) - 1 - len(rivals)
                run.first, run.last = run.first or number, number
            elif seal in (BROKEN, UNCOVERED):  # so its number proves no gap
                insort(self._unusable[run.run_id, series], number)
                continue
            if reached is not None and number > reached + 1:
                self._missing(
                    run, Gap(series, reached + 1, number - 1, previous, first), may_be_late
                )
            may_be_late = may_be_late and first.kind == DEBRIEF and self._coverage(first) == NO_SEAL
            reached, previous = max(number, reached or 0), first
        if reached is not None and due > reached:
            self._missing(run, Gap(series, reached + 1, due, previous, None), may_be_late)
        if series == ANSWER:
            run.ends_in_damage = all(self._files[each.file].is_damaged for each in copies)

    def _distinct(self, copies: list[IndexEntry]) -> list[IndexEntry]:
        """One for each content among the records with one number. The best attested is first."""
        if len(copies) == 1:
            return copies
        copies.sort(
            key=lambda each: (
                each.is_suspect,
                -self._coverage(each),
                not each.has_request,
                each.file,
                each.position,
            )
        )
        # A failed checksum explains a difference.
        sound = [each for each in copies if not each.is_suspect] or copies[:1]
        by_bytes: dict[bytes, IndexEntry] = {}
        for each in sound:
            by_bytes.setdefault(self._index.data(each).rstrip(b"\0"), each)  # which may be padding
        if len(by_bytes) == 1:
            return sound[:1]
        by_fields: dict[bytes, IndexEntry] = {}
        for each in by_bytes.values():
            message = self._index.message(each)
            message.recorded = False  # a write can reach the disk after the node has given up on it
            by_fields.setdefault(canonical_bytes(message, each.kind), each)
        return [*by_fields.values()]

    def _coverage(self, entry: IndexEntry) -> int:
        return self._files[entry.file].coverage[entry.position]

    def _has_request(self, entry: IndexEntry) -> bool:
        """With a trust file, a sealed answer is not held to a request that is not sealed."""
        if not (entry.has_request and self._findings.trust_file):
            return entry.has_request
        request, answer = self._files[entry.file].coverage[entry.position - 1 : entry.position + 1]
        return request == IN_SEAL or answer != IN_SEAL

    def _last_sealed(self, run: Run, series: str) -> int:
        entries = (
            self._index.where(f"{_IN_ORDER} DESC", run.run_id, series) if run.seals.last else ()
        )
        return next((each.number for each in entries if self._coverage(each) == IN_SEAL), 0)

    def _missing(self, run: Run, gap: Gap, may_be_late: bool) -> None:
        findings = self._findings
        for first, last in gaps(gap.first, gap.last, self._unusable[run.run_id, gap.series]):
            remark = missing_remark(
                self._index, run, gap._replace(first=first, last=last), findings
            )
            if may_be_late:
                text = (
                    f"{remark.text}; the recorder may have started after it, or left out ~/progress"
                )
                findings.note(replace(remark, kind=NOTE, text=text))
            else:
                findings.problem(remark, last - first + 1)


def _numbered_after(run: Run, series: str) -> int | None:
    """The number after which the records of a series are due, if the run's seals show that."""
    if not (first := run.seals.first):
        return None
    if series == ANSWER:
        return 0 if first.number == 1 else first.sequence
    # A file starts with only the latest wear message, so theirs may start at any number.
    return 0 if first.number == 1 and series == FOLLOWED_RECORD else None
