"""Joins what several files show of one run's seals."""

from collections.abc import Iterator, Sequence

from ..by_file.reading import FileResult
from ..by_file.seals import IN_SEAL, AbsentRecords, ChainPart, RunIdentity, SealPosition
from ..findings import plural


class Seals:
    def __init__(self, files: Sequence[FileResult]) -> None:
        self._files = files
        self.first: SealPosition | None = None  # of the genuine ones
        self.last: SealPosition | None = None
        self.identity: RunIdentity | None = None
        self._parts: list[tuple[ChainPart, FileResult]] = []

    def add(self, part: ChainPart, file: FileResult) -> None:
        self._parts.append((part, file))
        if part.first and part.last:
            self.first = min(self.first or part.first, part.first)
            self.last = max(self.last or part.last, part.last)
            self.identity = self.identity or min(part.identity)

    def settle(self) -> list[tuple[SealPosition, str]]:
        """Mark the records whose seal is in another file, and give all that is wrong."""
        chain_parts = [part for part, _ in self._parts]
        faults = [(p, f"seal {p.number} {text}") for part in chain_parts for p, text in part.breaks]
        if self.first and len(set().union(*(part.identity for part in chain_parts))) > 1:
            faults.append((self.first, "its seals are not all by one key, of one robot and run"))
        return sorted({*faults, *self._absences(), *self._broken_links()})

    def _absences(self) -> Iterator[tuple[SealPosition, str]]:
        complete = [span for part, _ in self._parts for span in part.complete]
        for part, file in self._parts:
            for absent in part.absences:
                number = absent.place.number
                if any(first <= number <= last for first, last in complete):
                    continue
                lacking = self._still_absent(absent, file)
                is_before_the_start = absent.elsewhere and absent.place == self.first and number > 1
                if lacking and not is_before_the_start:
                    records = plural(lacking, "record")
                    yield absent.place, f"seal {number} lists {records} that no bag has unchanged"

    def _still_absent(self, absent: AbsentRecords, own: FileResult) -> int:
        """A tool that splits a bag puts some records at the end of the file before their seal."""
        wanted = set(absent.elsewhere)
        if not wanted:
            return absent.records
        place = next(index for index, file in enumerate(self._files) if file is own)
        for file in [*self._files[:place][::-1], *self._files[place + 1 :]]:  # the likeliest first
            for digest, position in file.tail.load() if file.tail and wanted else ():
                if digest in wanted:
                    wanted.remove(digest)
                    file.coverage[position] = IN_SEAL
        return len(wanted)

    def _broken_links(self) -> Iterator[tuple[SealPosition, str]]:
        chain_parts = [part for part, _ in self._parts]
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
