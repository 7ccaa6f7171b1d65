"""Joins what several files show of one run's seals."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from ...errors import plural
from ..by_file.reading import FileResult
from ..by_file.seals import IN_SEAL, NO_SEAL, AbsentRecords, ChainPart, RunIdentity, SealPosition
from ..index import Index
from ..remarks import NO_TRACE, SEALS, Listing, RecordId, Trace, after_answer
from ..trust import Trust
from .gaps import gaps, numbers


class SealFault(NamedTuple):
    place: SealPosition
    text: str
    since: int  # the last answer before those that it concerns
    trace: Trace


class Seals:
    def __init__(self, trust: Trust | None) -> None:
        self._trust = trust
        self.first: SealPosition | None = None  # of the genuine ones
        self.last: SealPosition | None = None
        self.identity: RunIdentity | None = None
        self.found_elsewhere: set[bytes] = set()  # the digests of records before a file's start
        self._parts: list[ChainPart] = []

    def add(self, part: ChainPart) -> None:
        self._parts.append(part)
        if part.first and part.last:
            self.first = min(self.first or part.first, part.first)
            self.last = max(self.last or part.last, part.last)
            self.identity = self.identity or min(part.identity)

    @cached_property
    def is_trusted(self) -> bool:
        """Whether all of them are by one key, which the trust file gives to their robot."""
        if not self._trust or not self.identity or self._is_mixed:
            return False
        return not self._trust.key_problem(self.identity.robot, self.identity.key)

    @cached_property
    def absences(self) -> list[AbsentRecords]:
        """Of the seals that no file has with all their records."""
        spans = sorted(span for part in self._parts for span in part.complete)
        firsts = [first for first, _ in spans]
        reached = [-1, *accumulate((last for _, last in spans), max)]
        return [
            absent
            for part in self._parts
            for absent in part.absences
            if reached[bisect(firsts, absent.place.number)] < absent.place.number
        ]

    def faults(self, run_id: str) -> list[SealFault]:
        def fault(place: SealPosition, text: str, trace: Trace = NO_TRACE) -> SealFault:
            trace = trace._replace(record=RecordId(SEALS, run_id, place.number))
            return SealFault(place, text, place.sequence, trace)

        faults = [fault(p, f"seal {p.number} {t}") for part in self._parts for p, t in part.breaks]
        faults += [
            fault(place, f"seal {place.number} does not match its signature", Trace(spoilt=spoilt))
            for part in self._parts
            for place, spoilt in part.forged
        ]
        if self.first and self._is_mixed:
            faults.append(
                fault(self.first, "its seals are not all by one key, of one robot and run")
            )
        faults += [*self._absent_records(run_id), *self._broken_links(run_id)]
        distinct = {each[:2]: each for each in faults}
        return [distinct[key] for key in sorted(distinct)]

    @cached_property
    def _sequences(self) -> dict[int, int]:
        """By number, of the seals after which the chain leaves a file or jumps."""
        return {n: sequence for part in self._parts for n, sequence in part.exits.items()}

    @property
    def _is_mixed(self) -> bool:
        return len(set().union(*(part.identity for part in self._parts))) > 1

    def _absent_records(self, run_id: str) -> Iterator[SealFault]:
        for absent in self.absences:
            number = absent.place.number
            lacking = absent.records - len(self.found_elsewhere.intersection(absent.elsewhere))
            is_before_the_start = absent.elsewhere and absent.place == self.first and number > 1
            if lacking and not is_before_the_start:
                text = f"seal {number} lists {plural(lacking, 'record')} that no bag has unchanged"
                since, last = absent.since, absent.place.sequence
                if since is None:
                    since = self._sequences.get(number - 1, last if number > 1 else 0)
                trace = Trace(
                    RecordId(SEALS, run_id, number),
                    span=(after_answer(since), after_answer(last)),
                    listing=Listing(lacking, absent.strays, absent.lone_requests),
                )
                yield SealFault(absent.place, text, since, trace)

    def _broken_links(self, run_id: str) -> Iterator[SealFault]:
        forged = sorted({place.number for part in self._parts for place, _ in part.forged})
        chain_parts = self._parts
        spans = [(first, last) for part in chain_parts for first, last in part.complete]
        spans += [(absent.place.number,) * 2 for part in chain_parts for absent in part.absences]
        entries = {
            place.number: (place, before) for t in chain_parts for place, before in t.links_in
        }
        exits = {link for part in chain_parts for link in part.links_out}
        exit_numbers, reached = {number for number, _ in exits}, 0
        for first, last in sorted(spans):
            if reached and first > reached and first in entries:
                place, before = entries[first]
                since = self._sequences.get(reached, 0)
                for start, end in gaps(reached + 1, first - 1, forged):
                    span = after_answer(since), after_answer(place.sequence)
                    trace = Trace(RecordId(SEALS, run_id, start), absent=end - start + 1, span=span)
                    yield SealFault(place, f"seal {numbers(start, end)} is in no bag", since, trace)
                if (
                    first == reached + 1
                    and reached in exit_numbers
                    and (reached, before) not in exits
                ):
                    text = f"seal {first} does not follow from seal {reached}"
                    yield SealFault(place, text, since, Trace(RecordId(SEALS, run_id, first)))
            reached = max(reached, last)


def joined_seals(
    index: Index, files: Mapping[int, FileResult], trust: Trust | None
) -> Mapping[str, Seals]:
    """For any run, its seals. Afterwards each file's coverage is final."""
    runs: dict[str, Seals] = defaultdict(lambda: Seals(trust))
    for file in files.values():
        for run_id, part in file.chain_parts.items():
            runs[run_id].add(part)
    wanted: dict[bytes, set[str]] = defaultdict(set)
    for run_id, seals in runs.items():
        for absent in seals.absences if seals.is_trusted or not trust else ():
            for digest in absent.elsewhere:
                wanted[digest].add(run_id)
    # A tool that splits a bag puts some records at the end of the file before their seal.
    index.database.create_function("is_wanted", 1, wanted.__contains__)
    for entry in index.where("is_wanted(digest)") if wanted else ():
        coverage = files[entry.file].coverage
        # One run's seal cannot vouch for another's record.
        owners = [run_id for run_id in wanted[entry.digest] if entry.run_id in (run_id, None)]
        if owners and coverage[entry.position] == NO_SEAL:
            coverage[entry.position] = IN_SEAL
            for run_id in owners:
                runs[run_id].found_elsewhere.add(entry.digest)
    return runs
