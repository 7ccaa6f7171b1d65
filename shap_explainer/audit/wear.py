"""Checks that each Wear message follows from the one before, and each answer from the latest."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, Any

from ..errors import InputError, printable
from ..formats import wear_records
from ..formats.decoding import decode
from ..formats.definitions import WEAR
from ..formats.marks import version_after_header
from ..formats.versions import format_numbered
from ..formats.wear_records import Event
from ..planning.outcomes import Answered
from ..planning.wear import NEW, Wear
from .compare import beside, describe, unequal
from .findings import MISMATCHED, MISSING, Findings, Remark
from .ledger import Ledger, Sighting, fingerprint

_FIRST_VERSION = 2


class WearLedger:
    """The messages wait in `spool`, as there can be one for each mission."""

    def __init__(self, spool: IO[bytes], findings: Findings) -> None:
        self._spool, self._findings = spool, findings
        self._places: dict[str, dict[int, tuple[int, int]]] = defaultdict(dict)
        self._seen, self._answers = Ledger(), Ledger()
        self._last_answer: dict[tuple[str, int], int] = {}  # the sequence, by run and wear_number
        self._record = lru_cache(maxsize=4)(self._read)

    def add(self, data: bytes) -> None:
        """Keep a Wear message, or raise `InputError`."""
        format_numbered(version_after_header(data))
        record = decode(data, WEAR, _FIRST_VERSION)
        if not wear_records.is_possible(wear_records.wear_of(record)) or not record.number:
            raise InputError("its state is impossible")
        sighting = self._seen.enter(record.run_id, record.number, fingerprint(record))
        if sighting is Sighting.NEW:
            self._places[record.run_id[:64]][record.number] = (self._spool.seek(0, 2), len(data))
            self._spool.write(data)
        elif sighting is Sighting.CONTRADICTION:
            self._mismatch(record, "another record has its number", ("number",))

    def has_state_of(self, answer: Any) -> bool:
        number = getattr(answer, "wear_number", 0)
        return not number or number in self._places.get(answer.run_id[:64], ())

    def state_of(self, answer: Any) -> Wear:
        """What the node knew when it gave this answer, which is noted for `sound_records`."""
        if not hasattr(answer, "wear_number"):
            return NEW
        run, number = answer.run_id[:64], answer.wear_number
        items = answer.contributions
        answered = Answered.of(
            answer, run, answer.sequence, [i.name for i in items], [i.value for i in items]
        )
        self._answers.enter(run, answer.sequence, _essence(answer.mission_id, answered))
        if not self.has_state_of(answer):
            raise InputError(
                f"its health follows from message {number} on the topic ~/wear, which is in no bag"
            )
        self._last_answer[run, number] = max(
            self._last_answer.get((run, number), 0), answer.sequence
        )
        return wear_records.wear_of(self._record(run, number)) if number else NEW

    def sound_records(self) -> Iterator[Any]:
        """Once all answers are in: each run's messages in order, with the rest made problems."""
        for run, places in self._places.items():
            last = latest_answer = 0
            for number in sorted(places):
                record = self._record(run, number)
                if last and number > last + 1:
                    text = f"wear message {last + 1}" + (
                        f" to {number - 1}" if number > last + 2 else ""
                    )
                    remark = Remark(MISSING, f"run {printable(run)}", f"{text} is in no bag")
                    self._findings.problem(remark, number - last - 1)
                latest_answer = max(latest_answer, self._last_answer.get((run, last), 0))
                found = unequal(self._pairs(record, latest_answer))
                if found:
                    self._mismatch(record, describe(found), tuple(name for name, _, _ in found))
                else:
                    yield record
                last = number

    def _pairs(self, record: Any, latest_answer: int) -> Iterator[tuple[str, object, object]]:
        yield from beside(record, wear_records.expected(record, self._before(record)))
        if latest_answer > record.sequence:
            yield "sequence", record.sequence, f"{latest_answer}, an answer that ignores it"
        if record.event == Event.OUTCOME and record.answer_sequence:
            known = self._answers.find(record.answer_run_id, record.answer_sequence)
            if known and known != _essence(record.mission_id, wear_records.outcome_of(record)[1]):
                yield "answer", "another", f"as recorded with sequence {record.answer_sequence}"

    def _before(self, record: Any) -> Wear | None:
        run, number = record.run_id[:64], record.number - 1
        if record.event == Event.START and not number:
            run, number = record.earlier_run_id[:64], record.earlier_number
        elif not number:
            return NEW
        is_here = number in self._places.get(run, ())
        return wear_records.wear_of(self._record(run, number)) if is_here else None

    def _read(self, run: str, number: int) -> Any:
        start, size = self._places[run][number]
        self._spool.seek(start)
        return decode(self._spool.read(size), WEAR, _FIRST_VERSION)

    def _mismatch(self, record: Any, text: str, fields: tuple[str, ...]) -> None:
        where = f"wear message {record.number} (run {printable(record.run_id, 64)})"
        self._findings.problem(Remark(MISMATCHED, where, text, fields))


def _essence(mission_id: str, answered: Answered) -> int:
    """The same for an answer and for an outcome's copy of it, in any order of the features."""
    numbers = [None if number != number else number for number in answered[2:-2]]
    return hash((mission_id, *numbers, frozenset(zip(answered.names, answered.values)))) | 1
