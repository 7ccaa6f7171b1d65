"""Joins what several files show of one run's seals."""

from collections.abc import Iterator, Sequence

from .examiner import Examined
from .findings import plural
from .trails import LISTED, Claims, Lack, Place, Trail


class Seals:
    def __init__(self, files: Sequence[Examined]) -> None:
        self._files = files
        self.first: Place | None = None  # of the genuine ones
        self.last: Place | None = None
        self.claims: Claims | None = None
        self._trails: list[tuple[Trail, Examined]] = []

    def add(self, trail: Trail, file: Examined) -> None:
        self._trails.append((trail, file))
        if trail.first and trail.last:
            self.first = min(self.first or trail.first, trail.first)
            self.last = max(self.last or trail.last, trail.last)
            self.claims = self.claims or min(trail.claims)

    def settle(self) -> list[tuple[Place, str]]:
        """Mark the records whose seal is in another file, and give all that is wrong."""
        trails = [trail for trail, _ in self._trails]
        faults = [(p, f"seal {p.number} {text}") for trail in trails for p, text in trail.breaks]
        if self.first and len(set().union(*(trail.claims for trail in trails))) > 1:
            faults.append((self.first, "its seals are not all by one key, of one robot and run"))
        return sorted({*faults, *self._lacks(), *self._broken_links()})

    def _lacks(self) -> Iterator[tuple[Place, str]]:
        met = [span for trail, _ in self._trails for span in trail.met]
        for trail, file in self._trails:
            for lack in trail.lacks:
                number = lack.place.number
                if any(first <= number <= last for first, last in met):
                    continue
                lacking = self._still_lacking(lack, file)
                is_before_the_start = lack.elsewhere and lack.place == self.first and number > 1
                if lacking and not is_before_the_start:
                    records = plural(lacking, "record")
                    yield lack.place, f"seal {number} lists {records} that no bag has unchanged"

    def _still_lacking(self, lack: Lack, own: Examined) -> int:
        """A tool that splits a bag puts some records at the end of the file before their seal."""
        wanted = set(lack.elsewhere)
        if not wanted:
            return lack.records
        place = next(index for index, file in enumerate(self._files) if file is own)
        for file in [*self._files[:place][::-1], *self._files[place + 1 :]]:  # the likeliest first
            for digest, position in file.tail.load() if file.tail and wanted else ():
                if digest in wanted:
                    wanted.remove(digest)
                    file.marks[position] = LISTED
        return len(wanted)

    def _broken_links(self) -> Iterator[tuple[Place, str]]:
        trails = [trail for trail, _ in self._trails]
        spans = [(first, last) for trail in trails for first, last in trail.met]
        spans += [(lack.place.number,) * 2 for trail in trails for lack in trail.lacks]
        entries = {place.number: (place, before) for t in trails for place, before in t.links_in}
        exits = {link for trail in trails for link in trail.links_out}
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
