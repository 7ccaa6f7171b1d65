"""Joins what several files show of one run's seals."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate

from ..by_file.reading import FileResult
from ..by_file.seals import IN_SEAL, AbsentRecords, ChainPart, RunIdentity, SealPosition
from ..findings import plural
from ..trust import Trust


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

    def faults(self) -> list[tuple[SealPosition, str]]:
        faults = [(p, f"seal {p.number} {text}") for part in self._parts for p, text in part.breaks]
        if self.first and self._is_mixed:
            faults.append((self.first, "its seals are not all by one key, of one robot and run"))
        return sorted({*faults, *self._absent_records(), *self._broken_links()})

    @property
    def _is_mixed(self) -> bool:
        return len(set().union(*(part.identity for part in self._parts))) > 1

    def _absent_records(self) -> Iterator[tuple[SealPosition, str]]:
        for absent in self.absences:
            number = absent.place.number
            lacking = absent.records - len(self.found_elsewhere.intersection(absent.elsewhere))
            is_before_the_start = absent.elsewhere and absent.place == self.first and number > 1
            if lacking and not is_before_the_start:
                records = plural(lacking, "record")
                yield absent.place, f"seal {number} lists {records} that no bag has unchanged"

    def _broken_links(self) -> Iterator[tuple[SealPosition, str]]:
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
                if first > reached + 1:
                    span = f"{reached + 1}" + (f" to {first - 1}" if first > reached + 2 else "")
                    yield place, f"seal {span} is in no bag"
                elif reached in exit_numbers and (reached, before) not in exits:
                    yield place, f"seal {first} does not follow from seal {reached}"
            reached = max(reached, last)


def joined_seals(files: Sequence[FileResult], trust: Trust | None) -> Mapping[str, Seals]:
    """For any run, its seals. Afterwards each file's coverage is final."""
    runs: dict[str, Seals] = defaultdict(lambda: Seals(trust))
    for file in files:
        for run_id, part in file.chain_parts.items():
            runs[run_id].add(part)
    wanted: dict[bytes, set[str]] = defaultdict(set)
    for run_id, seals in runs.items():
        for absent in seals.absences if seals.is_trusted or not trust else ():
            for digest in absent.elsewhere:
                wanted[digest].add(run_id)
    # A tool that splits a bag puts some records at the end of the file before their seal.
    for file in files if wanted else ():
        for owner, records in file.tail.load().items() if file.tail else ():
            for digest, position in records:
                for run_id in wanted.get(digest, ()):
                    if owner in (run_id, None):  # one run's seal cannot vouch for another's record
                        runs[run_id].found_elsewhere.add(digest)
                        file.coverage[position] = IN_SEAL
    return runs
