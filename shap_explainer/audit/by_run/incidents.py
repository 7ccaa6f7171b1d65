"""Sorts the problems into incidents: one for each thing that happened, with what follows from it.

Problems are joined only on evidence. One that nothing explains is an incident of its own.
"""

from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from ..findings import Findings
from ..index import Index
from ..record_types import LARGEST
from ..remarks import (
    ANSWER,
    DAMAGE,
    SEAL_PROBLEM,
    SEALS,
    UNVERIFIABLE,
    Incident,
    RecordId,
    Remark,
    Span,
    Spot,
)
from .incident_words import incident_of
from .runs import Run

Value = TypeVar("Value")


@dataclass(eq=False)
class _Group:
    """Problems by their place in the list."""

    problems: list[int] = field(default_factory=list)  # the first is the cause
    lacking: RecordId | None = None  # the cause, if no problem is about it
    has_changed_record: bool = False


@dataclass
class _UnmetSeal:
    problem: int
    span: Span
    unexplained: int  # of the records that it lists, and that no bag has
    lone_requests: int


class _Ranges(Generic[Value]):
    """Ranges of whole numbers that do not overlap within one scope."""

    def __init__(self) -> None:
        self._scopes: dict[Hashable, list[tuple[int, int, Value]]] = defaultdict(list)

    def add(self, scope: Hashable, first: int, last: int, value: Value) -> None:
        ranges = self._scopes[scope]
        ranges.insert(bisect(ranges, first, key=lambda each: each[0]), (first, last, value))

    def find(self, scope: Hashable, first: int, last: int | None = None) -> Value | None:
        """The value of one that overlaps these numbers."""
        ranges = self._scopes.get(scope, [])
        place = bisect(ranges, first if last is None else last, key=lambda each: each[0])
        return ranges[place - 1][2] if place and ranges[place - 1][1] >= first else None


def find_incidents(
    findings: Findings, runs: Mapping[str, Run], unusable: Mapping[RecordId, Spot], index: Index
) -> list[Incident]:
    """`unusable` has the records that are here but damaged."""
    incidents = [*_Sorter(findings, unusable, index).incidents()]
    for incident in incidents:
        # Damage that cost no record is dated by the last answer before it.
        for series, run_id, number in incident.cause.trace.cuts:
            if series == ANSWER and incident.cause.seconds is None and run_id in runs:
                incident.cause = runs[run_id].between(incident.cause, number - 1, number)
    return sorted(incidents, key=lambda incident: incident.cause.seconds or 0)


class _Sorter:
    def __init__(self, findings: Findings, unusable: Mapping[RecordId, Spot], index: Index) -> None:
        self._findings, self._unusable = findings, unusable
        self._index = index
        self._left = dict(enumerate(findings.problems))  # those that are in no group yet
        self._groups: dict[Hashable, _Group] = defaultdict(_Group)
        self._by_spot: dict[Spot, _Group] = {}
        self._cut_by: dict[RecordId, _Group] = {}
        self._spoilt: _Ranges[_Group] = _Ranges()  # positions, by file and for a seal also run
        self._lost_seals: _Ranges[_Group] = _Ranges()  # places, by run
        self._absent: _Ranges[_Group] = _Ranges()  # numbers, by series and run
        self._unmet: dict[str, list[_UnmetSeal]] = defaultdict(list)  # by run, in order

    def incidents(self) -> Iterator[Incident]:
        for place, remark in self._take(
            lambda r: r.kind == DAMAGE or r.trace.spoilt or r.trace.cuts
        ):
            self._add_damage(place, remark)
        for place, remark in self._take(lambda r: r.trace.absent and r.noun == SEALS):
            self._add_lost_seals(place, remark)
        for place, remark in self._take(lambda r: r.trace.is_changed and r.trace.record):
            self._add_record(place, remark).has_changed_record = True
        listings = self._take(lambda r: r.trace.listing)
        self._note_unmet(listings)
        absences = self._take(lambda r: r.trace.absent)
        for place, remark in sorted(absences, key=lambda each: each[1].noun != ANSWER):
            self._add_absent(place, remark)
        for place, remark in self._take(lambda r: r.trace.record):
            self._add_dependent(place, remark)
        self._add_listings(listings)
        for place, remark in self._take(lambda _: True):
            self._add_rest(place, remark)
        return self._worded()

    def _take(self, is_wanted: Callable[[Remark], object]) -> list[tuple[int, Remark]]:
        wanted = [place for place, remark in self._left.items() if is_wanted(remark)]
        return [(place, self._left.pop(place)) for place in wanted]

    def _add_damage(self, place: int, remark: Remark) -> None:
        group, trace = self._groups[place], remark.trace
        group.problems.append(place)
        self._cut_by |= dict.fromkeys(trace.cuts, group)
        if trace.spoilt and trace.spoilt[1]:
            (file, first), count = trace.spoilt
            scope = (file, trace.record.owner) if trace.record else file
            self._spoilt.add(scope, first, first + count - 1, group)

    def _add_lost_seals(self, place: int, remark: Remark) -> None:
        record, span = remark.trace.record, remark.trace.span
        assert record and span
        group = self._cut_by.get(record) or self._groups[place]
        group.problems.append(place)
        self._lost_seals.add(record.owner, *span, group)

    def _add_record(self, place: int, remark: Remark) -> _Group:
        """Of a record that is here, and that no other record explains."""
        trace = remark.trace
        assert trace.record
        found = [self._spoilt.find(*spot) for spot in trace.spots]
        if remark.kind == SEAL_PROBLEM or remark.fields == ("seal",):
            found += [self._spoilt.find((f, trace.record.owner), p) for f, p in trace.spots]
        if remark.kind == SEAL_PROBLEM and trace.span and not trace.is_changed:
            found.append(self._lost_seals.find(trace.record.owner, *trace.span))
        is_shared = trace.cause and not trace.is_changed
        key = (remark.robot, trace.cause) if is_shared else trace.record
        group = next(filter(None, found), None) or self._groups[key]
        group.problems.append(place)
        if not is_shared:
            self._by_spot |= dict.fromkeys(trace.spots, group)
        return group

    def _note_unmet(self, listings: list[tuple[int, Remark]]) -> None:
        for place, remark in sorted(listings, key=lambda each: each[1].trace.span or ()):
            record, span, listing = remark.trace.record, remark.trace.span, remark.trace.listing
            assert record and span and listing
            if (removed := listing.absent - len(listing.strays)) > 0:
                seal = _UnmetSeal(place, span, removed, listing.lone_requests)
                self._unmet[record.owner].append(seal)

    def _add_absent(self, place: int, remark: Remark) -> None:
        record, span, count = remark.trace.record, remark.trace.span, remark.trace.absent
        assert record and span
        claims = [*self._claims(record, span, count)]
        is_listed = sum(taken for _, taken in claims) >= count
        lost = None if is_listed else self._lost_seals.find(record.owner, *span)
        group = self._cut_by.get(record) or lost or self._groups[place]
        group.problems.append(place)
        if not lost or record.series == ANSWER:  # only an answer's place is exact
            self._settle(record.owner, claims, group)
        self._absent.add(record[:2], record.number, record.number + count - 1, group)

    def _claims(self, record: RecordId, span: Span, count: int) -> Iterator[tuple[_UnmetSeal, int]]:
        """The seals that list these absent records, and how many each lists."""
        seals = self._unmet[record.owner]
        for at in range(bisect_left(seals, span[0], key=lambda s: s.span[1]), len(seals)):
            seal, own = seals[at], count
            if seal.span[0] > span[1] or count <= 0:
                return
            if record.series == ANSWER:  # each goes with its request, unless that is still here
                own = min(span[1], seal.span[1]) // 2 - (max(span[0], seal.span[0]) - 1) // 2
            requests = max(own - seal.lone_requests, 0) if record.series == ANSWER else 0
            if taken := min(own + requests, seal.unexplained):
                yield seal, taken
            count -= min(own, taken)

    def _settle(self, run_id: str, claims: list[tuple[_UnmetSeal, int]], group: _Group) -> None:
        seals = self._unmet[run_id]
        for seal, taken in claims:
            group.problems.append(seal.problem)
            seal.unexplained -= taken
            seal.lone_requests = max(seal.lone_requests - taken, 0)
            if not seal.unexplained:
                del seals[seals.index(seal, bisect_left(seals, seal.span, key=lambda s: s.span))]

    def _add_dependent(self, place: int, remark: Remark) -> None:
        """A record that differs could have been edited too, unless its seal vouches for it."""
        trace, is_unverifiable = remark.trace, remark.kind == UNVERIFIABLE
        is_explicable = is_unverifiable or trace.is_sealed
        causes = [*filter(None, map(self._cause_of, trace.needs))] if is_explicable else []
        if not causes and is_unverifiable and trace.needs:
            causes = [self._for_lack_of(trace.needs[0], remark)]
        for group in dict.fromkeys(causes):
            group.problems.append(place)
        if not causes:
            self._add_record(place, remark)

    def _cause_of(self, record: RecordId) -> _Group | None:
        if (group := self._groups.get(record)) and group.has_changed_record:
            return group
        if spot := self._unusable.get(record):
            return self._spoilt.find(*spot)
        return self._absent.find(record[:2], record.number)

    def _lack(self, record: RecordId, robot: str) -> Hashable:
        """A wear message in no gap is before their run's first, or after its last."""
        later = self._index.between(record.owner, record.series, record.number, LARGEST)
        is_early = next(later, None) is not None
        return robot, *record[:2], is_early

    def _for_lack_of(self, record: RecordId, remark: Remark) -> _Group:
        group, trace = self._groups[self._lack(record, remark.robot)], remark.trace
        if not group.lacking and trace.record and trace.span:
            group.lacking, run_id = record, trace.record.owner
            claims = self._claims(record._replace(owner=run_id), (0, trace.span[1]), 1)
            self._settle(run_id, [*claims], group)
        return group

    def _add_listings(self, listings: list[tuple[int, Remark]]) -> None:
        unmet = {seal.problem for seals in self._unmet.values() for seal in seals}
        for place, remark in listings:
            assert remark.trace.listing
            for spot in remark.trace.listing.strays:
                self._by_spot.setdefault(spot, self._spoilt.find(*spot) or self._groups[place])
            groups = [self._by_spot[spot] for spot in remark.trace.listing.strays]
            for group in dict.fromkeys(
                [*groups, self._groups[place]] if place in unmet else groups
            ):
                group.problems.append(place)

    def _add_rest(self, place: int, remark: Remark) -> None:
        """Some sum up several records, and follow from other problems only if all of these do."""
        trace = remark.trace
        causes = [self._by_spot.get(spot) for spot in trace.spots]
        causes += [self._lost_seals.find(run, 2 * number) for _, run, number in trace.needs]
        if not (causes and all(causes)):
            causes = [self._groups[(remark.robot, trace.cause) if trace.cause else place]]
        for group in dict.fromkeys(filter(None, causes)):
            group.problems.append(place)

    def _worded(self) -> Iterator[Incident]:
        unlisted: dict[_Group, dict[tuple[str, str], int]] = defaultdict(lambda: defaultdict(int))
        for (robot, noun, kind, reason), count in self._findings.unlisted_by_cause.items():
            if isinstance(reason, str):
                group = self._groups.get((robot, reason))
            else:
                group = self._cause_of(reason) or self._groups.get(self._lack(reason, robot))
            if group:
                unlisted[group][noun, kind] += count
        for group in self._groups.values():
            if group.problems:
                places = [*dict.fromkeys(group.problems)]
                yield incident_of(self._findings.problems, places, group.lacking, unlisted[group])
